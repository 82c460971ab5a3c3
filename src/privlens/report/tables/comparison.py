"""A comparison's table of models by dataset."""

from pathlib import Path

import pandas as pd

from privlens.core.files import write_text
from privlens.report import comparison_findings as sentences
from privlens.report.analysis.comparison import Study
from privlens.report.claims import RANGES
from privlens.report.places import SUMMARY
from privlens.report.tables import formats
from privlens.scoring.interval import LEVEL, Interval

KEY = (
    "Balanced accuracy (BA) in percent, and its difference from {reference} in points, each with "
    f"its {LEVEL}. * marks a difference that chance does not explain, even when so many rows are "
    "tested (Holm's correction). A paired difference is on the test photos that both datasets have."
)
PAIRING = {True: "paired", False: "unpaired"}


def cells(study: Study) -> pd.DataFrame:
    """A row per model. A cell is empty where the dataset has no such row."""
    shown = pd.DataFrame({"Model": map(study.title, study.models)}, study.models)
    for dataset, rows in study.scores.groupby("dataset", sort=False):
        by_model = {row.model: row for _, row in rows.iterrows()}
        shown[f"{dataset} BA"] = pd.Series(
            {name: Interval.of(row, "balanced_accuracy").short() for name, row in by_model.items()}
        )
        if len(compared := rows.dropna(subset="difference")):
            is_paired = bool(compared.paired.any())
            shown[f"{dataset} difference, {PAIRING[is_paired]}"] = pd.Series(
                {name: _difference(by_model[name], is_paired) for name in compared.model}
            )
    return shown.fillna("")


def _difference(row: pd.Series, is_paired: bool) -> str:
    value, _, ends = Interval.of(row, "difference").as_a_change(is_short=True).partition(" ")
    mark = "" if row.against_reference == "not distinguishable" else "*"
    return f"{value}{mark} {ends}{'' if row.paired == is_paired else ', unpaired'}"


def survival_cells(study: Study) -> pd.DataFrame:
    """A row per model that has paired photos, and whose verdicts or reasons vary at all."""
    reference = study.results[study.reference]
    paired = study.scores.dropna(subset="flipped")
    paired = (
        paired[[not reference.is_constant(name) for name in paired.model]]
        if len(paired)
        else paired
    )
    shown = pd.DataFrame({"Model": {name: study.title(name) for name in paired.model}})
    for dataset, rows in paired.groupby("dataset", sort=False):
        for column, heading in (("flipped", "flipped"), ("same_reason", "same reason")):
            known = rows.dropna(subset=column).iterrows()
            cells = {row.model: Interval.of(row, column).short(0) for _, row in known}
            shown[f"{dataset} {heading}"] = pd.Series(cells, dtype="str")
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
    said += [*sentences.differences(study), *sentences.survivals(study)]
    said += [*sentences.cautions(study), *sentences.notes(study), RANGES]
    heading = f"{study.name}: balanced accuracy."
    return "\n".join([heading, "", table, "", *map(formats.for_a_terminal, said), ""])
