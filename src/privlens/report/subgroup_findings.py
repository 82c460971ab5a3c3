"""What the subgroups show, as sentences."""

from collections.abc import Iterator

import pandas as pd

from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.results import Results
from privlens.report.analysis.shortcuts import Shortcut
from privlens.scoring.interval import Interval
from privlens.scoring.uncertainty import TINY_CLASS

MOST_GROUPS, MOST_MISSED = 4, 3  # in a sentence


def shortcut_in_words(results: Results, table: pd.DataFrame, shortcut: Shortcut) -> str:
    overall = ""
    if not results.data.about["folds"]:
        overall = f", and {shortcut.on_all_photos:.1f} on all photos"
    return (
        f"The column “{shortcut.column}” alone predicts the label at "
        f"{Interval(shortcut.score, shortcut.low, shortcut.high).in_words()}{overall}. "
        "The model with the highest score, "
        f"{results.title(shortcut.best_model)}, scores "
        f"{table.balanced_accuracy[shortcut.best_model]:.1f}, so the models may only be telling "
        "those groups apart."
    )


def shortcuts(results: Results, analysis: Analysis) -> Iterator[str]:
    for shortcut in analysis.shortcuts:
        yield shortcut_in_words(results, analysis.table, shortcut)
        rows = analysis.subgroups[analysis.subgroups.column == shortcut.column]
        largest = rows.drop_duplicates("value").nlargest(MOST_GROUPS, "size")
        for value, size, private in largest[["value", "size", "private"]].to_numpy():
            own = rows[(rows.value == value) & ~rows.model.map(results.kind).str.startswith("all_")]
            if private in (0, 100):
                label = "private" if private else "public"
                start = f"All {size:,} photos of “{value}” are {label}. Percent right"
                scores = own.set_index("model").accuracy
            else:
                start = f"Balanced accuracy within “{value}” ({size:,} photos)"
                scores = own.set_index("model").balanced_accuracy
            each = (f"{results.title(str(row))} {n:.1f}" for row, n in scores.dropna().items())
            yield f"{start}: {'; '.join(each)}."


def missed_kinds(results: Results, analysis: Analysis) -> Iterator[str]:
    """For a column that lists what each photo shows, as VISPR's attributes do."""
    name = results.opened
    rows = analysis.subgroups.query("model == @name and value != 'unknown'")
    rows = rows.assign(photos=(rows["size"] * rows.private / 100).round())
    for column in analysis.many_valued:
        own = rows[(rows.column == column) & (rows.photos >= TINY_CLASS)]
        worst = own[own.recall_private < analysis.table.recall_private[name]]
        each = [
            f"{row.recall_private:.0f}% of the {row.photos:,.0f} with “{row.value}”"
            for row in worst.nsmallest(MOST_MISSED, "recall_private").itertuples()
        ]
        if each:
            yield (
                f"{results.title(name)} finds {analysis.table.recall_private[name]:.0f}% of the "
                f"private photos. By “{column}”, it misses most: it finds {', '.join(each)}."
            )
