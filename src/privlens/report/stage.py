"""Writes reports/<dataset>/."""

import logging

from privlens.files import write_json, write_text
from privlens.pipeline.job import Job
from privlens.report import charts, table_formats
from privlens.report.analysis import analyse
from privlens.report.figure2 import figure_2
from privlens.report.figure3 import figure_3
from privlens.report.page import page
from privlens.report.results import Results
from privlens.report.style import png, save_figure, use_style
from privlens.report.table1 import metrics
from privlens.report.tidy import write_tidy_tables

log = logging.getLogger(__name__)


def write_report(job: Job) -> None:
    results = Results.read(job)
    analysis, folder, note = analyse(results), job.folder, results.data.about["note"]
    table = analysis.table

    write_json(folder / "metrics.json", metrics(table))
    write_text(folder / "table1.md", table_formats.markdown(results, table, analysis.lost))
    write_text(folder / "table1.tex", table_formats.latex(results, table))
    tables = {
        "table1": table.reset_index(),
        "people": analysis.by_people,
        "explainers": analysis.explainers,
    }
    for name, rows in tables.items():
        write_text(folder / f"{name}.csv", rows.round(4).assign(note=note).to_csv(index=False))
    write_tidy_tables(results, folder)

    use_style()
    figures = {
        "figure2": save_figure(figure_2(results), folder / "figure2"),
        "figure3": save_figure(figure_3(results), folder / "figure3"),
    }
    if len(analysis.by_people):
        figures["people"] = png(
            charts.people_chart(analysis.by_people, analysis.learners, note), 130
        )
    if len(analysis.curves):
        figures["curves"] = png(charts.curves_chart(analysis.curves, note), 130)
    write_text(folder / "index.html", page(results, analysis, figures))
    log.warning("The report is ready: %s", folder / "index.html")
