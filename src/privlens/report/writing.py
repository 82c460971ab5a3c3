"""Puts a report's files in place, once all of them are made.

The files that git and DVC hold show no photo, unless `share_photos` is set. The page and Figure 2
with photos go to a folder of their own, which git ignores and DVC does not know.
"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from privlens.core.files import write_json, write_text
from privlens.report import charts, table_formats
from privlens.report.analysis import Analysis, analyse
from privlens.report.figure2 import figure_2
from privlens.report.figure3 import figure_3
from privlens.report.page import page
from privlens.report.provenance import settings_used
from privlens.report.results import Results
from privlens.report.style import png, save_figure, use_style
from privlens.report.table1 import metrics
from privlens.report.tidy import write_tidy_tables

WITH_PHOTOS = "with-photos"
SHOW_PHOTOS = ("index.html", "figure2.png", "figure2.pdf")


def write_report(results: Results, folder: Path, settings: dict[str, Any]) -> Path:
    """Returns the page to open. `settings` are listed on it."""
    scratch = folder / ".report.partial"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        write_text(scratch / ".gitignore", "*\n")
        analysis = analyse(results)
        _write_tables(results, analysis, scratch)
        main_page = _write_pictures(results, analysis, scratch, settings_used(results, settings))
        for name in SHOW_PHOTOS:
            (folder / WITH_PHOTOS / name).unlink(missing_ok=True)
        if main_page.parent.name == WITH_PHOTOS:
            write_text(folder / WITH_PHOTOS / ".gitignore", "# These show photos.\n*\n")
        for file in [path for path in scratch.rglob("[!.]*") if path.is_file()]:
            file.replace(folder / file.relative_to(scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return folder / main_page


def _write_tables(results: Results, analysis: Analysis, folder: Path) -> None:
    table, note = analysis.table, results.data.about["note"]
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


def _write_pictures(results: Results, analysis: Analysis, folder: Path, settings: str) -> Path:
    note, wanted = results.data.about["note"], results.settings
    use_style([*results.data.vocabulary.names, note])
    figures = {"figure3": save_figure(figure_3(results), folder / "figure3")}
    if len(analysis.by_people):
        chart = charts.people_chart(analysis.by_people, analysis.learners, note)
        figures["people"] = png(chart, 130)
    if len(analysis.curves):
        figures["curves"] = png(charts.curves_chart(analysis.curves, note), 130)

    def write(shown: Results, inner: Path, twin: str = "") -> Path:
        figures["figure2"] = save_figure(figure_2(shown), folder / inner / "figure2")
        write_text(folder / inner / "index.html", page(shown, analysis, figures, settings, twin))
        return inner / "index.html"

    has_photos = wanted.photos and any(Path(path).is_file() for path in results.data.photos.path)
    if wanted.share_photos or not has_photos:
        return write(results, Path())
    without = replace(results, settings=wanted.model_copy(update={"photos": False}))
    write(without, Path(), f"{WITH_PHOTOS}/index.html")
    return write(results, Path(WITH_PHOTOS))
