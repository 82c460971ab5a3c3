"""Puts a report's files in place, once all of them are made.

The files that git and DVC hold show no photo, unless `share_photos` is set.
"""

import shutil
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from privlens.core.files import write_json, write_text
from privlens.core.spreadsheets import as_text
from privlens.core.storage import write_table
from privlens.report import findings, table_formats
from privlens.report.analysis import Analysis, analyse
from privlens.report.charts import charts
from privlens.report.figure2 import figure_2
from privlens.report.figure3 import figure_3
from privlens.report.page import Page
from privlens.report.places import DETAILS, SUMMARY, WITH_PHOTOS
from privlens.report.results import Results
from privlens.report.style import save_figure, use_style
from privlens.report.table1 import metrics
from privlens.report.tidy import write_tidy_tables

SHOW_PHOTOS = ("index.html", "figure2.png", "figure2.pdf")


def write_report(results: Results, folder: Path, settings: dict[str, Any]) -> list[Path]:
    """Returns the files that may be versioned. `settings` are listed on the page."""
    scratch = folder / ".report.partial"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        write_text(scratch / ".gitignore", "*\n")
        analysis = analyse(results)
        _write_tables(results, analysis, scratch)
        _write_pictures(results, analysis, scratch, settings)
        for name in SHOW_PHOTOS:
            (folder / WITH_PHOTOS / name).unlink(missing_ok=True)
        if (scratch / WITH_PHOTOS).exists():
            write_text(folder / WITH_PHOTOS / ".gitignore", "# These show photos.\n*\n")
        (folder / DETAILS).mkdir(exist_ok=True)
        names = _files_in(scratch)
        for name in names:
            (scratch / name).replace(folder / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return [folder / name for name in names if not name.startswith(WITH_PHOTOS)]


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*"))


def _write_tables(results: Results, analysis: Analysis, folder: Path) -> None:
    table, note = analysis.table, results.data.about["note"]
    write_json(folder / "metrics.json", metrics(table))
    # What DVC shows of an experiment: one number a row, and none from the test photos.
    write_json(
        folder / "validation.json", table[["val_balanced_accuracy"]].round(2).to_dict("index")
    )
    write_text(folder / "table1.md", table_formats.markdown(results, table, analysis.lost))
    write_text(folder / "table1.tex", table_formats.latex(results, table))
    write_text(folder / SUMMARY, _summary(results, analysis))
    tables = {
        "table1": table.reset_index(),
        "people": analysis.by_people,
        "explainers": analysis.explainers,
    }
    optional = {
        "subgroups": analysis.subgroups,
        f"{DETAILS}/vary": analysis.tried,
        f"{DETAILS}/precision_recall": analysis.precision_recall,
        f"{DETAILS}/calibration": analysis.calibration,
        f"{DETAILS}/deletion": analysis.curves,
        f"{DETAILS}/categories": analysis.ranking.reset_index(),
    }
    for name, rows in (tables | {name: t for name, t in optional.items() if len(t)}).items():
        rows = (
            rows.round(4).assign(note=note).map(lambda v: as_text(v) if isinstance(v, str) else v)
        )
        write_text(folder / f"{name}.csv", rows.to_csv(index=False))
    if len(analysis.losses):
        write_table(folder / DETAILS / "losses.parquet", analysis.losses, note=note)
    if analysis.annotators:
        write_json(folder / "annotators.json", analysis.annotators.as_json())
    write_tidy_tables(results, folder)


def _summary(results: Results, analysis: Analysis) -> str:
    table = analysis.table.sort_values("balanced_accuracy", ascending=False, kind="stable")
    cells = table_formats.cells(results, table)
    shown = cells[["BA", "95% interval", *cells.filter(like="Against")]].set_axis(cells.Model)
    rows = shown.rename_axis(None).rename(columns={"BA": "Balanced accuracy"}).to_string()
    sentences = [*findings.findings(results, analysis), *findings.cautions(results)]
    # A category's name must not steer the terminal.
    printable = ("".join(filter(str.isprintable, sentence)) for sentence in sentences)
    paragraphs = (textwrap.fill(sentence, 100, subsequent_indent="  ") for sentence in printable)
    return "\n".join(
        [textwrap.fill(table_formats.caption(results), 100), "", rows, "", *paragraphs, ""]
    )


def _write_pictures(
    results: Results, analysis: Analysis, folder: Path, settings: dict[str, Any]
) -> None:
    wanted, page = results.settings, Page(results, analysis, settings)
    use_style([*results.data.vocabulary.names, *wanted.names.values()])
    page.set_figure("figure3", save_figure(figure_3(results), folder / "figure3"))
    for name, chart in charts(results, analysis):
        page.set_figure(name, save_figure(chart, folder / DETAILS / name))
    files = sorted({*_files_in(folder), *SHOW_PHOTOS[1:]})

    def write(shown: Results, inner: Path, **links: str) -> None:
        page.set_figure("figure2", save_figure(figure_2(shown), inner / "figure2"))
        write_text(inner / "index.html", page.render(shown, files, **links))

    has_photos = wanted.photos and any(Path(path).is_file() for path in results.data.photos.path)
    if wanted.share_photos or not has_photos:
        return write(results, folder)
    without = replace(results, settings=wanted.model_copy(update={"photos": False}))
    write(without, folder, twin=f"{WITH_PHOTOS}/index.html")
    write(results, folder / WITH_PHOTOS, up="../")
