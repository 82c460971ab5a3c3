"""Writes reports/<dataset>/, whole or not at all."""

import logging

from privlens.report.places import best_page
from privlens.stages import report_inputs
from privlens.stages.job import Job, Stage
from privlens.stages.report_inputs import Reads, read_results

log = logging.getLogger(__name__)


def run(job: Job[Reads]) -> None:
    from privlens.report.writing import write_report

    results = read_results(job.reads, job.inputs)
    job.extra_outputs.extend(write_report(results, job.folder, job.reads.shown_settings))
    log.warning("The report is ready: %s", best_page(job.folder))


STAGE = Stage(report_inputs.reads, run)
