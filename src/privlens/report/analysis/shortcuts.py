"""Subgroup columns that give the label away, so that a model may score well by telling the groups
apart. In IPD, every photo from VISPR is private.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privlens.core.storage import read_if_present
from privlens.features.splits import partitions
from privlens.report.analysis.results import Results
from privlens.report.analysis.table1 import highest
from privlens.scoring import uncertainty
from privlens.scoring.metrics import scores
from privlens.settings.models import RULE_KINDS

ABOUT_AS_WELL = 5  # points of balanced accuracy


@dataclass(frozen=True)
class Shortcut:
    column: str
    score: float  # of the column alone, on the test photos
    low: float
    high: float
    on_all_photos: float
    best_model: str


def shortcuts(results: Results, table: pd.DataFrame) -> list[Shortcut]:
    """Columns that beat chance, and that no model of Table 1 leaves clearly behind."""
    stored = read_if_present(results.data.folder / "subgroups.parquet")
    fitted = [name for name in table.index if results.kind(name) not in RULE_KINDS]
    best = highest(results, table.balanced_accuracy[fitted])
    best = best or highest(results, table.balanced_accuracy)
    if stored is None or best is None:
        return []
    found = []
    for column, own in stored.groupby("column"):
        values = own[own.value != ""].drop_duplicates(["id", "value"]).set_index("id").value
        if not values.index.is_unique:  # it describes annotators, or lists what a photo shows
            continue
        said = _verdicts(results, results.data.photos.id.map(values).fillna(""))
        right, scored = said == results.labels, results.scored(best)
        labels = results.labels[scored]
        chance = uncertainty.Chance(results.data.units[scored], bool(results.data.about["folds"]))
        low, high = uncertainty.interval(labels, right[scored], chance)
        gap = uncertainty.compare(labels, right[scored], results.right(best)[:, scored], chance)
        if low > 50 and (gap.difference >= -ABOUT_AS_WELL or gap.high >= 0):
            score = scores(labels, said[scored])["balanced_accuracy"]
            overall = scores(results.labels, said)["balanced_accuracy"]
            found.append(Shortcut(str(column), score, low, high, overall, best))
    return found


def _verdicts(results: Results, values: pd.Series) -> np.ndarray:
    """(photos,): private where the value is commoner among the private photos than among the
    public ones. As for a model, the test photos have no part in that."""
    verdicts, labels = np.zeros(len(values), bool), results.labels
    folds = results.data.about["folds"]
    for _, _, test in partitions(results.data.photos, folds):
        private, public = (values[~test & (labels == n)].value_counts(True) for n in (1, 0))
        lean = private.sub(public, fill_value=0)
        verdicts = np.where(test | (not folds), values.isin(lean.index[lean > 0]), verdicts)
    return verdicts
