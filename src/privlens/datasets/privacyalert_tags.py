"""PrivacyAlert's tags, from its uploaders and from an ImageNet classifier.

The files join tags by spaces, and tags hold spaces too. So each word counts as a tag.
"""

import csv
from dataclasses import replace
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.datasets import curated
from privlens.datasets.base import Context, Dataset, Tag
from privlens.settings.datasets import PrivacyAlert, Published

FOLDERS = {"user": "user_tags", "deep": "deep_tags", "both": "user_deep_tags"}
FILE = "dt_plus_ut_overall1_2.tsv"
COLUMNS = ["row", "label", "id", "text"]


def with_tags(
    dataset: Dataset, root: Path, settings: PrivacyAlert | Published, context: Context
) -> Dataset:
    if not settings.tags:
        return dataset
    name = f"{FOLDERS[settings.tags]}/{FILE}"
    if not (path := curated.find(root, name, curated.PRIVACYALERT)):
        raise PrivlensError(f"{root}: holds no {name}")
    entries = _entries(curated.watched(context, path))
    tags = []
    for photo in (photo for photo in dataset.photos if not photo.lost):
        entry = entries.get(Path(photo.id).stem.partition("_")[0])
        if entry is None and settings.missing != "empty":
            raise PrivlensError(
                f"{path}: has no row for the photo '{photo.id}'. If such photos have no tags, set "
                "the dataset's `missing: empty`"
            )
        label, text = entry or (str(photo.label), "")
        if label != str(photo.label):
            raise PrivlensError(f"{path}: gives '{photo.id}' another label than the dataset does")
        tags += [Tag(photo.id, word.strip(",.#"), 1.0) for word in text.split()]
    return replace(dataset, tags=tags)


def _entries(path: Path) -> dict[str, tuple[str, str]]:
    """By Flickr's id: the label and the text."""
    try:
        table = pd.read_csv(
            path, sep="\t", names=COLUMNS, dtype=str, na_filter=False, quoting=csv.QUOTE_NONE
        )
    except ValueError as error:
        raise PrivlensError(f"{path}: not a list of PrivacyAlert's tags: {error}") from error
    if table.id.duplicated().any():
        raise PrivlensError(
            f"{path}: the id '{table.id[table.id.duplicated()].iloc[0]}' is repeated"
        )
    texts = table.text.str.strip('"')
    return dict(zip(table.id, zip(table.label, texts, strict=True), strict=True))
