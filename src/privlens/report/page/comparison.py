"""A comparison's index.html: one self-contained page."""

from privlens.report import comparison_findings as sentences
from privlens.report.analysis.comparison import Study
from privlens.report.page.templates import embedded, new_environment
from privlens.report.tables.comparison import KEY, cells

TEMPLATE = "comparison.html"


def render(study: Study, figure: bytes, files: list[str]) -> str:
    return (
        new_environment()
        .get_template(TEMPLATE)
        .render(
            study=study,
            notes=list(sentences.notes(study)),
            findings=sentences.findings(study),
            differences=list(sentences.differences(study)),
            cautions=list(sentences.cautions(study)),
            table=cells(study),
            key=KEY.format(reference=study.reference),
            figures={"goes_by": embedded(figure)},
            files=files,
            up="",
        )
    )
