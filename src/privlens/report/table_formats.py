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
    "The comparison with Strategy 2 is paired, with Holm's correction for the number of rows."
)
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
}


def number(value: float, pattern: str = ".2f") -> str:
    return "" if pd.isna(value) else format(value, pattern)


def cells(table: pd.DataFrame) -> pd.DataFrame:
    marks = table.collapsed.map(lambda mark: mark and f" ({mark})")
    shown = pd.DataFrame({"Model": table.index + marks})
    for column, heading in zip(TABLE_1_COLUMNS, HEADINGS, strict=True):
        shown[heading] = table[column].map(number)
    shown["SD"] = table.balanced_accuracy_sd.map(number)
    low, high = (table[f"balanced_accuracy_{end}"].map("{:.1f}".format) for end in ("low", "high"))
    shown["95% interval"] = low + "–" + high
    if "paper_balanced_accuracy" in table:
        shown["Paper's BA"] = table.paper_balanced_accuracy.map(number)
    shown["Against Strategy 2"] = table.against_strategy_2.fillna("")
    return shown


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
    parts = ["# Table 1", caption(results), _markdown_table(cells(table)), KEY]
    if (both := beside_the_paper(table)) is not None:
        parts += ["## Ours / the paper's", _markdown_table(both)]
    parts += ["## Photos lost", _markdown_table(lost) if len(lost) else "None."]
    return "\n\n".join(parts) + "\n"


def _markdown_table(shown: pd.DataFrame) -> str:
    rule = ["---:" if name in (*HEADINGS, "SD", "photos") else "---" for name in shown]
    rows = [list(shown.columns), rule, *shown.astype(str).to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex(results: Results, table: pd.DataFrame) -> str:
    shown, text = cells(table), f"{caption(results)} {KEY}"
    # A mark in place of the words, so that the table fits a page.
    shown["Model"] = table.index + table.collapsed.map(lambda mark: mark and "*")
    marks = table.collapsed[table.collapsed != ""]
    if len(marks):
        groups = marks.index.groupby(marks)
        text += (
            " * " + "; ".join(f"{', '.join(names)}: {mark}" for mark, names in groups.items()) + "."
        )
    header, *body = (
        " & ".join(map(escape_latex, row)) + r" \\" for row in [shown.columns, *shown.to_numpy()]
    )
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{escape_latex(text)}}}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (shown.shape[1] - 2)}l}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    return re.sub(r"[\\~^–&%$#_{}]", lambda found: LATEX.get(found[0], "\\" + found[0]), text)
