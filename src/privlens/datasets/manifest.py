"""A manifest: a row per photo or, with the column `annotator`, a row per judgement."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.git import HOLDS_SECRET
from privlens.core.spreadsheets import Row, Table, fold, fold_value
from privlens.core.votes import in_words, is_private_by
from privlens.datasets.base import MAX_PHOTOS, Dataset, Judgement, Listed, Tag
from privlens.datasets.tags import tags_in

OF_THE_PHOTO = ("split", "path", "url", "group")


def read_manifest(
    source: Path | pd.DataFrame,
    private_value: int = 1,
    needs_photos: bool = True,
    votes: str | float = "half",
    subgroups: Sequence[str] = (),
    name: str = "",
    label_column: str | None = None,
    split_column: str | None = None,
    tags_column: str | None = None,
) -> Dataset:
    """From a file, or from a DataFrame that messages call `name`."""
    required = {"id": ["id"], "label": [fold(label_column or "label")]}
    if split_column:
        required["split"] = [fold(split_column)]
    if tags_column:
        required["tags"] = [fold(tags_column)]
    optional = {key: [key] for key in (*OF_THE_PHOTO, "annotator") if key not in required}
    table = Table(source, required, optional, name)
    table.require_at_most(MAX_PHOTOS)
    for column in subgroups:
        if fold(column) not in table.headings:
            table.refuse(
                f"no column '{column}' for subgroups; {suggestion(column, table.headings)}"
            )
        table.add_columns({f"subgroup {column}": [fold(column)]})
    by_photo = _rows_by_photo(table)
    places = {photo: _merged(rows) for photo, rows in by_photo.items()}
    if needs_photos and not any(row["path"] or row["url"] for row in places.values()):
        raise PrivlensError(
            f"{table.path}: no row has a 'path' or a 'url'. Add one of those columns, "
            "or set the dataset's 'detections'"
        )
    has_splits, photos = any(row["split"] for row in places.values()), []
    judgements: list[Judgement] = []
    for photo, rows in by_photo.items():
        labels, place = [row.label("label", private_value) for row in rows], places[photo]
        path = str(table.path.parent / place["path"].replace("\\", "/")) if place["path"] else ""
        label = int(is_private_by(votes, sum(labels), len(labels)))
        photos.append(Listed(photo, label, place.split() if has_splits else "", path, place["url"]))
        judgements += map(
            Judgement, [photo] * len(rows), (row["annotator"] for row in rows), labels
        )
    _require_both_classes(photos, places)
    every_row = [row for rows in by_photo.values() for row in rows]
    is_voted = len(judgements) > len(photos)
    return Dataset(
        photos,
        f"A photo is private when {in_words(votes)} of its annotators say so." if is_voted else "",
        judgements=judgements if all(judgement.annotator for judgement in judgements) else [],
        subgroups={
            column: [row[f"subgroup {column}"] for row in every_row] for column in subgroups
        },
        groups={photo: fold_value(row["group"]) for photo, row in places.items() if row["group"]},
        tags=_tags(every_row) if tags_column else None,
    )


def _tags(rows: list[Row]) -> list[Tag]:
    return [Tag(row.id(), *tag) for row in rows for tag in tags_in(row, "tags").items()]


def _rows_by_photo(table: Table) -> dict[str, list[Row]]:
    by_photo: dict[str, list[Row]] = {}
    seen: dict[tuple[str, str], Row] = {}
    spellings: dict[str, str] = {}
    for row in table:
        photo = row.id()
        row.blank_missing(OF_THE_PHOTO)
        _refuse_secrets(row)
        annotator = spellings.setdefault(fold_value(row["annotator"]), row["annotator"])
        row.cells["annotator"] = annotator
        if (first := seen.setdefault((photo, annotator), row)) is not row:
            if annotator:
                row.refuse(f"'{annotator}' has judged '{photo}' already, in row {first.line}")
            row.refuse(f"the id '{photo}' is already used in row {first.line}")
        by_photo.setdefault(photo, []).append(row)
    if len(seen) > len(by_photo):
        for row in (row for row in seen.values() if not row["annotator"]):
            row.refuse("the annotator is empty")
    return by_photo


def _refuse_secrets(row: Row) -> None:
    """DVC stores these cells. Of a URL it is given only a hash, and no tag that is one."""
    for column, cell in row.cells.items():
        if column not in ("url", "tags") and ":" in cell and HOLDS_SECRET.search(cell):
            row.refuse(
                f"its {column} holds a picture, or a URL with a query or a password. Such a URL "
                "belongs in the column 'url' alone"
            )


def _merged(rows: list[Row]) -> Row:
    """What a photo's rows say of the photo itself. It is enough that one of them says it."""
    if len(rows) == 1:
        return rows[0]
    merged = Row(rows[0].path, rows[0].line, {})
    for row in rows:
        for column in (column for column in OF_THE_PHOTO if row[column]):
            value = row.split() if column == "split" else row[column]
            value = fold_value(value) if column == "group" else value
            if (first := merged.cells.setdefault(column, value)) != value:
                row.refuse(f"the {column} of '{row.id()}' is '{first}' in an earlier row")
    return merged


def _require_both_classes(photos: list[Listed], rows: dict[str, Row]) -> None:
    for split in sorted({photo.split for photo in photos}):
        members = [photo for photo in photos if photo.split == split]
        if len({photo.label for photo in members}) == 1:
            which = f"the '{split}' split, which starts here," if split else "the manifest"
            only = "private" if members[0].label else "public"
            rows[members[0].id].refuse(f"{which} has only one class: every photo is {only}")
