"""Table 1 as text: one set of cells, written as Markdown, as LaTeX and into the page."""

import re

import pandas as pd

from privlens.report.results import Results
from privlens.scoring.metrics import TABLE_1_COLUMNS
from privlens.scoring.uncertainty import tiny_class

HEADINGS = ("Public P", "Public R", "Private P", "Private R", "Overall P", "BA")
KEY = (
    "Percentages. P: precision; R: recall; BA: balanced accuracy. Networks show the mean over "
    "seeds, and SD is BA's spread over them. The 95% interval of BA is a bootstrap over photos "
    "and seeds. "
    "The comparison with the baseline is paired, with Holm's correction for the number of rows."
)
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def number(value: float, pattern: str = ".2f") -> str:
    return "" if pd.isna(value) else format(value, pattern)


def cells(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    marks = table.collapsed.map(lambda mark: mark and f" ({mark})")
    shown = pd.DataFrame({"Model": table.index + marks})
    for column, heading in zip(TABLE_1_COLUMNS, HEADINGS, strict=True):
        shown[heading] = table[column].map(number)
    shown["SD"] = table.balanced_accuracy_sd.map(number)
    low, high = (table[f"balanced_accuracy_{end}"].map("{:.1f}".format) for end in ("low", "high"))
    shown["95% interval"] = low + "–" + high
    if "paper_balanced_accuracy" in table:
        shown["Paper's BA"] = table.paper_balanced_accuracy.map(number)
    shown["Validation BA"] = table.val_balanced_accuracy.map(number)
    if results.baseline is not None:
        shown[f"Against {results.title(results.settings.baseline)}"] = (
            table.against_baseline.fillna("")
        )
    return shown


def is_best(table: pd.DataFrame) -> pd.Series:
    return table.balanced_accuracy.round(2) == table.balanced_accuracy.round(2).max()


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


def caption(results: Results) -> str:
    remarks = tiny_class(results.labels[results.test]), results.data.about["note"]
    return " ".join([f"{results.dataset}: {results.scored_on}.", *filter(None, remarks)])


def markdown(results: Results, table: pd.DataFrame, lost: pd.DataFrame) -> str:
    parts = ["# Table 1", caption(results), _markdown_table(cells(results, table)), KEY]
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
    rule = [
        "---:" if name in (*HEADINGS, "SD", "Validation BA", "photos") else "---" for name in shown
    ]
    rows = [
        [name.replace("|", "\\|") for name in shown],
        rule,
        *shown.astype(str).to_numpy().tolist(),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex(results: Results, table: pd.DataFrame) -> str:
    shown, text = cells(results, table), f"{caption(results)} {KEY}"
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
    best = is_best(table)
    shown.loc[best, "BA"] = r"\textbf{" + shown.BA[best] + "}"
    # The braces keep a name that starts with [ or * from being read as part of the line's end.
    header, *body = ("{}" + " & ".join(row) + r" \\" for row in [shown.columns, *shown.to_numpy()])
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{escape_latex(text)}}}",
        rf"\label{{tab:{results.dataset.replace('_', '-')}}}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (shown.shape[1] - 2)}l}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    return re.sub(r"[\\~^–<>|&%$#_{}]", lambda found: LATEX.get(found[0], "\\" + found[0]), text)
