"""The tables that only some datasets have."""

import re

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold_value
from privlens.datasets.base import Dataset
from privlens.datasets.tags import common_tags

MOST_SUBGROUPS = 200
SEPARATORS = re.compile(r"[;|\n]")  # between the values in one cell


def optional_tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """By name: `judgements`, `subgroups` (for each of those, or each photo), `own`, `tags` and
    `groups`."""
    tables = {}
    units = pd.DataFrame({"id": [photo.id for photo in dataset.photos], "annotator": ""})
    if dataset.judgements:
        tables["judgements"] = pd.DataFrame(dataset.judgements)
        units = tables["judgements"][["id", "annotator"]]
    if dataset.subgroups:
        tables["subgroups"] = pd.concat(
            units.assign(column=column, value=_values(column, cells)).explode("value")
            for column, cells in dataset.subgroups.items()
        ).astype("str")
    if dataset.features is not None:
        tables["own"] = dataset.features
    if dataset.tags is not None:
        tables["tags"] = common_tags(dataset.tags, dataset.groups)
    if dataset.groups:
        tables["groups"] = pd.DataFrame(dataset.groups.items(), columns=["id", "group"])
    # Sorted, so that no result depends on the order of a manifest's rows.
    return {name: table.sort_values([*table.columns]) for name, table in tables.items()}


def _values(column: str, cells: list[str]) -> list[list[str]]:
    """Those of each cell, in one spelling. An empty cell has the value ""."""
    values = [[*filter(None, map(str.strip, SEPARATORS.split(cell)))] or [""] for cell in cells]
    spellings = {fold_value(value): value for value in sorted(set().union(*values), reverse=True)}
    if len(spellings) > MOST_SUBGROUPS:
        raise PrivlensError(
            f"subgroups: '{column}' has {len(spellings):,} values, but at most {MOST_SUBGROUPS} "
            "are possible. Put them into bands"
        )
    return [sorted({spellings[fold_value(value)] for value in own}) for own in values]
