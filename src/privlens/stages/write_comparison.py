"""Writes reports/<comparison>/: do the datasets' findings agree?"""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.settings.loading import Settings
from privlens.stages import report_inputs
from privlens.stages.job import Job, no_effect

FOLDER = "reports/{comparison}"
OUTPUTS = (
    "index.html",
    *("comparison.csv", "comparison.md", "comparison.tex"),
    *("goes_by.csv", "goes_by.png", "goes_by.pdf"),
)
LOG = "compare"
KEEPS_PREVIOUS = True
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    # A dataset's own page changes with each of its settings and results.
    pages: list[Path]
    results: list[object]
    name: str
    origins: dict[str, str]
    datasets: dict[str, report_inputs.Reads] = no_effect()


def reads(settings: Settings) -> Reads:
    assert settings.comparison
    datasets = {name: report_inputs.reads(settings.for_dataset(name)) for name in settings.selected}
    return Reads(
        pages=[Path("reports", name, "index.html") for name in datasets],
        results=[[own.features, own.runs] for own in datasets.values()],
        name=settings.comparison,
        origins={name: settings.origin(name) for name in datasets},
        datasets=datasets,
    )


def run(job: Job[Reads]) -> None:
    from privlens.report.analysis.comparison import compare
    from privlens.report.comparison_writing import write_comparison

    given = job.reads
    results = {name: report_inputs.read_results(own) for name, own in given.datasets.items()}
    study = compare(given.name, results, given.origins)
    job.extra_outputs.extend(write_comparison(study, job.folder))
    log.warning("The comparison is ready: %s", job.folder / "index.html")
