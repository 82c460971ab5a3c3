"""`python -m privlens.pipeline.run`: one job, with its log and its receipt. The order for it comes
from its rule, on standard input."""

import logging
import os
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NoReturn

from filelock import FileLock
from pydantic import BaseModel

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import file_digest, remove_scratch_files, source_digest, value_digest
from privlens.core.fingerprints import recall_parsed
from privlens.core.machine import hide_gpus, prepare_imports, usable_cores
from privlens.core.version import loaded_versions
from privlens.pipeline import git_privacy, stored_results
from privlens.pipeline.judge import Judge
from privlens.pipeline.old_receipts import INPUTS, upgrade_receipts
from privlens.pipeline.receipts import LOCAL, PARSED_CODE, RECEIPT, VERSION, Receipt
from privlens.pipeline.recipes import Recipe
from privlens.report.places import remove_outdated_with_photos
from privlens.settings.loading import load_settings
from privlens.stages.job import Job

log = logging.getLogger("privlens")


class Order(BaseModel):
    rule: str
    wildcards: dict[str, str]
    inputs: dict[str, list[Path]]  # with those that may be absent
    outputs: dict[str, Path]
    log: Path
    threads: int
    may_use_a_gpu: bool
    # Why it must run even if its receipt holds: the user has asked for it, or for an earlier job.
    must_run: Literal["", "asked", "follows"]
    is_first: bool  # of this run of Snakemake


def main(text: str) -> NoReturn:
    status = _run_with_log(Order.model_validate_json(text))
    with suppress(OSError):
        logging.shutdown()
        sys.stdout.flush()
    os._exit(status)  # tearing torch down takes longer than many a job


def _run_with_log(order: Order) -> int:
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel(logging.WARNING)
    to_file = logging.FileHandler(order.log, "w", "utf-8", delay=True, errors="backslashreplace")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [to_terminal, to_file], False
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
    started = time.monotonic()
    try:
        log.info("started")
        prepare_imports()
        if not order.may_use_a_gpu:
            hide_gpus()
        run_job(order)
    except KeyboardInterrupt:
        return 130
    except (PrivlensError, OSError, MemoryError) as error:
        with suppress(OSError):
            row = order.wildcards.get("model")
            log.error("Error: %s%s", f"models.{row}: " if row else "", in_one_line(error))
            to_terminal.setLevel(logging.CRITICAL)
            log.info("It arose here:", exc_info=error.__cause__ or error)
        return 1
    except Exception:
        log.exception("%s failed", order.rule)
        return 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else kilobytes
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("finished in %.1f s, with at most %.0f MB", time.monotonic() - started, megabytes)
    return 0


def run_job(order: Order) -> bool:
    """Returns whether there was work to do."""
    if order.is_first:
        git_privacy.protect()
        remove_outdated_with_photos(Path("reports"))
    recall_parsed(PARSED_CODE)
    selection = {key: name for key, name in order.wildcards.items() if key not in ("model", "run")}
    settings = load_settings(overrides=selection)
    if not (recipe := Recipe.of(settings, order.rule, order.wildcards)):
        raise PrivlensError("params.yaml has been changed during the run. Run it again")
    code = recipe.code  # hashed now: code that is edited during the job must count as a change
    if order.rule in INPUTS:
        upgrade_receipts(settings, settings.dataset)
    folder = order.outputs["receipt"].parent
    # A job can outlive a killed Snakemake. Its successor waits for it.
    # Datasets take turns at a network, so that each finds what the one before has stored.
    turn = order.rule if order.rule in stored_results.LOOK_AT_PHOTOS else str(folder)
    with FileLock(LOCAL / "locks" / value_digest(turn)[:16]):
        remove_scratch_files(folder)
        judge = Judge(settings)
        receipt = judge.receipt(folder)
        is_whole = all(path.exists() for path in order.outputs.values())
        has_work = bool(order.must_run) or not (is_whole and judge.holds_alone(folder))
        if has_work or not receipt:
            receipt = _work(order, recipe, code, judge, folder)
        else:
            log.info("nothing that it reads has changed")
        if order.rule == "build_features" and all(map(judge.receipt, receipt.parents)):
            receipt.ancestors = judge.ancestors(receipt)
        receipt.write(folder)
        receipt.note_if_sources_are_here()
    return has_work


def _work(
    order: Order, recipe: Recipe, code: dict[str, str], judge: Judge, folder: Path
) -> Receipt:
    last = judge.receipt(folder) or Receipt()
    paths = sorted(path for paths in order.inputs.values() for path in paths)
    inputs = {str(path): judge.digest(str(path)) for path in paths}
    # Files are replaced whole, so those of a job that was killed are its own, and not damaged.
    damaged = {path for path in judge.damaged(folder) if not (last.is_unfinished and path.exists())}
    is_download = order.rule == "download"
    job: Job[Any] = Job(
        recipe.reads,
        order.inputs,
        order.outputs,
        threads=min(order.threads, usable_cores()),
        is_forced=order.must_run == "asked",
        has_same_inputs=inputs == last.inputs,
        damaged=frozenset(damaged),
        outdated_shards=stored_results.outdated_shards(judge, folder, recipe),
        finished_photos=stored_results.finished_photos(judge, recipe, last)
        if is_download
        else frozenset(),
        photos_of_others=stored_results.photos_of_other_datasets(judge, folder)
        if is_download
        else {},
        sources=stored_results.earlier_sources(judge, folder),
    )
    if not damaged and last.version == VERSION:
        last.model_copy(update={"is_unfinished": True}).write(folder)
    recipe.stage.run(job)
    written = {*order.outputs.values(), *job.extra_outputs}
    _remove_leftovers(folder, last, written)
    # A file without a suffix is a marker, which says something about this machine alone.
    outputs = sorted(path for path in written if path.suffix and path.name != RECEIPT)
    return Receipt(
        **recipe.facts(code),
        sources=job.sources.needed,
        replaceable=job.sources.replaceable,
        versions=loaded_versions(),
        inputs=inputs,
        files={path.relative_to(folder).as_posix(): file_digest(path) for path in outputs},
    )


def _remove_leftovers(folder: Path, last: Receipt, written: set[Path]) -> None:
    """Extra outputs of the last run that this one did not write. Shards stay: they were costly."""
    for name, digest in last.files.items():
        path = folder / name
        is_ours = ".." not in path.parts and path.is_relative_to(folder)
        is_left = is_ours and path not in written and path.parent.name != "shards"
        if is_left and source_digest(path) == digest:
            path.unlink()


if __name__ == "__main__":
    main(sys.stdin.read())
