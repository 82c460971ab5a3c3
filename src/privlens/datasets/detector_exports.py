"""Ready detections as detectors export them: COCO results, and YOLO's text files."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, walk
from privlens.core.spreadsheets import Row, fold, loose_id
from privlens.core.table_files import read_json, read_text
from privlens.datasets import coco
from privlens.datasets.base import Detection
from privlens.datasets.detection_table import LARGEST_SHARE, in_pixels
from privlens.images.photos import size_of
from privlens.settings.yaml_files import read_yaml

NUMBERINGS = {
    "coco": ("COCO's own, 1 to 90 with gaps", coco.BY_SPARSE_ID),
    "from_1": ("COCO's 80 categories from 1 to 80", dict(enumerate(coco.NAMES, 1))),
    "from_0": ("COCO's 80 categories from 0 to 79", dict(enumerate(coco.NAMES))),
}
YOLO_COLUMNS = ("class", "x", "y", "width", "height", "confidence", "track id")
NAME_LISTS = ("classes.txt", "labels.txt", "*.names")
IMAGE_LISTS = ("train.txt", "val.txt", "valid.txt", "test.txt", "images.txt")


class _Matcher:
    """Finds the photo that a detector's output means by a file's stem or by a bare number."""

    def __init__(self, photos: pd.DataFrame) -> None:
        self.paths = dict(zip(photos.id, photos.path, strict=True))
        self.loose: dict[str, set[str]] = defaultdict(set)
        for photo, path in self.paths.items():
            # The detector has dropped the file's suffix, whatever it was.
            for name in filter(None, (photo, path, Path(path).stem)):
                self.loose[loose_id(name)].add(photo)

    def find(self, name: str, where: str) -> str:
        candidates = {name} if name in self.paths else self.loose.get(loose_id(name), {name})
        if len(candidates) > 1:
            raise PrivlensError(f"{where}: '{name}' could be any of {sorted(candidates)}")
        return min(candidates)


def read_coco_results(
    path: Path, photos: pd.DataFrame, numbering: str | None
) -> tuple[list[Detection], str]:
    """The detections, and what had to be assumed."""
    results, matcher = read_json(path), _Matcher(photos)
    if not isinstance(results, list):
        raise PrivlensError(f"{path}: expected COCO results, a list with one entry per box")
    words, names = NUMBERINGS[numbering or "coco"]
    setting = f"Set the dataset's 'numbering' to {', '.join(NUMBERINGS)}"
    found = []
    for number, result in enumerate(results, start=1):
        where = f"{path}, entry {number}"
        try:
            name, category = str(result["image_id"]), result["category_id"]
            left, top, width, height = box = [float(value) for value in result["bbox"]]
            score = float(result["score"])
        except (KeyError, TypeError, ValueError) as error:
            raise PrivlensError(f"{where}: needs image_id, category_id, bbox and score") from error
        if not isinstance(category, int) or category not in names:
            raise PrivlensError(
                f"{where}: category_id {category!r} is not in the numbering ({words}). {setting}, "
                "or give a CSV with category names"
            )
        if not 0 <= score <= 1:
            raise PrivlensError(f"{where}: score {score} is not between 0 and 1")
        if min(width, height) < 0 or not math.isfinite(left + top + width + height):
            raise PrivlensError(f"{where}: bbox {box} is not left, top, width and height")
        found.append(Detection(matcher.find(name, where), names[category], score, *box))
    note = f"The numbering of category_id is {words}."
    if not numbering:
        note = f"The numbering of category_id was assumed to be {words}. {setting} to state it."
    if found and max(max(d.width, d.height) for d in found) <= LARGEST_SHARE:
        found = [in_pixels(d, size_of(matcher.paths.get(d.id, ""))) for d in found]
        note += " Boxes were read as shares of the photo's size."
    return found, note


def read_yolo_folder(
    folder: Path, photos: pd.DataFrame, watch: Watch
) -> tuple[list[Detection], str]:
    """The detections, and what had to be assumed."""
    files, matcher = list(walk(folder, housekeeping=False)), _Matcher(photos)
    names, note = _class_names(folder, files, watch), ""
    if names is None:
        names = NUMBERINGS["from_0"][1]
        note = (
            "The export names no classes, so they were assumed to be COCO's 0 to 79. "
            "A classes.txt or a YAML file with `names` beside it states them."
        )
    found: list[Detection] = []
    file_of: dict[str, Path] = {}
    for file in files:
        if file.suffix.lower() != ".txt" or any(map(file.match, NAME_LISTS + IMAGE_LISTS)):
            continue
        photo = matcher.find(file.stem, str(file))
        if photo in file_of:
            raise PrivlensError(
                f"{file} and {file_of[photo]} are both for the photo '{photo}'. "
                "Point 'detections' at the folder of one run"
            )
        file_of[photo], size = file, size_of(matcher.paths.get(photo, ""))
        found += [in_pixels(d, size) for d in dict.fromkeys(_yolo_rows(watch(file), photo, names))]
    return found, note


def _yolo_rows(file: Path, photo: str, names: dict[int, str]) -> Iterator[Detection]:
    for number, line in enumerate(read_text(file).splitlines(), start=1):
        if not (cells := line.split()):
            continue
        row = Row(file, number, dict(zip(YOLO_COLUMNS, cells, strict=False)))
        if len(cells) < 6:
            row.refuse(f"expected {', '.join(YOLO_COLUMNS[:6])}. Save with save_conf=True")
        if len(cells) > 7 or not (row["track id"] or "0").isdecimal():
            row.refuse(
                f"{len(cells)} values, but only a track id may follow the confidence. "
                "Masks, poses and rotated boxes are not read"
            )
        if row.number("class") not in names:
            row.refuse(f"class {row['class']} has no name. List the names in a classes.txt")
        x, y, width, height = map(row.number, YOLO_COLUMNS[1:5])
        if not 0 <= min(width, height) <= max(width, height) <= LARGEST_SHARE:
            row.refuse("the box is not in shares of the photo's size")
        box = x - width / 2, y - height / 2, width, height
        yield Detection(photo, names[int(row.number("class"))], row.share("confidence"), *box)


def _class_names(folder: Path, files: list[Path], watch: Watch) -> dict[int, str] | None:
    """From the export's own files. Those of `labels/` and `labels/val/` lie above them."""
    above = [inner.parent for inner in (folder, folder.parent) if inner.name == "labels"]
    stated = {}
    for file in [*files, *(file for top in above for file in sorted(top.glob("*.*")))]:
        names: Any = None
        if any(map(file.match, NAME_LISTS)):
            names = read_text(watch(file)).strip().splitlines()
        elif file.suffix.lower() in (".yaml", ".yml") and "names" in read_text(file):
            names = read_yaml(watch(file)).get("names")
        if isinstance(names, list | dict):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            stated[file] = {int(n): fold(str(name)) for n, name in pairs if str(n).isdecimal()}
    first = next(iter(stated.values()), None)
    if any(names != first for names in stated.values()):
        raise PrivlensError(f"{' and '.join(map(str, stated))} name the classes differently")
    return first
