"""Flickr photos' human privacy labels with 20 machine tags each (Ayci et al., CC BY-NC 4.0)."""

import ast
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from privlens.core.regions import NO_BOX
from privlens.core.spreadsheets import Row, Table, fold, unique_rows
from privlens.datasets.base import Context, Dataset, Detection, Listed, Ready
from privlens.settings.datasets import PicAlertTags

NOTE = "Labels and machine tags from Ayci et al. A tag's count is always 1."


def load(settings: PicAlertTags, context: Context) -> Dataset:
    rows = _rows(settings, context).items()
    return Dataset(
        [Listed(photo, row.label("label", private_value=0)) for photo, row in rows], NOTE
    )


def read_detections(settings: PicAlertTags, photos: pd.DataFrame, context: Context) -> Ready:
    found = [
        Detection(photo, tag, confidence, *NO_BOX)
        for photo, row in _rows(settings, context).items()
        for tag, confidence in dict(_tags(row)).items()
    ]
    return Ready(found, sorted({detection.category for detection in found}))


def _rows(settings: PicAlertTags, context: Context) -> dict[str, Row]:
    path = context.watch(Path(settings.root).expanduser() / "df_test.csv")
    columns = {"id": ["image"], "label": ["label"], "tags": ["extracted tags"]}
    return unique_rows(Table(path, columns))


def _tags(row: Row) -> Iterator[tuple[str, float]]:
    text = row["tags"]
    try:
        pairs = ast.literal_eval(text) if text.startswith("[") else text.split(";")
    except (ValueError, SyntaxError):
        row.refuse("the tags are neither 'tag:confidence' pairs nor a list of them")
    for pair in filter(None, pairs):
        tag, _, confidence = str(pair).rpartition(":")
        yield fold(tag), Row(row.path, row.line, {"confidence": confidence}).share("confidence")
