"""A user's own features: a table with `id`, and a number per photo in every other column."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.joining import HEADINGS, Manifest, Names, name_columns
from privlens.core.spreadsheets import Table, fold

MAX_COLUMNS = 2048
MAX_VALUES = 20_000_000
# The manifest's own columns, and one without a heading.
NOT_FEATURES = {*HEADINGS, "label", "split", "fold", "url", "group", "annotator", ""}
# With fewer rows, or fewer photos of a class, a measurement may look like anything by chance.
MIN_ROWS_TO_JUDGE = 10
MAX_CODES = 20  # distinct values of a column that may be a code for the label
MAX_AUC_OF_A_CODE = 0.98
MAX_GAP_OF_ROW_NUMBERS = 5  # on average; rows may have been taken out since they were numbered
IF_ABSENT = "Add their rows, or set the dataset's `missing: lost` to leave them out"


def read_own_features(
    path: Path,
    manifest: Manifest,
    labels: pd.Series,
    label_column: str | None = None,
    chosen: Sequence[str] = (),
) -> tuple[pd.DataFrame, str]:
    """`id` and the features of the photos that have a row, and a note on the columns left out.

    `labels` is by id. `chosen` names the columns to take, whatever they hold.
    """
    table = Table(path, {"id": [*HEADINGS]})
    kinds = name_columns(table)
    last = max(position for position, name in enumerate(table.as_written) if name)
    headings = [name for name in table.as_written[: last + 1] if fold(name) not in kinds]
    names = _columns_to_read(table, headings, label_column, chosen)
    if len(names) * len(manifest.paths) > MAX_VALUES:
        table.refuse(
            f"{len(manifest.paths):,} photos with {len(names):,} features each are more than the "
            f"limit of {MAX_VALUES:,} values"
        )
    table.add_columns({f"feature {name}": [fold(name)] for name in names})
    places, rows = [], []
    offered = {heading: list[str]() for heading in kinds}
    for row in table:
        places.append(f"row {row.line}")
        for heading, values in offered.items():
            values.append(row.name(heading))
        rows.append(np.array([row.number(f"feature {name}") for name in names]))
        if np.abs(rows[-1]).max() > 1e15:
            row.refuse("a value is too large to compute with")
    offers = [Names(kinds[heading], values) for heading, values in offered.items()]
    features = pd.DataFrame(np.stack(rows), manifest.join(path, offers, places, IF_ABSENT), names)
    if not chosen:
        features = features.loc[:, [not _counts_the_rows(features[name]) for name in names]]
        _refuse_what_is_no_measurement(path, features, labels)
    features = features.loc[features.index != ""].sort_index().astype(np.float32)
    if features.empty:
        raise PrivlensError(f"{path}: holds no feature of a listed photo")
    left_out = sorted({name or "the one without a name" for name in headings} - set(features))
    note = f"These columns are not taken as features: {', '.join(left_out)}." if left_out else ""
    return features.reset_index(names="id"), note


def _columns_to_read(
    table: Table, headings: list[str], label_column: str | None, chosen: Sequence[str]
) -> list[str]:
    as_written = {fold(name): name for name in headings}
    for name in chosen:
        if fold(name) not in as_written:
            table.refuse(f"no column '{name}' for feature_columns; {suggestion(name, as_written)}")
    names = {as_written[fold(name)] for name in chosen}
    if not chosen:
        others = {*NOT_FEATURES, fold(label_column or "")}
        names = {name for name in headings if fold(name) not in others}
    if not 0 < len(names) <= MAX_COLUMNS:
        table.refuse(f"{len(names):,} features, but 1 to {MAX_COLUMNS:,} are possible")
    return sorted(names)


def _counts_the_rows(values: pd.Series) -> bool:
    """As the row numbers that pandas and R save with a table do."""
    is_counting = values.iloc[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(is_counting) and len(values) >= MIN_ROWS_TO_JUDGE


def _refuse_what_is_no_measurement(path: Path, features: pd.DataFrame, labels: pd.Series) -> None:
    """Row numbers and copies of the label would make every model look perfect."""
    label = features.index.map(labels).to_numpy(float)
    for name, values in features.items():
        is_whole = bool((values % 1 == 0).all())
        cause = ""
        if is_whole and _may_be_row_numbers(values):
            cause = "has another whole number in every row, as row numbers have"
        elif (is_whole or values.nunique() <= MAX_CODES) and _gives_the_label(values, label):
            cause = "gives the label away"
        if cause:
            raise PrivlensError(
                f"{path}: the column '{name}' {cause}. Delete it, or list the columns that are "
                "features under the dataset's `feature_columns`"
            )


def _may_be_row_numbers(values: pd.Series) -> bool:
    if len(values) < MIN_ROWS_TO_JUDGE or not values.is_unique:
        return False
    is_dense = values.max() - values.min() <= MAX_GAP_OF_ROW_NUMBERS * len(values)
    return bool(is_dense or values.is_monotonic_increasing)


def _gives_the_label(values: pd.Series, label: np.ndarray) -> bool:
    is_listed = np.isin(label, (0, 1))
    is_private = label[is_listed] == 1
    private = is_private.sum()
    public = len(is_private) - private
    if min(private, public) < MIN_ROWS_TO_JUDGE:
        return False
    ranks = values[is_listed].rank().to_numpy()
    auc = (ranks[is_private].mean() - (private + 1) / 2) / public  # Mann and Whitney's
    return bool(max(auc, 1 - auc) >= MAX_AUC_OF_A_CODE)
