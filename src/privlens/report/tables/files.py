"""Writes the report's tables."""

import textwrap
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from privlens.core.files import write_json, write_text
from privlens.core.storage import write_table
from privlens.report import findings
from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.removals import Removals
from privlens.report.analysis.results import Results
from privlens.report.analysis.table1 import metrics
from privlens.report.places import DETAILS, SUMMARY
from privlens.report.tables import table1, table2
from privlens.report.tables.formats import csv, for_a_terminal
from privlens.report.tables.tidy import write_tidy_tables
from privlens.scoring.interval import LEVEL


def write_tables(results: Results, analysis: Analysis, folder: Path) -> None:
    table, note = analysis.table, results.data.about["note"]
    write_json(folder / "metrics.json", metrics(table))
    # What DVC shows of an experiment: one number a row, and none from the test photos.
    write_json(
        folder / "validation.json",
        table[["val_balanced_accuracy"]].dropna().round(2).to_dict("index"),
    )
    write_text(folder / "table1.md", table1.markdown(results, table, analysis.lost))
    write_text(folder / "table1.tex", table1.latex(results, table))
    write_text(folder / "table2.tex", table2.latex(results, table))
    write_text(folder / SUMMARY, _summary(results, analysis))
    tables = {
        "table1": table.reset_index(),
        "table2": table2.numbers(table).reset_index(),
        "people": analysis.by_people,
        "explainers": analysis.explainers,
    }
    optional = {
        "subgroups": analysis.subgroups,
        f"{DETAILS}/groups": analysis.groups,
        f"{DETAILS}/roc": analysis.roc,
        f"{DETAILS}/vary": analysis.tried,
        f"{DETAILS}/precision_recall": analysis.precision_recall,
        f"{DETAILS}/calibration": analysis.calibration,
        f"{DETAILS}/deletion": analysis.curves,
        f"{DETAILS}/categories": analysis.ranking.reset_index().assign(model=results.headline),
    }
    if isinstance(analysis.removals, Removals):
        optional["on_pixels"] = pd.DataFrame([asdict(analysis.removals)])
    for name, rows in (tables | {name: t for name, t in optional.items() if len(t)}).items():
        write_text(folder / f"{name}.csv", csv(rows.assign(note=note)))
    if len(analysis.losses):
        write_table(folder / DETAILS / "losses.parquet", analysis.losses, note=note)
    if analysis.annotators:
        write_json(folder / "annotators.json", analysis.annotators.as_json())
    write_tidy_tables(results, folder)


def _summary(results: Results, analysis: Analysis) -> str:
    table = analysis.table.sort_values("balanced_accuracy", ascending=False, kind="stable")
    is_apart = ~table.index.isin(results.comparable)  # scored on other photos, so not ranked
    table = pd.concat([table[~is_apart], table[is_apart]])
    cells = table1.cells(results, table)
    shown = cells[["BA", LEVEL, *cells.filter(like="Against")]].set_axis(cells.Model)
    rows = shown.rename_axis(None).rename(columns={"BA": "Balanced accuracy"}).to_string()
    sentences = [*findings.findings(results, analysis), *findings.cautions(results, analysis)]
    if note := results.data.about["note"]:
        sentences.insert(0, note)
    paragraphs = map(for_a_terminal, sentences)
    heading = textwrap.fill(f"{results.dataset}: {results.scored_on}.", 100)
    return "\n".join([heading, "", rows, "", *paragraphs, ""])
