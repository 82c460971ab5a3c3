"""Table 2: the measures that Table 1 lacks, and the recall within each group."""

import pandas as pd

from privlens.report.analysis.results import Results
from privlens.report.tables.formats import escape_latex, latex_table
from privlens.report.tables.table1 import caption
from privlens.scoring.interval import LEVEL, Interval

HEADINGS = {
    "mcc": "MCC",
    "f1_macro": "Macro-F1",
    "roc_auc": "AUC",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "worst_group": "Worst group",
}
KEY = (
    f"All times 100, each with its {LEVEL}. MCC is Matthews' correlation between verdicts and "
    "labels, and AUC the area under the ROC curve. The Brier score is the mean squared error of "
    "the probability. The calibration error is the gap between the probability and the share of "
    "private photos, over ten bins of equal width. For those two, lower is better. The worst group "
    "is the lowest recall among private and public photos, with and without people."
)


def numbers(table: pd.DataFrame) -> pd.DataFrame:
    """From Table 1's."""
    return table[[f"{name}{end}" for name in HEADINGS for end in ("", "_low", "_high")]]


def cells(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    shown = pd.DataFrame({"Model": table.index.map(results.title)}, table.index)
    for name, heading in HEADINGS.items():
        if table[name].notna().any():
            shown[heading] = [Interval.of(row, name).short() for _, row in table.iterrows()]
    return shown


def group_cells(results: Results, by_group: pd.DataFrame) -> pd.DataFrame:
    """A heading has the size of its group among all test photos."""
    shown = pd.DataFrame({"Model": {name: results.title(name) for name in by_group.model}})
    for group, own in by_group.groupby("group", sort=False):
        recalls = {row.model: Interval.of(row, "recall").short(0) for _, row in own.iterrows()}
        name = str(group)
        shown[f"{name[0].upper()}{name[1:]} ({own.photos.max():,})"] = pd.Series(recalls)
    return shown.fillna("")


def latex(results: Results, table: pd.DataFrame) -> str:
    shown = cells(results, table).map(escape_latex)
    text = f"{caption(results, table)} {KEY}"
    return latex_table(f"{results.dataset}-measures", text, [], [shown.columns, *shown.to_numpy()])
