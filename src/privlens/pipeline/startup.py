"""What the Snakefile calls first. It changes nothing outside .snakemake/."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from privlens.core.errors import PrivlensError, in_one_line
from privlens.pipeline.receipts import LOCAL
from privlens.pipeline.workspace import LOCK, needs_upgrade
from privlens.settings.loading import load_settings
from privlens.settings.study import Settings

# The interpreter that runs Snakemake, so the environment need not be activated. With -P, a user's
# file that is named like a library does not take its place.
RUN_JOB = [sys.executable, "-P", "-m", "privlens.pipeline.run"]


def start(config: Mapping[str, Any], is_main_process: bool) -> Settings:
    with errors_in_one_line():
        if needs_upgrade():
            raise PrivlensError(
                "this workspace is from an earlier privlens. Run `privlens upgrade`"
            )
        if LOCK.is_file() and re.search(rb"(?m)^<{7} ", LOCK.read_bytes()):
            raise PrivlensError(f"{LOCK}: git has left conflicts in it. Run `privlens merge`")
        settings = load_settings(overrides=config)
        if is_main_process:
            lock_workspace(Path.cwd())
        return settings


@contextmanager
def errors_in_one_line() -> Iterator[None]:
    try:
        yield
    except (PrivlensError, OSError) as error:
        stop(error)


def stop(error: Exception) -> None:
    print(f"Error: {in_one_line(error)}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would bury the message in a traceback


@cache  # keeps the lock alive until the process ends
def lock_workspace(folder: Path) -> FileLock:
    # The system frees this lock when its holder dies. Snakemake's own would outlive kill -9.
    lock = FileLock(folder / LOCAL / "locks" / "workspace", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PrivlensError(
            "another run is already working in this folder. Wait for it, or stop it first"
        ) from None
    return lock
