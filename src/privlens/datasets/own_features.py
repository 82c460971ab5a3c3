"""A user's own features: a table with `id`, and a number per photo in every other column."""

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import Table, fold, loose_id

MAX_COLUMNS, MAX_VALUES = 2048, 20_000_000
# Features that hold the answer would make every model look perfect.
NOT_FEATURES = {"id", "label", "split", "fold", "path", "url", "group", "annotator", ""}
log = logging.getLogger(__name__)


def read_own_features(path: Path, ids: Collection[str]) -> pd.DataFrame:
    """`id` and the features, for these photos."""
    table = Table(path, {"id": ["id"]})
    names = sorted(name for name in table.as_written if fold(name) not in NOT_FEATURES)
    if left_out := sorted(NOT_FEATURES.intersection(table.headings) - {"id", ""}):
        log.warning("%s: these columns are not taken as features: %s", path, ", ".join(left_out))
    if not 0 < len(names) <= MAX_COLUMNS or len(names) * len(ids) > MAX_VALUES:
        table.refuse(
            f"{len(names):,} features, but 1 to {MAX_COLUMNS:,} are possible, "
            f"with {MAX_VALUES:,} values in all"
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
        near = next((other for other in values if loose_id(other) == loose_id(absent[0])), None)
        hint = f" It has '{near}'; ids must be written alike" if near else ""
        raise PrivlensError(
            f"{path}: {len(absent):,} photos have no row, such as '{absent[0]}'.{hint}"
        )
    features = pd.DataFrame(np.stack([values[photo] for photo in ids]), columns=names)
    return pd.concat([pd.Series(list(ids), name="id"), features], axis=1)
