"""Puts a comparison's files in place, once all of them are made. None shows a photo."""

from pathlib import Path

from privlens.core.files import write_text
from privlens.report.analysis.comparison import Study
from privlens.report.figures.goes_by import goes_by
from privlens.report.figures.strength import strength
from privlens.report.figures.style import save_figure, use_style
from privlens.report.page.comparison import render
from privlens.report.places import DETAILS, files_in, move_files, scratch_folder
from privlens.report.tables.comparison import write_tables


def write_comparison(study: Study, folder: Path) -> list[Path]:
    with scratch_folder(folder) as scratch:
        write_tables(study, scratch)
        use_style([*study.goes_by.category, *map(study.title, study.models)])
        figures = {"goes_by": save_figure(goes_by(study), scratch / "goes_by")}
        if study.series:
            figures["strength"] = save_figure(strength(study), scratch / DETAILS / "strength")
        write_text(scratch / "index.html", render(study, figures, files_in(scratch)))
        return [folder / name for name in move_files(scratch, folder)]
