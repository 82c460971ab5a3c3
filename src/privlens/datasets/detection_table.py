"""Ready detections as a table, with a row per box."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from privlens.core.boxes import NO_BOX, Box
from privlens.core.spreadsheets import Row, Table, fold, loose_id
from privlens.datasets.base import Detection
from privlens.images.photos import size_of

REQUIRED = {"id": ["id"], "category": ["category"], "confidence": ["confidence", "score"]}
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
# No box in pixels is this small. Shares may pass 1 a little, where a detector does not clip.
LARGEST_SHARE = 1.5
ORIGIN_IN_DOUBT = (
    "The columns x and y may mean a box's corner or its centre, so no box is drawn and pictures "
    "with people are obscured whole. Set the dataset's 'box_origin' to corner or centre."
)


def read_detection_table(
    source: Path | pd.DataFrame, photos: pd.DataFrame, box_origin: str | None, name: str = ""
) -> tuple[list[Detection], str]:
    """The detections, and what had to be assumed."""
    table = Table(source, REQUIRED, BOX_COLUMNS, name)
    found = list(_detections(table, set(photos.id), box_origin))
    given = table.columns.keys()
    if "x" in given and not given & {"left", "centre x", "right"} and not box_origin:
        distinct = dict.fromkeys(found)
        return [Detection(*detection[:3], *NO_BOX) for detection in distinct], ORIGIN_IN_DOUBT
    sides = [max(d.width, d.height) for d in found if not math.isnan(d.left)]
    if not sides or max(sides) > LARGEST_SHARE:
        return [_without_speck(detection) for detection in found], ""
    paths = dict(zip(photos.id, photos.path, strict=True))
    sizes = {photo: size_of(paths.get(photo, "")) for photo in {d.id for d in found}}
    note = "Boxes were read as shares of the photo's size."
    return [in_pixels(detection, sizes[detection.id]) for detection in found], note


def in_pixels(detection: Detection, size: tuple[int, int] | None) -> Detection:
    """From a box in shares. Without the photo's size there is no box."""
    scales = size * 2 if size else NO_BOX
    box = (share * scale for share, scale in zip(detection[3:], scales, strict=True))
    return Detection(*detection[:3], *box)


def _without_speck(detection: Detection) -> Detection:
    """Among boxes in pixels, one of a single pixel is more likely to be in shares."""
    is_speck = max(detection.width, detection.height) <= LARGEST_SHARE
    return Detection(*detection[:3], *NO_BOX) if is_speck else detection


def _detections(table: Table, listed: set[str], box_origin: str | None) -> Iterator[Detection]:
    near_misses = {loose_id(photo): photo for photo in listed}
    for row in table:
        photo, category = row.id(), fold(row["category"])
        if photo not in listed and (near := near_misses.get(loose_id(photo))):
            row.refuse(f"the id '{photo}' is '{near}' in the manifest; ids must be written alike")
        if not category and not row["confidence"]:
            continue  # a row that only says that the photo holds nothing
        if re.fullmatch(r"[\d.,]*", category) or re.search(r"[\x00-\x1f]", category):
            row.refuse(f"the category must be a name such as 'person', not {category!r}")
        yield Detection(photo, category, row.share("confidence"), *_box(row, box_origin))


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
    return place - is_centre * length / 2, length
