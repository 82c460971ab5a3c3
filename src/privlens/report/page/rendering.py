"""index.html: one self-contained page."""

from typing import Any

import pandas as pd

from privlens.report import findings, words
from privlens.report.analysis.annotators import ASSUMPTION
from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.results import Results
from privlens.report.page.gallery import (
    gallery,
    gallery_pictures,
    sample_in_words,
    without_file_names,
)
from privlens.report.page.provenance import provenance, settings_used
from privlens.report.page.templates import embedded, new_environment
from privlens.report.tables import table1, table2
from privlens.scoring.interval import LEVEL, Interval

TEMPLATE, SCRIPTS = "page.html", ("page_cards.js", "page.js")
MOST_OBJECTS = 10


class Page:
    """Holds what the page with photos and the page without them have in common."""

    def __init__(self, results: Results, analysis: Analysis, settings: dict[str, Any]) -> None:
        environment = new_environment()
        environment.globals |= {
            "title": results.title,
            "number": table1.number,
            "Interval": Interval,
        }
        self._template = environment.get_template(TEMPLATE)
        self._figures: dict[str, dict[str, Any]] = {}
        self._gallery = gallery(results)
        self._content = {
            "scripts": SCRIPTS,
            "results": results,
            "analysis": analysis,
            "findings": findings.findings(results, analysis),
            "further_findings": findings.further_findings(results, analysis),
            "on_pixels": list(findings.on_pixels(results, analysis)),
            "cautions": list(findings.cautions(results, analysis)),
            "sample": sample_in_words(results),
            "scale": _scale(analysis),
            "objects": analysis.ranking.head(MOST_OBJECTS),
            "assumption": ASSUMPTION,
            "terms": words.TERMS,
            "descriptions": {name: words.describe(results.models[name]) for name in results.runs},
            "provenance": provenance(results),
            "settings": settings_used(results, settings),
            **_tables(results, analysis),
        }

    def set_figure(self, name: str, png: bytes) -> None:
        self._figures[name] = embedded(png)

    def render(
        self,
        results: Results,
        files: list[str],
        names_files: bool,
        up: str = "",
        twin: str = "",
        mark: str = "",
    ) -> str:
        """`results` says whether photos are shown. `up` leads to the folder of the `files`, and
        `twin` to this page with photos, if there is one. That page has the `mark` of its report."""
        pictures = gallery_pictures(results)
        cards = self._gallery if names_files else without_file_names(self._gallery)
        return self._template.render(
            self._content,
            gallery=cards,
            figures=self._figures,
            pictures=pictures,
            files=files,
            up=up,
            twin=twin,
            mark=mark,
        )


def _scale(analysis: Analysis) -> dict[str, Any]:
    """The ends and the marks of the axis on which the models are drawn."""
    table, ceiling = analysis.table, analysis.annotators and analysis.annotators.ceiling
    low = 10 * int(min(table.balanced_accuracy_low.min(), 50) // 10)
    high = max(table.balanced_accuracy_high.max(), ceiling.high if ceiling else 0, low + 10)
    high = -10 * int(-high // 10)
    return {"low": low, "high": high, "baseline": analysis.baseline_score, "ceiling": ceiling}


def _tables(results: Results, analysis: Analysis) -> dict[str, Any]:
    def cells(table: pd.DataFrame, first_heading: str, pattern: str) -> pd.DataFrame:
        shown = table.map(lambda v: v if isinstance(v, str) else table1.number(v, pattern))
        shown = shown.rename(index=results.title) if first_heading == "Model" else shown
        return shown.rename_axis(first_heading).reset_index()

    explainers = analysis.explainers[analysis.explainers.model.isin(analysis.learners)]
    flagged = analysis.flagged_recall.filter(regex="^(?!all_p)").rename(columns=results.title)
    table = table1.cells(results, analysis.table).set_axis(analysis.table.index)
    # What matters most comes first, where a phone shows it.
    first = ["Model", "BA", LEVEL, *table.filter(like="Against"), "SD", *table1.VALIDATION]
    return {
        "table": table[[*first, *table.columns.drop(first)]],
        "is_highest": table1.is_highest(results, analysis.table),
        "key": table1.key(results),
        "measures": table2.cells(results, analysis.table),
        "measures_key": table2.KEY,
        "groups": table2.group_cells(results, analysis.groups),
        "paper": table1.beside_the_paper(analysis.table),
        "behaviour": cells(analysis.behaviour, "Model", ".0f"),
        "errors": cells(analysis.errors, "Model", ".1f"),
        "flagged_recall": cells(flagged, "Flagged (photos)", ".0f"),
        "pointing": cells(analysis.pointing, "Model", ".0f"),
        "explainers": cells(explainers.set_index("model"), "Model", ".2f"),
    }
