"""Puts a report's files in place, once all of them are made.

The files that git and DVC hold show no photo and no file name, unless `share_photos` is set.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from privlens.core.files import file_digest, write_text
from privlens.report.analysis.overview import Analysis, analyse
from privlens.report.analysis.results import Results
from privlens.report.figures.charts import charts
from privlens.report.figures.figure2 import figure_2
from privlens.report.figures.figure3 import figure_3
from privlens.report.figures.style import save_figure, use_style
from privlens.report.page.rendering import Page
from privlens.report.places import (
    CURRENT,
    DETAILS,
    SHOW_PHOTOS,
    WITH_PHOTOS,
    files_in,
    move_files,
    prepare_with_photos,
    remove_with_photos,
    scratch_folder,
)
from privlens.report.tables.files import write_tables


def write_report(results: Results, folder: Path, settings: dict[str, Any]) -> list[Path]:
    """Returns the files that may be versioned. `settings` are listed on the page."""
    with scratch_folder(folder) as scratch:
        analysis = analyse(results)
        write_tables(results, analysis, scratch)
        _write_pictures(results, analysis, scratch, settings)
        remove_with_photos(folder)
        if (scratch / WITH_PHOTOS).exists():
            prepare_with_photos(folder, beside=scratch / "index.html")
            for name in SHOW_PHOTOS:
                (scratch / WITH_PHOTOS / name).chmod(0o600)
        names = move_files(scratch, folder)
    return [folder / name for name in names if not name.startswith(WITH_PHOTOS)]


def _write_pictures(
    results: Results, analysis: Analysis, folder: Path, settings: dict[str, Any]
) -> None:
    wanted, page = results.settings, Page(results, analysis, settings)
    use_style([*results.data.vocabulary.names, *wanted.names.values()])
    page.set_figure("figure3", save_figure(figure_3(results), folder / "figure3"))
    for name, chart in charts(results, analysis):
        page.set_figure(name, save_figure(chart, folder / DETAILS / name))
    files = sorted({*files_in(folder), *SHOW_PHOTOS[1:]})

    def write(shown: Results, inner: Path, names_files: bool, **links: str) -> None:
        page.set_figure("figure2", save_figure(figure_2(shown), inner / "figure2"))
        write_text(inner / "index.html", page.render(shown, files, names_files, **links))

    has_photos = wanted.photos and any(Path(path).is_file() for path in results.data.photos.path)
    if wanted.share_photos or not has_photos:
        return write(results, folder, names_files=wanted.share_photos)
    without = replace(results, settings=wanted.model_copy(update={"photos": False}))
    write(without, folder, names_files=False, twin=f"{WITH_PHOTOS}/index.html")
    mark = f"of-{file_digest(folder / 'index.html')[:16]}"
    write_text(folder / CURRENT, f"#{mark} {{ display: none; }}\n")
    write(results, folder / WITH_PHOTOS, names_files=True, up="../", mark=mark)
