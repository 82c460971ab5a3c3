"""Table 1 as text: one set of cells, written as Markdown, as LaTeX and into the page."""

import pandas as pd

from privlens.report.analysis.results import Results
from privlens.report.findings import few_photos, losses_in_words
from privlens.report.tables.formats import (
    escape_latex,
    escape_markdown,
    latex_table,
    markdown_table,
)
from privlens.scoring.interval import LEVEL, Interval
from privlens.scoring.metrics import TABLE_1_COLUMNS

HEADINGS = ("Public P", "Public R", "Private P", "Private R", "Overall P", "BA")
VALIDATION = ["Validation BA", "Validation interval"]


def key(results: Results) -> str:
    """It claims only what this dataset's rows have."""
    seeds = "Networks show the mean over seeds, and SD is BA's spread over them. "
    folds = "Under cross-validation it is 1.3 times as wide for a model that learns. "
    return (
        "Percentages. P: precision; R: recall; BA: balanced accuracy. "
        f"{seeds if results.has_seeds else ''}The {LEVEL} of BA allows for other photos"
        f"{' and seeds' if results.has_seeds else ''}: a bootstrap of whole groups, and of photos "
        "with their copies, with Jeffreys' prior for a class of under 50. "
        f"{folds if results.data.about['folds'] else ''}The comparison with the baseline is on the "
        "same photos, and allows for the number of rows that are tested (Holm's correction)."
    )


def number(value: float, pattern: str = ".2f") -> str:
    """Empty for NaN. What rounds to zero has no minus sign."""
    return "" if pd.isna(value) else format(value, pattern.replace(".", "z."))


def cells(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    marks = table.collapsed.map(lambda mark: mark and f" ({mark})")
    shown = pd.DataFrame({"Model": table.index + marks})
    for column, heading in zip(TABLE_1_COLUMNS, HEADINGS, strict=True):
        shown[heading] = table[column].map(number)
    shown["SD"] = table.balanced_accuracy_sd.map(number)
    shown[LEVEL] = _intervals(table, "balanced_accuracy")
    if "paper_balanced_accuracy" in table:
        shown["Paper's BA"] = table.paper_balanced_accuracy.map(number)
    shown["Validation BA"] = table.val_balanced_accuracy.map(number)
    shown["Validation interval"] = _intervals(table, "val_balanced_accuracy")
    if results.baseline is not None:
        shown[f"Against {results.title(results.settings.baseline)}"] = (
            table.against_baseline.astype("str").fillna("")
        )
    return shown


def _intervals(table: pd.DataFrame, score: str) -> list[str]:
    intervals = (Interval.of(row, score) for _, row in table.iterrows())
    return ["" if pd.isna(each.low) else each.ends() for each in intervals]


def is_highest(results: Results, table: pd.DataFrame) -> pd.Series:
    scores = table.balanced_accuracy.round(2).where(table.index.isin(results.comparable))
    return scores == scores.max()


def beside_the_paper(table: pd.DataFrame) -> pd.DataFrame | None:
    if "paper_balanced_accuracy" not in table:
        return None
    table = table.dropna(subset="paper_balanced_accuracy")
    shown = pd.DataFrame({"Model": table.index}, index=table.index)
    for column, heading in zip(TABLE_1_COLUMNS, HEADINGS, strict=True):
        shown[heading] = [
            f"{a:.2f} / {b:.2f}"
            for a, b in zip(table[column], table[f"paper_{column}"], strict=True)
        ]
    return shown


def caption(results: Results, table: pd.DataFrame) -> str:
    remarks = [few_photos(results), losses_in_words(results)]
    remarks += [
        f"{results.title(str(name))}: {text}." for name, text in table.remark.items() if text
    ]
    remarks.append(results.data.about["note"])
    return " ".join([f"{results.dataset}: {results.scored_on}.", *filter(None, remarks)])


def markdown(results: Results, table: pd.DataFrame, lost: pd.DataFrame) -> str:
    parts = [
        "# Table 1",
        escape_markdown(caption(results, table)),
        _markdown_table(cells(results, table)),
        key(results),
    ]
    if (both := beside_the_paper(table)) is not None:
        parts += ["## Ours / the paper's", _markdown_table(both)]
    if results.skipped:
        parts += [
            "## Rows skipped",
            "\n".join(f"- {row}: {why}" for row, why in results.skipped.items()),
        ]
    parts += ["## Photos lost", _markdown_table(lost) if len(lost) else "None."]
    return "\n\n".join(parts) + "\n"


def _markdown_table(shown: pd.DataFrame) -> str:
    return markdown_table(shown, numbers=(*HEADINGS, "SD", "Validation BA", "photos"))


def latex(results: Results, table: pd.DataFrame) -> str:
    """Of the test photos alone, with the headings in two rows as in the paper."""
    shown, text = (
        cells(results, table).drop(columns=VALIDATION),
        f"{caption(results, table)} {key(results)}",
    )
    # A mark in place of the words, so that the table fits a page.
    shown["Model"] = table.index.map(results.title) + table.collapsed.map(lambda mark: mark and "*")
    marks = table.collapsed[table.collapsed != ""]
    if len(marks):
        groups = marks.index.groupby(marks)
        text += (
            " * "
            + "; ".join(
                f"{', '.join(map(results.title, names))}: {mark}" for mark, names in groups.items()
            )
            + "."
        )
    shown = shown.map(escape_latex).rename(columns=escape_latex)
    first = is_highest(results, table)
    shown.loc[first, "BA"] = r"\textbf{" + shown.BA[first] + "}"
    shown.columns = [name.split()[-1] if name in HEADINGS else name for name in shown.columns]
    classes = (rf"\multicolumn{{2}}{{c}}{{{name}}}" for name in ("Public", "Private", "Overall"))
    above = [
        " & ".join(["", *classes]) + r" \\",
        r"\cmidrule(lr){2-3} \cmidrule(lr){4-5} \cmidrule(lr){6-7}",
    ]
    return latex_table(results.dataset, text, above, [shown.columns, *shown.to_numpy()])
