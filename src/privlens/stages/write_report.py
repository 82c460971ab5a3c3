"""Writes reports/<dataset>/, whole or not at all."""

import logging

from privlens.report.places import best_page
from privlens.stages import report_inputs
from privlens.stages.job import Job
from privlens.stages.report_inputs import Reads, read_results

FOLDER = "reports/{dataset}"
OUTPUTS = (
    *("metrics.json", "validation.json"),
    "index.html",
    *("table1.csv", "table1.md", "table1.tex"),
    *("figure2.png", "figure2.pdf", "figure3.png", "figure3.pdf"),
    *("people.csv", "explainers.csv", "predictions.parquet", "attributions.parquet"),
)
LOG = "report"
KEEPS_PREVIOUS = True
log = logging.getLogger(__name__)
reads = report_inputs.reads


def run(job: Job[Reads]) -> None:
    from privlens.report.writing import write_report

    results = read_results(job.reads)
    job.extra_outputs.extend(write_report(results, job.folder, job.reads.shown_settings))
    log.warning("The report is ready: %s", best_page(job.folder))
