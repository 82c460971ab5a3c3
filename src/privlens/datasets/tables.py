"""The tables that only some datasets have."""

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.datasets.base import Dataset

MOST_SUBGROUPS = 200


def optional_tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """By name: `judgements`, `subgroups` (a row for each of those, or each photo) and `groups`."""
    tables = {}
    units = pd.DataFrame({"id": [photo.id for photo in dataset.photos], "annotator": ""})
    if dataset.judgements:
        tables["judgements"] = pd.DataFrame(dataset.judgements)
        units = tables["judgements"][["id", "annotator"]]
    if dataset.subgroups:
        tables["subgroups"] = pd.concat(
            units.assign(column=column, value=_in_one_spelling(column, values))
            for column, values in dataset.subgroups.items()
        )
    if dataset.groups:
        tables["groups"] = pd.DataFrame(dataset.groups.items(), columns=["id", "group"])
    # Sorted, so that no result depends on the order of a manifest's rows.
    return {name: table.sort_values([*table.columns]) for name, table in tables.items()}


def _in_one_spelling(column: str, values: list[str]) -> list[str]:
    spellings = {fold(value): value for value in sorted(set(values), reverse=True)}
    if len(spellings) > MOST_SUBGROUPS:
        raise PrivlensError(
            f"subgroups: '{column}' has {len(spellings):,} values, but at most {MOST_SUBGROUPS} "
            "are possible. Put them into bands"
        )
    return [spellings[fold(value)] for value in values]
