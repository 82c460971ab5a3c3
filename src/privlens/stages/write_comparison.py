"""Writes reports/<comparison>/: do the datasets' findings agree?"""

import logging
from dataclasses import dataclass
from typing import Any

from privlens.settings.study import Settings
from privlens.stages import report_inputs
from privlens.stages.job import Job, Stage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    name: str
    origins: dict[str, str]
    datasets: dict[str, report_inputs.Reads]

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {name: own.shown_settings[f"datasets.{name}"] for name, own in self.datasets.items()}


def reads(settings: Settings) -> Reads:
    assert settings.comparison
    datasets = {name: report_inputs.reads(settings.for_dataset(name)) for name in settings.selected}
    return Reads(settings.comparison, {name: settings.origin(name) for name in datasets}, datasets)


def run(job: Job[Reads]) -> None:
    from privlens.report.analysis.comparison import compare
    from privlens.report.comparison_writing import write_comparison

    given = job.reads
    results = {
        name: report_inputs.read_results(own, job.inputs) for name, own in given.datasets.items()
    }
    study = compare(given.name, results, given.origins, given.entries)
    job.extra_outputs.extend(write_comparison(study, job.folder))
    log.warning("The comparison is ready: %s", job.folder / "index.html")


STAGE = Stage(reads, run)
