"""`python -m privlens.pipeline.run RULE WILDCARDS`: one job, with its log and its receipt."""

import argparse
import logging
import os
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import remove_scratch_files, source_digest, value_digest, write_json
from privlens.core.fingerprints import recall_parsed
from privlens.core.machine import usable_cores
from privlens.pipeline import previous, receipts, unrecorded
from privlens.pipeline.freshness import Judge
from privlens.pipeline.importing import hide_gpus, prepare_imports
from privlens.pipeline.receipts import LOCAL, PARSED_CODE, RECEIPT, read_receipt, write_receipt
from privlens.pipeline.stored_results import (
    finished_photos,
    outdated_shards,
    photos_of_other_datasets,
)
from privlens.pipeline.tasks import RULES, Task
from privlens.settings.loading import load_settings
from privlens.stages.job import Job

MAY_USE_A_GPU = ("detect_objects", "embed_photos", "explain_on_pixels")
log = logging.getLogger("privlens")


def main(arguments: list[str]) -> NoReturn:
    status = _run_with_log(_parse_arguments(arguments))
    with suppress(OSError):
        logging.shutdown()
        sys.stdout.flush()
    os._exit(status)  # tearing torch down takes longer than many a job


def _run_with_log(options: argparse.Namespace) -> int:
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel(logging.WARNING)
    to_file = logging.FileHandler(options.log, "w", "utf-8", delay=True, errors="backslashreplace")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [to_terminal, to_file], False
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
    try:
        log.info("started")
        _run(options)
    except KeyboardInterrupt:
        return 130
    except (PrivlensError, OSError, MemoryError) as error:
        with suppress(OSError):
            row = options.wildcards.get("model")
            log.error("Error: %s%s", f"models.{row}: " if row else "", in_one_line(error))
            to_terminal.setLevel(logging.CRITICAL)
            log.info("It arose here:", exc_info=error.__cause__ or error)
        return 1
    except Exception:
        log.exception("%s failed", options.rule)
        return 1
    return 0


def _run(options: argparse.Namespace) -> None:
    started = time.monotonic()
    prepare_imports()
    recall_parsed(PARSED_CODE)
    wildcards = dict(options.wildcards)
    key = "comparison" if "comparison" in wildcards else "dataset"
    settings = load_settings(overrides={key: wildcards.pop(key)})
    task = Task(settings, options.rule, **wildcards)
    if task.rule not in MAY_USE_A_GPU or settings.inference.device == "cpu":
        hide_gpus()
    run_job(task, min(options.threads, usable_cores()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else kilobytes
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("finished in %.1f s, with at most %.0f MB", time.monotonic() - started, megabytes)


def run_job(task: Task, threads: int) -> None:
    assert task.code  # hashed now: code that is edited during the job must count as a change
    # A job can outlive a killed Snakemake. Its successor waits for it.
    # Datasets take turns at a network, so that each finds what the one before has stored.
    turn = task.rule if hasattr(task.stage, "SHARDS") else str(task.folder)
    with FileLock(LOCAL / "locks" / value_digest(turn)[:16]):
        remove_scratch_files(task.folder)
        try:
            if not _keeps_its_results(task):
                job = _job(task, threads)
                task.stage.run(job)
                _remove_leftovers(task, job)
                write_receipt(task, job.sources, job.extra_outputs)
        finally:
            unrecorded.keep(task)


def _keeps_its_results(task: Task) -> bool:
    """A job that was planned because an earlier one ran may find its inputs as they were."""
    if not previous.was_stale(task) or previous.was_forced(task):
        return False
    previous.put_back(task.folder)
    judge, receipt = Judge(), read_receipt(task.folder)
    holds = False
    with suppress(LookupError, TypeError, AttributeError):  # a damaged receipt
        holds = judge.has_own_results(task, receipt) and judge.has_same_inputs(task, receipt)
    if not (holds and all(path.exists() for path in task.outputs)):
        return False
    log.info("nothing that it reads has changed")
    if "ancestors" in receipt:
        write_json(task.folder / RECEIPT, receipt | {"ancestors": receipts.ancestors(receipt)})
    for path in task.outputs:
        path.touch()
    return True


def _job(task: Task, threads: int) -> Job[object]:
    last = read_receipt(task.folder)
    if not last:  # claims the folder, so that what a killed job leaves is known to be ours
        write_json(task.folder / RECEIPT, {"version": receipts.VERSION})
    kept = previous.intact(task.folder, last)
    return Job(
        task.reads,
        task.folder,
        threads,
        kept,
        finished_photos(task) if task.rule == "download" else frozenset(),
        photos_of_other_datasets(task) if task.rule == "download" else {},
        previous.was_forced(task),
        last.get("inputs") == receipts.digests(task.files_read),
        outdated_shards(task),
        frozenset(name for name in last.get("files", ()) if not (kept / name).exists()),
        receipts.earlier_sources(task.folder),
    )


def _remove_leftovers(task: Task, job: Job[object]) -> None:
    """Extra outputs of the last run that this one did not write. Shards stay: they were costly."""
    written = {*task.outputs, *job.extra_outputs}
    for name, digest in read_receipt(task.folder).get("files", {}).items():
        path = task.folder / name
        is_ours = ".." not in path.parts and path.is_relative_to(task.folder)
        is_left = is_ours and path not in written and path.parent.name != "shards"
        if is_left and source_digest(path) == digest:
            path.unlink()


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule", choices=RULES)
    parser.add_argument(
        "wildcards",
        type=lambda text: dict(pair.split("=") for pair in text.split(",")),
        help="dataset=NAME[,model=NAME,run=RUN], or comparison=NAME",
    )
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    return parser.parse_args(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
