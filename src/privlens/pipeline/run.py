"""`python -m privlens.pipeline.run RULE ...`: one job, with its log and its receipt."""

import argparse
import logging
import os
import resource
import sys
import time
from pathlib import Path
from typing import NoReturn

from filelock import FileLock

from privlens.cores import usable_cores
from privlens.errors import PrivlensError
from privlens.files import value_digest
from privlens.pipeline.freshness import RECEIPT, write_receipt
from privlens.pipeline.importing import import_for_job
from privlens.pipeline.job import Job
from privlens.pipeline.recipes import RULES, recipe
from privlens.pipeline.startup import LOCKS
from privlens.settings.loading import load_settings

log = logging.getLogger("privlens")


def main(arguments: list[str]) -> NoReturn:
    status = _run_with_log(_parse_arguments(arguments))
    logging.shutdown()
    sys.stdout.flush()
    os._exit(status)  # tearing torch down takes longer than many a job


def _run_with_log(options: argparse.Namespace) -> int:
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel(logging.WARNING)
    to_file = logging.FileHandler(options.log, "w", encoding="utf-8", errors="backslashreplace")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [to_terminal, to_file], False
    log.setLevel(logging.INFO)
    try:
        _run(options)
    except PrivlensError as error:
        log.error("Error: %s", error)
        return 1
    except Exception:
        log.exception("%s failed", options.rule)
        return 1
    return 0


def _run(options: argparse.Namespace) -> None:
    started = time.monotonic()
    wildcards = dict(pair.split("=") for pair in options.wildcards.split(","))
    settings = load_settings(overrides={"dataset": wildcards.pop("dataset")})
    folder = options.output[0].parent
    threads = min(options.threads, usable_cores())
    job = Job(settings, folder, options.input, threads=threads, **wildcards)
    # Taken now: code that is edited during the job must count as a change.
    job_recipe = recipe(settings, options.rule, job.model, job.run)
    stage = import_for_job(RULES[options.rule][0])
    # A job can outlive a killed Snakemake. Its successor waits for it.
    with FileLock(LOCKS / value_digest(str(folder))[:16]):
        (folder / RECEIPT).unlink(missing_ok=True)
        stage(job)
        write_receipt(job, options.rule, job_recipe, options.output)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else kilobytes
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("finished in %.1f s, with at most %.0f MB", time.monotonic() - started, megabytes)


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule", choices=RULES)
    parser.add_argument("wildcards", help="dataset=NAME[,model=NAME,run=RUN]")
    parser.add_argument("--input", type=Path, nargs="+", required=True)
    parser.add_argument("--output", type=Path, nargs="+", required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    return parser.parse_args(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
