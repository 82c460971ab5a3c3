"""Flickr photos' human privacy labels with 20 machine tags each (Ayci et al., CC BY-NC 4.0)."""

import ast
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from privlens.datasets.base import NO_BOX, Dataset, Detection, Listed, Ready
from privlens.pipeline.job import Job
from privlens.settings.sections import PicAlertTags
from privlens.spreadsheets import Row, fold, read_rows, unique_rows

NOTE = "Labels and machine tags from Ayci et al. A tag's count is always 1."


def load(job: Job, settings: PicAlertTags) -> Dataset:
    rows = _rows(job, settings).items()
    return Dataset(
        [Listed(photo, row.label("label", private_value=0)) for photo, row in rows], NOTE
    )


def read_detections(job: Job, settings: PicAlertTags, photos: pd.DataFrame) -> Ready:
    found = [
        Detection(photo, tag, confidence, *NO_BOX)
        for photo, row in _rows(job, settings).items()
        for tag, confidence in dict(_tags(row)).items()
    ]
    return Ready(found, sorted({detection.category for detection in found}))


def _rows(job: Job, settings: PicAlertTags) -> dict[str, Row]:
    path = job.watch(Path(settings.root).expanduser() / "df_test.csv")
    columns = {"id": ["image"], "label": ["label"], "tags": ["extracted tags"]}
    return unique_rows(read_rows(path, columns))


def _tags(row: Row) -> Iterator[tuple[str, float]]:
    text = row["tags"]
    try:
        pairs = ast.literal_eval(text) if text.startswith("[") else text.split(";")
    except (ValueError, SyntaxError):
        row.refuse("the tags are neither 'tag:confidence' pairs nor a list of them")
    for pair in filter(None, pairs):
        tag, _, confidence = str(pair).rpartition(":")
        yield fold(tag), Row(row.path, row.line, {"confidence": confidence}).share("confidence")
