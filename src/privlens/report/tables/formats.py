"""Tables and users' text as CSV, Markdown and LaTeX. The text stays text in each."""

import re
import textwrap
from collections.abc import Collection, Sequence

import pandas as pd

from privlens.core.spreadsheets import as_text

LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def escape_latex(text: str) -> str:
    return re.sub(r"[\\~^–<>|&%$#_{}]", lambda found: LATEX.get(found[0], "\\" + found[0]), text)


def escape_markdown(text: str) -> str:
    """A note may quote a user's column, which must not become a tag or a link."""
    return re.sub(r"([<\[])", r"\\\1", text)


def markdown_table(shown: pd.DataFrame, numbers: Collection[str] = ()) -> str:
    """The columns of `numbers` are aligned to the right."""
    rows = [
        [name.replace("|", "\\|") for name in shown],
        ["---:" if name in numbers else "---" for name in shown],
        *shown.astype(str).to_numpy().tolist(),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex_table(name: str, caption: str, above: list[str], rows: list[Sequence[str]]) -> str:
    """`rows` are escaped already, and start with the header. `above` are lines over that."""
    # The braces keep a name that starts with [ or * from being read as part of the line's end.
    header, *body = ("{}" + " & ".join(row) + r" \\" for row in rows)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{escape_latex(caption)}}}",
        rf"\label{{tab:{name.replace('_', '-')}}}",
        r"\medskip",
        r"\renewcommand{\arraystretch}{1.2}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\toprule", *above, header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def csv(rows: pd.DataFrame) -> str:
    return rows.map(_cell).to_csv(index=False)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4) + 0.0  # which turns -0.0 into 0.0
    return as_text(value) if isinstance(value, str) else value


def for_a_terminal(sentence: str) -> str:
    """A category's name must not steer the terminal."""
    return textwrap.fill("".join(filter(str.isprintable, sentence)), 100, subsequent_indent="  ")
