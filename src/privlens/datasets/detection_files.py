"""Users' ready detections: a CSV, a COCO results JSON or a folder of YOLO text files."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from privlens import coco
from privlens.datasets.base import NO_BOX, Box, Detection, Ready
from privlens.errors import PrivlensError
from privlens.photos import UnreadablePhoto, read_photo
from privlens.pipeline.job import Job
from privlens.spreadsheets import Row, fold, loose_id, read_rows, read_text

BOX_COLUMNS = {
    "left": ["left", "x", "x1", "xmin", "x min"],
    "top": ["top", "y", "y1", "ymin", "y min"],
    "width": ["width", "w"],
    "height": ["height", "h"],
    "right": ["right", "x2", "xmax", "x max"],
    "bottom": ["bottom", "y2", "ymax", "y max"],
}
GROUPED = re.compile(r"-?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")
log = logging.getLogger(__name__)


def read_detection_files(job: Job, path: Path, photos: pd.DataFrame) -> Ready:
    job.watch(path)
    if path.is_dir():
        found = list(_read_yolo(job, path, photos))
    elif path.suffix.lower() == ".json":
        found = list(_read_coco(path, photos))
    else:
        found = list(read_detections_csv(path, set(photos.id)))
    listed = set(photos.id)
    kept = [detection for detection in found if detection.id in listed]
    if not kept:
        raise PrivlensError(f"{path}: no detection belongs to a listed photo. Do the ids agree?")
    if unlisted := {detection.id for detection in found} - listed:
        log.warning("%s: ignored %d unlisted ids, such as '%s'", path, len(unlisted), min(unlisted))
    names = {detection.category for detection in kept}
    empty = len(listed - {detection.id for detection in kept})
    return Ready(
        kept,
        coco.NAMES if names <= set(coco.NAMES) else sorted(names),
        f"{empty:,} photos have no detections in the given file and count as empty."
        if empty
        else "",
    )


def read_detections_csv(path: Path, listed: set[str]) -> Iterator[Detection]:
    required = {"id": ["id"], "category": ["category"], "confidence": ["confidence", "score"]}
    near_misses = {loose_id(photo): photo for photo in listed}
    for row in read_rows(path, required, BOX_COLUMNS):
        photo, category = row.id(), fold(row["category"])
        if photo not in listed and (near := near_misses.get(loose_id(photo))):
            row.refuse(f"the id '{photo}' is '{near}' in the manifest; ids must be written alike")
        if not category and not row["confidence"]:
            continue  # a row that only says that the photo holds nothing
        if re.fullmatch(r"[\d.,]*", category) or re.search(r"[\x00-\x1f]", category):
            row.refuse(f"the category must be a name such as 'person', not {category!r}")
        yield Detection(photo, category, row.share("confidence"), *_box(row))


def _box(row: Row) -> Box:
    if not any(row[column] for column in BOX_COLUMNS):
        return NO_BOX
    for column in BOX_COLUMNS:
        # 1,300 is 1.3 or 1300. The confidence shows which mark is the decimal one.
        grouped = GROUPED.fullmatch(row[column])
        if grouped and {".": ",", ",": "."}[grouped["mark"]] in row["confidence"]:
            row.refuse(f"{column} '{row[column]}' has a thousands separator; save it without")
    left, top = row.number("left"), row.number("top")
    if row["right"]:
        return left, top, row.number("right") - left, row.number("bottom") - top
    return left, top, row.number("width"), row.number("height")


class _Matcher:
    """Finds the photo that a detector's output means by a file's stem or by a bare number."""

    def __init__(self, photos: pd.DataFrame) -> None:
        self.ids = set(photos.id)
        self.loose: dict[str, set[str]] = defaultdict(set)
        for photo, path in zip(photos.id, photos.path, strict=True):
            for name in filter(None, (photo, path)):
                self.loose[loose_id(name)].add(photo)

    def find(self, name: str, where: str) -> str:
        candidates = {name} if name in self.ids else self.loose.get(loose_id(name), {name})
        if len(candidates) > 1:
            raise PrivlensError(f"{where}: '{name}' could be any of {sorted(candidates)}")
        return min(candidates)


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise PrivlensError(f"{path}: not valid JSON: {error}") from error


def _read_coco(path: Path, photos: pd.DataFrame) -> Iterator[Detection]:
    results, matcher = read_json(path), _Matcher(photos)
    if not isinstance(results, list):
        raise PrivlensError(f"{path}: expected COCO results, a list with one entry per box")
    for number, result in enumerate(results, start=1):
        where = f"{path}, entry {number}"
        try:
            name, category = str(result["image_id"]), result["category_id"]
            left, top, width, height = map(float, result["bbox"])
            score = float(result["score"])
        except (KeyError, TypeError, ValueError) as error:
            raise PrivlensError(f"{where}: needs image_id, category_id, bbox and score") from error
        if not isinstance(category, int) or category not in coco.BY_SPARSE_ID:
            raise PrivlensError(
                f"{where}: category_id {category!r} is not in COCO's numbering (1 to 90 with gaps, "
                "person 1). For other numberings, give a CSV with category names"
            )
        if not 0 <= score <= 1:
            raise PrivlensError(f"{where}: score {score} is not between 0 and 1")
        photo = matcher.find(name, where)
        yield Detection(photo, coco.BY_SPARSE_ID[category], score, left, top, width, height)


def _read_yolo(job: Job, folder: Path, photos: pd.DataFrame) -> Iterator[Detection]:
    classes, matcher = folder / "classes.txt", _Matcher(photos)
    names = coco.NAMES
    if classes.exists():
        names = [fold(line) for line in read_text(job.watch(classes)).strip().splitlines()]
    paths = dict(zip(photos.id, photos.path, strict=True))
    for file in sorted(folder.rglob("*.[tT][xX][tT]")):
        if file == classes or file.name.startswith("."):
            continue
        photo = matcher.find(file.stem, str(file))
        photo_width, photo_height = _size(paths.get(photo, ""))
        for number, line in enumerate(read_text(job.watch(file)).splitlines(), start=1):
            if not (cells := line.split()):
                continue
            columns = ("class", "x", "y", "width", "height", "confidence")
            row = Row(file, number, dict(zip(columns, cells, strict=False)))
            if len(cells) != len(columns):
                row.refuse(f"expected {', '.join(columns)}. Save with save_conf=True")
            if row.number("class") not in range(len(names)):
                row.refuse(f"class {row['class']} has no name. List the names in {classes}")
            width, height = row.number("width"), row.number("height")
            left, top = row.number("x") - width / 2, row.number("y") - height / 2
            box = left * photo_width, top * photo_height, width * photo_width, height * photo_height
            yield Detection(photo, names[int(row.number("class"))], row.share("confidence"), *box)


def _size(path: str) -> tuple[float, float]:
    """YOLO's boxes are shares of the photo, so without the photo there is no box in pixels."""
    try:
        return read_photo(Path(path), side=64).size if path else NO_BOX[:2]
    except UnreadablePhoto:
        return NO_BOX[:2]
