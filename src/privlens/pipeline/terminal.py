"""What a run prints: a line per stage, then the results, or the log of the job that failed.

It filters Snakemake's own messages on their way to the terminal. Its log file still gets them
all, and so does the terminal with `--verbose` or `--dry-run`.
"""

import atexit
import logging
import os
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from privlens.report.places import SUMMARY, best_page

DOING = {
    "list_photos": "Listing the photos",
    "download": "Gathering the photos",
    "detect_objects": "Detecting objects",
    "import_detections": "Reading the detections",
    "embed_photos": "Embedding the photos",
    "score_concepts": "Scoring concepts",
    "read_text": "Reading text and codes",
    "build_features": "Building features",
    "train_model": "Training",
    "explain_model": "Explaining",
    "explain_on_pixels": "Testing the explanations on the photos",
    "write_report": "Writing the report",
    "write_comparison": "Comparing the datasets",
}
TARGETS = ("all", "dataset", "detect", "features", "train", "explain", "report", "compare")
ROUTINE = ("Building DAG", "Using shell", "Provided cores", "Rules claiming", "host:", "Assuming")
OF_BACKUPS = ("Cannot restore", "Restored previous")  # a line for each output of a failed job
SECONDS_BETWEEN_COUNTS = 30


def tidy_terminal(output: Any, selected: str) -> None:
    """`output` is the workflow's `output_settings`; `selected` names a dataset or comparison."""
    logging.raiseExceptions = False  # on a full disk, Snakemake's log cannot be written either
    if output.dryrun or output.verbose or output.quiet or output.printshellcmds:
        return
    for handler in logging.getLogger("snakemake.logging").handlers:
        if getattr(handler, "stream", None) in (sys.stdout, sys.stderr):
            handler.addFilter(narrator := _Narrator(handler, Path("reports", selected)))
            atexit.register(narrator.conclude)


class _Narrator(logging.Filter):
    def __init__(self, handler: logging.Handler, report: Path) -> None:
        super().__init__()
        self._handler, self._report = handler, report
        self._workspace = Path.cwd()  # Snakemake leaves a `--directory` before the end
        self._started = self._counted = time.monotonic()
        self._planned: dict[str, int] = {}
        self._rules: dict[int, str] = {}
        self._finished: Counter[str] = Counter()
        self._errors: list[logging.LogRecord] = []
        self._failed: list[tuple[str, list[Path]]] = []
        self._is_stopped = self._has_reported = False

    def filter(self, record: Any) -> bool:
        event, message = str(getattr(record, "event", "")), str(record.msg)
        if event == "run_info":
            self._planned = self._planned or dict(record.stats)
        elif event == "job_info":
            self._begin(record.jobid, record.rule_name)
            self._has_reported |= f"{self._report}/index.html (update)" in record.output
        elif event == "job_finished":
            self._finish(self._rules.get(record.job_id, ""))
        elif event == "job_error":
            self._failed.append((record.rule_name, [self._workspace / log for log in record.log]))
        elif not self._planned:  # no job has run: this may be the answer to `--lint` or the like
            return event not in ("workflow_started", "resources_info") and not message.startswith(
                ROUTINE
            )
        self._is_stopped |= message.startswith("Terminating processes")
        if record.levelno >= logging.ERROR:
            self._errors.append(record)
        # A cluster's executor tells of its submissions.
        is_warning = record.levelno == logging.WARNING and not message.startswith(OF_BACKUPS)
        return is_warning or "SLURM" in message

    def conclude(self) -> None:
        self._handler.removeFilter(self)
        if self._is_stopped:
            self._say("Stopped. Finished work is kept, and the same command goes on from there.")
        elif self._failed and all(_has_spoken(rule, logs) for rule, logs in self._failed):
            self._say(f"Log: {os.path.relpath(self._failed[0][1][0])}")
        elif self._errors:
            for record in self._errors:
                self._handler.handle(record)
        elif self._has_reported:
            report = Path(os.path.relpath(self._workspace / self._report))
            print(f"\n{(report / SUMMARY).read_text('utf-8')}\nOpen {best_page(report)}")

    def _begin(self, job: int, rule: str) -> None:
        is_new = rule not in self._rules.values()
        self._rules[job] = rule
        if is_new and rule not in TARGETS:
            jobs = self._planned.get(rule, 1)
            doing = DOING.get(rule, f"Running {rule}")
            self._step(f"{doing} ({jobs} jobs)" if jobs > 1 else doing)

    def _finish(self, rule: str) -> None:
        self._finished[rule] += 1
        if (
            time.monotonic() - self._counted > SECONDS_BETWEEN_COUNTS
            and self._planned.get(rule, 1) > 1
        ):
            begun = (
                name for name in DOING if self._planned.get(name, 1) > 1 and self._finished[name]
            )
            self._step(
                "; ".join(f"{DOING[n]}: {self._finished[n]} of {self._planned[n]}" for n in begun)
            )

    def _step(self, text: str) -> None:
        self._counted = time.monotonic()
        minutes, seconds = divmod(round(self._counted - self._started), 60)
        self._say(f"{minutes:>3}:{seconds:02}  {text}")

    def _say(self, line: str) -> None:
        with suppress(OSError):
            print(line, file=sys.stderr, flush=True)


def _has_spoken(rule: str, logs: list[Path]) -> bool:
    """Whether a job of ours has printed its own error. One that was killed has not."""
    with suppress(OSError, IndexError):
        text = logs[0].read_text("utf-8")
        return rule in DOING and (" ERROR " in text or not text)  # empty on a full disk
    return False
