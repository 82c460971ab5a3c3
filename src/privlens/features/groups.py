"""The groups that `balance` makes equal: each class, with each value of one attribute."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.core.storage import read_if_present
from privlens.features.feature_set import FeatureSet

PEOPLE = "people"
CLASSES = ("public", "private")


class NoGroups(PrivlensError):
    """The dataset lacks the attribute. The message says so, to follow the word "as"."""


class Groups(NamedTuple):
    attribute: np.ndarray  # (photos,): the number of its value
    numbers: np.ndarray  # (photos,): twice that, plus the label
    names: list[str]  # by number, such as "private photos without people"


def groups_of(data: FeatureSet, attribute: str = PEOPLE) -> Groups:
    """`attribute` is PEOPLE, or the name of a subgroup column."""
    if fold(attribute) != PEOPLE:
        values, words = _subgroup(data, attribute)
    elif data.people is not None:
        values, words = (data.people > 0).astype(int), ["without people", "with people"]
    else:
        raise NoGroups("no category means a person")
    names = [f"{label} photos {word}" for word in words for label in CLASSES]
    return Groups(values, 2 * values + data.photos.label.to_numpy(), names)


def _subgroup(data: FeatureSet, column: str) -> tuple[np.ndarray, list[str]]:
    table = read_if_present(data.folder / "subgroups.parquet")
    if table is None or fold(column) not in {*map(fold, table.column.unique())}:
        raise NoGroups(f"'{column}' is neither `people` nor one of the dataset's `subgroups`")
    stated = table[(table.column.map(fold) == fold(column)) & (table.value != "")]
    by_photo = stated.drop_duplicates(["id", "value"]).set_index("id").value
    if not by_photo.index.is_unique:
        raise NoGroups(f"`balance` needs one value for each photo, and '{column}' has several")
    values, distinct = pd.factorize(data.photos.id.map(by_photo).fillna("unknown"), sort=True)
    return values, [f"whose {column} is “{value}”" for value in distinct]
