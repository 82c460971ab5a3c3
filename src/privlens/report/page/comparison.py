"""A comparison's index.html: one self-contained page."""

from privlens.report import comparison_findings as sentences
from privlens.report import words
from privlens.report.analysis.comparison import Study
from privlens.report.claims import RANGES
from privlens.report.page.templates import embedded, new_environment
from privlens.report.tables.comparison import KEY, cells, survival_cells

TEMPLATE = "comparison.html"


def render(study: Study, figures: dict[str, bytes], files: list[str]) -> str:
    return (
        new_environment()
        .get_template(TEMPLATE)
        .render(
            study=study,
            notes=list(sentences.notes(study)),
            findings=sentences.findings(study),
            differences=list(sentences.differences(study)),
            survivals=list(sentences.survivals(study)),
            survival=survival_cells(study),
            how={name: sentences.how_it_differs(study, name) for name in study.results},
            ranges=RANGES,
            terms={name: words.TERMS[name] for name in words.TERMS_OF_A_COMPARISON},
            descriptions={
                name: words.describe(own.models[name])
                for own in study.results.values()
                for name in own.runs
            },
            cautions=list(sentences.cautions(study)),
            table=cells(study),
            key=KEY.format(reference=study.reference),
            figures={name: embedded(png) for name, png in figures.items()},
            files=files,
            up="",
        )
    )
