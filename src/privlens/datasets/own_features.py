"""A user's own features: a table with `id`, and a number per photo in every other column."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import Table, fold, loose_id, refuse_garbled_ids

MAX_COLUMNS, MAX_VALUES = 2048, 20_000_000
# Features that hold the answer would make every model look perfect.
NOT_FEATURES = {"id", "label", "split", "fold", "path", "url", "group", "annotator"}
# The row numbers that pandas and R save with a table. In a sorted one they tell the label.
ROW_NUMBERS = re.compile(r"|unnamed: \d+(\.\d+)*|index|level \d+|index level \d+|\.\.\.\d+")


def read_own_features(
    path: Path, ids: Collection[str], label_column: str | None = None
) -> tuple[pd.DataFrame, str]:
    """`id` and the features for these photos, and a note on the columns that are left out."""
    table = Table(path, {"id": ["id"]})
    names = sorted(name for name in table.as_written if _is_a_feature(name, label_column))
    last = max(position for position, name in enumerate(table.as_written) if name)
    left_out = {
        name or "the one without a name"
        for name in table.as_written[: last + 1]
        if not _is_a_feature(name, label_column) and fold(name) != "id"
    }
    note = (
        f"These columns are not taken as features: {', '.join(sorted(left_out))}."
        if left_out
        else ""
    )
    if not 0 < len(names) <= MAX_COLUMNS:
        table.refuse(f"{len(names):,} features, but 1 to {MAX_COLUMNS:,} are possible")
    if len(names) * len(ids) > MAX_VALUES:
        table.refuse(
            f"{len(ids):,} photos with {len(names):,} features each are more than the limit of "
            f"{MAX_VALUES:,} values"
        )
    table.add_columns({name: [fold(name)] for name in names})
    values: dict[str, np.ndarray] = {}
    for row in table:
        if row.id() in values:
            row.refuse(f"the id '{row.id()}' is used in an earlier row")
        numbers = np.array([row.number(name) for name in names])
        if np.abs(numbers).max() > 1e15:
            row.refuse("a value is too large to compute with")
        values[row.id()] = numbers.astype(np.float32)
    if absent := [photo for photo in ids if photo not in values]:
        refuse_garbled_ids(path, values.keys() - set(ids), absent)
        near = next((other for other in values if loose_id(other) == loose_id(absent[0])), None)
        hint = f" It has '{near}'; ids must be written alike" if near else ""
        raise PrivlensError(
            f"{path}: {len(absent):,} photos have no row, such as '{absent[0]}'.{hint}"
        )
    features = pd.DataFrame(np.stack([values[photo] for photo in ids]), columns=names)
    return pd.concat([pd.Series(list(ids), name="id"), features], axis=1), note


def _is_a_feature(heading: str, label_column: str | None) -> bool:
    return fold(heading) not in {
        *NOT_FEATURES,
        fold(label_column or ""),
    } and not ROW_NUMBERS.fullmatch(fold(heading))
