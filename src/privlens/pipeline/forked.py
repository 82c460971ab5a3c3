"""Runs a job in a process of its own, forked from one that has already imported the libraries.

A run has about a hundred training and explaining jobs. Importing torch outlasts many of them.
"""

import multiprocessing
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from multiprocessing.connection import wait
from typing import Any

from snakemake.exceptions import WorkflowError

from privlens.pipeline.run import main

LONGEST_SOCKET_FOLDER = 70  # the server's socket lies in TMPDIR, and its path may have 107 bytes
# `start` collects other threads' finished processes too, and an exit status can be read only once.
_collecting = threading.Lock()


def run_forked(rule: str, wildcards: Mapping[str, str], log: Sequence[str]) -> None:
    arguments = [rule, ",".join(f"{name}={value}" for name, value in wildcards.items())]
    arguments += ["--log", *log]
    process = _context().Process(target=main, args=[[f"{part}" for part in arguments]])
    with _collecting:
        process.start()
    wait([process.sentinel])
    with _collecting:
        process.join()
    if process.exitcode:
        raise WorkflowError(f"{rule} ended with status {process.exitcode}")


def _context() -> Any:
    multiprocessing.set_forkserver_preload(["privlens.pipeline.preloaded", main.__module__])
    # macOS's system libraries do not survive a fork.
    can_fork = sys.platform == "linux" and len(tempfile.gettempdirb()) <= LONGEST_SOCKET_FOLDER
    return multiprocessing.get_context("forkserver" if can_fork else "spawn")
