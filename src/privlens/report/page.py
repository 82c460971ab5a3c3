"""index.html: one self-contained page."""

import io
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from privlens.images.thumbnails import data_url
from privlens.report import table_formats
from privlens.report.analysis import Analysis
from privlens.report.findings import findings
from privlens.report.gallery import gallery
from privlens.report.provenance import provenance
from privlens.report.results import Results

TEMPLATE, STYLE, SCRIPT = "page.html", "page.css", "page.js"


def page(
    results: Results, analysis: Analysis, figures: dict[str, bytes], settings: str, with_photos: str
) -> str:
    """`with_photos` is the address of this page's twin that shows the photos, if it has one."""
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    explainers = analysis.explainers[analysis.explainers.model.isin(analysis.learners)]
    return environment.get_template(TEMPLATE).render(
        style=STYLE,
        script=SCRIPT,
        dataset=results.dataset,
        scored_on=results.scored_on,
        note=results.data.about["note"],
        findings=findings(results, analysis),
        table=table_formats.cells(analysis.table),
        key=table_formats.KEY,
        paper=table_formats.beside_the_paper(analysis.table),
        behaviour=_cells(analysis.behaviour, "Model", ".0f"),
        errors=_cells(analysis.errors, "Model", ".1f"),
        flagged_recall=_cells(
            analysis.flagged_recall.filter(regex="^(?!all_p)"), "Flagged (photos)", ".0f"
        ),
        pointing=_cells(analysis.pointing, "Model", ".0f"),
        explainers=_cells(explainers.set_index("model"), "model", ".2f"),
        figures={name: data_url(Image.open(io.BytesIO(png)), 90) for name, png in figures.items()},
        gallery=gallery(results),
        lost=analysis.lost,
        provenance=provenance(results),
        settings=settings,
        with_photos=with_photos,
    )


def _cells(table: pd.DataFrame, first_heading: str, pattern: str) -> pd.DataFrame:
    shown = table.map(lambda v: v if isinstance(v, str) else table_formats.number(v, pattern))
    return shown.rename_axis(first_heading).reset_index()
