"""YOLO's text files, as Ultralytics, CVAT and Roboflow write them: one per photo."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch
from privlens.core.joining import Manifest, Names
from privlens.core.spreadsheets import Row, fold
from privlens.core.table_files import read_text
from privlens.datasets.base import CANNOT_LIST_EMPTY, Detection, Export
from privlens.datasets.box_units import LARGEST_SHARE, NO_CONFIDENCE, in_pixels
from privlens.datasets.exports.coco_json import NUMBERINGS
from privlens.settings.yaml_files import read_yaml

COLUMNS = ("class", "x", "y", "width", "height", "confidence", "track id")
NAME_LISTS = ("classes.txt", "labels.txt", "*.names")
STARTS_LIKE_A_BOX = re.compile(r"\s*\d+([ \t]+[\d.eE-]+){4}")
YAML_FILES = ("*.yaml", "*.yml")


def read_yolo(
    folder: Path, files: list[Path], manifest: Manifest, numbering: str | None, watch: Watch
) -> Export:
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    texts = [file for file in texts if not any(map(file.match, NAME_LISTS))]
    if not texts:
        raise PrivlensError(f"{folder}: holds no files of YOLO, Pascal VOC or the paper's authors")
    places = [file.relative_to(folder).as_posix() for file in texts]
    stems = Names("file", [place.rpartition(".")[0] for place in places])
    joined = manifest.join(folder, [stems], places, CANNOT_LIST_EMPTY)
    photos, rows = [], list[tuple[str, Row]]()
    for photo, file in zip(joined, texts, strict=True):
        text = read_text(watch(file))
        if photo:
            rows += ((photo, row) for row in _rows(file, text))
        if photo or STARTS_LIKE_A_BOX.match(text):  # not a README, nor a list
            photos.append(photo)
    names = _class_names(folder, files, watch) or _stated_names(folder, numbering)
    found = [_detection(photo, row, names) for photo, row in rows]
    notes = [NO_CONFIDENCE] if any(not row["confidence"] for _, row in rows) else []
    return in_pixels(Export(found, photos, notes), manifest.paths, "shares")


def _stated_names(folder: Path, numbering: str | None) -> dict[int, str]:
    if numbering is None:
        raise PrivlensError(
            f"{folder}: nothing names its classes. List them in a classes.txt, one a line. If they "
            "are COCO's, as with Ultralytics' own weights, set the dataset's `numbering: from_0`"
        )
    return NUMBERINGS[numbering][1]


def _rows(file: Path, text: str) -> Iterator[Row]:
    for number, line in enumerate(text.splitlines(), start=1):
        if not (cells := line.split()):
            continue
        row = Row(file, number, dict(zip(COLUMNS, cells, strict=False)))
        if len(cells) < 5:
            row.refuse(f"expected {', '.join(COLUMNS[:5])}, and perhaps a confidence")
        if len(cells) > 7 or not (row["track id"] or "0").isdecimal():
            row.refuse(
                f"{len(cells)} values, but only a track id may follow the confidence. "
                "Masks, poses and rotated boxes are not read"
            )
        yield row


def _detection(photo: str, row: Row, names: dict[int, str]) -> Detection:
    if row.number("class") not in names:
        row.refuse(f"class {row['class']} has no name. List the names in a classes.txt")
    x, y, width, height = map(row.number, COLUMNS[1:5])
    if not 0 <= min(width, height) <= max(width, height) <= LARGEST_SHARE:
        row.refuse("the box is not in shares of the photo's size")
    confidence = row.share("confidence") if row["confidence"] else 1.0
    box = x - width / 2, y - height / 2, width, height
    return Detection(photo, names[int(row.number("class"))], confidence, *box)


def _class_names(folder: Path, files: list[Path], watch: Watch) -> dict[int, str] | None:
    """From the export's own files. Where `detections` names an inner folder, they lie above."""
    above = [
        top
        for inner in (folder, folder.parent)
        if inner.name == "labels" or inner.name.startswith("obj_")
        for top in inner.parents[: 2 if inner.parent.name in ("train", "valid", "test") else 1]
    ]
    patterns = [watch(top / pattern) for top in above for pattern in (*NAME_LISTS, *YAML_FILES)]
    beside = [file for pattern in patterns for file in sorted(pattern.parent.glob(pattern.name))]
    stated = {}
    for file in [*files, *beside]:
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
