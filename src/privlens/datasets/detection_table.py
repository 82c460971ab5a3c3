"""Ready detections as a table, with a row per box."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from privlens.core.regions import NO_BOX, Box
from privlens.core.spreadsheets import Row, Table, fold, loose_id
from privlens.datasets.base import Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE, in_pixels, without_boxes

REQUIRED = {"id": ["id"], "category": ["category"]}
CONFIDENCE = ["confidence", "score", "conf"]
BOX_COLUMNS = {
    "left": ["left", "x1", "xmin", "x min"],
    "top": ["top", "y1", "ymin", "y min"],
    "centre x": ["cx", "xc", "xcenter", "x center", "center x", "x centre", "centre x"],
    "centre y": ["cy", "yc", "ycenter", "y center", "center y", "y centre", "centre y"],
    "x": ["x"],  # a corner to some tools, and the centre to others
    "y": ["y"],
    "width": ["width", "w"],
    "height": ["height", "h"],
    "right": ["right", "x2", "xmax", "x max"],
    "bottom": ["bottom", "y2", "ymax", "y max"],
}
ORIGIN_IN_DOUBT = (
    "The columns x and y may mean a box's corner or its centre, so no box is drawn and pictures "
    "with people are obscured whole. Set the dataset's 'box_origin' to corner or centre."
)


def read_detection_table(
    source: Path | pd.DataFrame,
    photos: pd.DataFrame,
    box_origin: str | None = None,
    box_units: str | None = None,
    name: str = "",
) -> Export:
    table = Table(source, REQUIRED, {"confidence": CONFIDENCE, **BOX_COLUMNS}, name)
    given, notes = table.columns.keys(), []
    if "confidence" not in given:
        if others := [h for h in table.headings if h and h not in table.columns.values()]:
            table.refuse(f"no column is named 'confidence'. Is it '{others[0]}'?")
        notes.append(NO_CONFIDENCE)
    listed, entries = set(photos.id), set[str]()
    found = list(_detections(table, listed, box_origin, entries))
    if "x" in given and not given & {"left", "centre x", "right"} and not box_origin:
        return Export(without_boxes(found), entries, [*notes, ORIGIN_IN_DOUBT])
    found, note = in_pixels(found, dict(zip(photos.id, photos.path, strict=True)), box_units)
    return Export(found, entries, [*notes, note])


def _detections(
    table: Table, listed: set[str], box_origin: str | None, entries: set[str]
) -> Iterator[Detection]:
    near_misses = {loose_id(photo): photo for photo in listed}
    for row in table:
        row.blank_missing(["confidence", *BOX_COLUMNS])
        if not any(row[column] for column in ("confidence", *BOX_COLUMNS)):
            row.blank_missing(["category"])
        photo, category = row.id(), fold(row["category"])
        if photo not in listed and (near := near_misses.get(loose_id(photo))):
            row.refuse(f"the id '{photo}' is '{near}' in the manifest; ids must be written alike")
        entries.add(photo)
        if not category and not row["confidence"]:
            continue  # a row that only says that the photo holds nothing
        if re.fullmatch(r"[\d.,]*", category) or re.search(r"[\x00-\x1f]", category):
            row.refuse(f"the category must be a name such as 'person', not {category!r}")
        confidence = row.share("confidence") if "confidence" in table.columns else 1.0
        yield Detection(photo, category, confidence, *_box(row, box_origin))


def _box(row: Row, origin: str | None) -> Box:
    if not any(row[column] for column in BOX_COLUMNS):
        return NO_BOX
    left, width = _extent(row, origin, "left", "x", "right", "width")
    top, height = _extent(row, origin, "top", "y", "bottom", "height")
    return left, top, width, height


def _extent(
    row: Row, origin: str | None, start: str, axis: str, end: str, size: str
) -> tuple[float, float]:
    """Where a box starts along one axis, and its length."""
    given = next((column for column in (start, f"centre {axis}", axis) if row[column]), start)
    is_centre = given.startswith("centre") or (given == axis and origin == "centre")
    place = row.number(given)
    length = row.number(end) - place if row[end] and not is_centre else row.number(size)
    if length < 0:
        row.refuse(f"the box's {size} is negative ({length:g})")
    return place - length / 2 if is_centre else place, length
