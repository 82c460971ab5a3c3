"""A comparison's table of models by dataset."""

from pathlib import Path

import pandas as pd

from privlens.core.files import write_text
from privlens.report import comparison_findings as sentences
from privlens.report.analysis.comparison import Study
from privlens.report.places import SUMMARY
from privlens.report.tables import formats

KEY = (
    "Balanced accuracy (BA) in percent, and its difference from {reference} in points, each with "
    "its 95% interval. * marks a difference that is significant after Holm's correction for the "
    "number of rows. A paired difference is on the test photos that both datasets have."
)
PAIRING = {True: "paired", False: "unpaired"}


def cells(study: Study) -> pd.DataFrame:
    """A row per model. A cell is empty where the dataset has no such row."""
    shown = pd.DataFrame({"Model": map(study.title, study.models)}, study.models)
    for dataset, rows in study.scores.groupby("dataset", sort=False):
        shown[f"{dataset} BA"] = pd.Series(
            {
                row.model: f"{row.balanced_accuracy:.1f} ({row.balanced_accuracy_low:.1f}–"
                f"{row.balanced_accuracy_high:.1f})"
                for row in rows.itertuples()
            }
        )
        if len(rows := rows.dropna(subset="difference")):
            is_paired = bool(rows.paired.any())
            shown[f"{dataset} difference, {PAIRING[is_paired]}"] = pd.Series(
                {
                    row.model: f"{row.difference:+z.1f}"
                    + ("" if row.against_reference == "not distinguishable" else "*")
                    + f" ({row.difference_low:+z.1f} to {row.difference_high:+z.1f})"
                    + ("" if row.paired == is_paired else ", unpaired")
                    for row in rows.itertuples()
                }
            )
    return shown.fillna("")


def caption(study: Study) -> str:
    sizes = (f"{dataset}: {results.scored_on}." for dataset, results in study.results.items())
    return " ".join([KEY.format(reference=study.reference), *sizes, *sentences.notes(study)])


def write_tables(study: Study, folder: Path) -> None:
    notes = {dataset: results.data.about["note"] for dataset, results in study.results.items()}
    for name, rows in (("comparison", study.scores), ("goes_by", study.goes_by)):
        write_text(folder / f"{name}.csv", formats.csv(rows.assign(note=rows.dataset.map(notes))))
    write_text(folder / "comparison.md", _markdown(study))
    write_text(folder / "comparison.tex", _latex(study))
    write_text(folder / SUMMARY, _summary(study))


def _markdown(study: Study) -> str:
    shown = cells(study).map(lambda cell: formats.escape_markdown(cell).replace("|", "\\|"))
    table = formats.markdown_table(shown.replace(r"\*", r"\\*", regex=True))
    return f"# {study.name}\n\n{table}\n\n{formats.escape_markdown(caption(study))}\n"


def _latex(study: Study) -> str:
    shown = cells(study)
    datasets, headings = zip(*(name.partition(" ")[::2] for name in shown.columns[1:]), strict=True)
    groups = (
        rf"\multicolumn{{{datasets.count(name)}}}{{c}}{{{formats.escape_latex(name)}}}"
        for name in dict.fromkeys(datasets)
    )
    rows = [["Model", *headings], *shown.map(formats.escape_latex).to_numpy()]
    above = [" & ".join(["", *groups]) + r" \\"]
    return formats.latex_table(study.name, caption(study), above, rows)


def _summary(study: Study) -> str:
    scores = study.scores.pivot(index="model", columns="dataset", values="balanced_accuracy")
    scores = scores.reindex(index=study.models, columns=study.results).rename_axis(None, axis=1)
    table = scores.rename_axis(None).to_string(float_format="{:.1f}".format, na_rep="")
    said = [
        f"{'Everywhere' if holds else 'Not everywhere'}: {sentence}"
        for holds, sentence in sentences.findings(study)
    ]
    said += [*sentences.differences(study), *sentences.cautions(study), *sentences.notes(study)]
    heading = f"{study.name}: balanced accuracy."
    return "\n".join([heading, "", table, "", *map(formats.for_a_terminal, said), ""])
