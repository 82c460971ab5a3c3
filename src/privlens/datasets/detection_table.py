"""Ready detections as a table, with a row per box."""

import copy
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.joining import HEADINGS, Manifest, NameKind, Names, name_columns
from privlens.core.photo_names import lookup
from privlens.core.regions import NO_BOX, Box
from privlens.core.spreadsheets import Row, Table, fold
from privlens.datasets.base import SAY_WHAT_IS_MISSING, Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE, in_pixels, without_boxes

CONFIDENCE = ["confidence", "score", "conf"]
COUNT = ["count"]
MAX_COUNT = 1000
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
IF_ABSENT = f"A row with an id alone says that a photo holds nothing. {SAY_WHAT_IS_MISSING}"
ORIGIN_IN_DOUBT = (
    "The columns x and y may mean a box's corner or its centre, so no box is drawn and pictures "
    "with people are obscured whole. Set the dataset's 'box_origin' to corner or centre."
)


def read_detection_table(
    source: Path | pd.DataFrame,
    manifest: Manifest,
    box_origin: str | None = None,
    box_units: str | None = None,
    name: str = "",
) -> Export:
    optional = {"confidence": CONFIDENCE, "count": COUNT, **BOX_COLUMNS}
    table = Table(source, {"id": [*HEADINGS], "category": ["category"]}, optional, name)
    kinds = name_columns(table)
    given, notes = set(table.columns), []
    others = [h for h in table.headings if h and h not in table.columns.values()]
    if "confidence" not in given:
        if others:
            table.refuse(f"no column is named 'confidence'. Is it '{others[0]}'?")
        notes.append(NO_CONFIDENCE)
    others = [heading for heading in others if table.headings.count(heading) == 1]
    cells = _cells(table, kinds, others)
    photos, photo_of_row = _joined(table, cells, kinds, others, manifest)
    if not given & {"count", *BOX_COLUMNS}:
        _refuse_unread_counts(table, cells[others], photo_of_row, cells.category)
    found = [
        detection
        for photo, row in zip(photo_of_row, table, strict=True)
        for detection in _detections(photo, row, box_origin)
        if photo
    ]
    if "x" in given and not given & {"left", "centre x", "right"} and not box_origin:
        return Export(without_boxes(found), photos, [*notes, ORIGIN_IN_DOUBT])
    return in_pixels(Export(found, photos, notes), manifest.paths, box_units)


def _cells(table: Table, names: Collection[str], others: list[str]) -> pd.DataFrame:
    """By line: what names a row's photo, its category, and the columns that are not understood."""
    wider = copy.copy(table)
    wider.columns = {heading: heading for heading in (*names, "category", *others)}
    rows = {
        row.line: [*map(row.name, names), *(row[column] for column in ("category", *others))]
        for row in wider
    }
    return pd.DataFrame([*rows.values()], [*rows], [*wider.columns])


def _joined(
    table: Table,
    cells: pd.DataFrame,
    kinds: dict[str, NameKind],
    others: list[str],
    manifest: Manifest,
) -> tuple[list[str], list[str]]:
    """The photo of each entry, which is all rows with the same names, and of each row."""
    # Beside a column in which photos recur, one in which nothing does is a number for each box.
    headings = [heading for heading in kinds if cells[heading].any()]
    if not headings:
        table.refuse("no row names its photo")
    recurring = [heading for heading in headings if not cells[heading].is_unique]
    if not recurring:
        _refuse_unread_photos(table, cells[others], manifest)
    headings = recurring or headings
    if (is_nameless := (cells[headings] == "").all(axis=1)).any():
        raise PrivlensError(f"{table.path}, row {is_nameless.idxmax()}: the id is empty")
    entries = cells[headings].drop_duplicates()
    offered = [Names(kinds[heading], entries[heading].tolist()) for heading in headings]
    places = [f"row {line}" for line in entries.index]
    photos = manifest.join(table.path, offered, places, IF_ABSENT)
    numbers = cells.groupby(headings, sort=False).ngroup()
    return photos, [photos[number] for number in numbers]


def _refuse_unread_photos(table: Table, others: pd.DataFrame, manifest: Manifest) -> None:
    """For a table whose ids never recur, so that they may be those of boxes."""
    for heading, values in others.items():
        named = set().union(*lookup(values.unique().tolist(), {p: p for p in manifest.paths}))
        if not values.is_unique and len(named) > len(manifest.paths) / 2:
            table.refuse(
                f"no id recurs, but the column '{heading}' names photos too. If the ids number the "
                "boxes, name that column 'image_id'. Otherwise delete it"
            )


def _refuse_unread_counts(
    table: Table, others: pd.DataFrame, photos: list[str], categories: pd.Series
) -> None:
    """For a table without boxes. If it never names a category twice for a photo, it may count."""
    if len(set(zip(photos, categories, strict=True))) < len(photos) - photos.count(""):
        return
    for heading, values in others[categories != ""].items():
        is_whole = values.str.fullmatch(r"\d{1,3}([.,]0+)?").all()
        # The number of a class follows from its name, and that of a row never recurs.
        if is_whole and values.groupby(categories).nunique().max() > 1 and not values.is_unique:
            table.refuse(
                f"does the column '{heading}' say how many objects a row stands for? If so, name "
                "it 'count'. Otherwise delete it"
            )


def _detections(photo: str, row: Row, box_origin: str | None) -> list[Detection]:
    assert row.table
    row.blank_missing(["confidence", "count", *BOX_COLUMNS])
    if not any(row[column] for column in ("confidence", *BOX_COLUMNS)):
        row.blank_missing(["category"])
    category = fold(row["category"])
    if not category and not row["confidence"]:
        return []  # a row that only says that the photo holds nothing
    count = row.number("count") if "count" in row.table.columns else 1
    if count not in range(MAX_COUNT + 1):
        row.refuse(f"count '{row['count']}' is not a whole number from 0 to {MAX_COUNT:,}")
    if count == 0:
        return []
    if re.fullmatch(r"[\d.,]*", category) or re.search(r"[\x00-\x1f]", category):
        row.refuse(f"the category must be a name such as 'person', not {category!r}")
    confidence = row.share("confidence") if "confidence" in row.table.columns else 1.0
    box = _box(row, box_origin)
    if count > 1 and box is not NO_BOX:
        row.refuse(f"one box cannot be that of {count:g} objects. Delete the count or the box")
    return [Detection(photo, category, confidence, *box)] * int(count)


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
