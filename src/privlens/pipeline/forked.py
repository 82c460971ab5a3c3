"""Runs a job in a process of its own, forked from one that has already imported the libraries.

A run has about a hundred training and explaining jobs. Importing torch outlasts many of them.
"""

import multiprocessing
import sys
import tempfile
import threading
from multiprocessing.connection import wait
from typing import Any

from privlens.pipeline.run import main

LONGEST_SOCKET_FOLDER = 70  # the server's socket lies in TMPDIR, and its path may have 107 bytes
# `start` collects other threads' finished processes too, and an exit status can be read only once.
_collecting = threading.Lock()


def run_forked(order: str) -> int:
    """Returns the exit status."""
    process = _context().Process(target=main, args=[order])
    with _collecting:
        process.start()
    wait([process.sentinel])
    with _collecting:
        process.join()
    return process.exitcode


def _context() -> Any:
    multiprocessing.set_forkserver_preload(["privlens.pipeline.preloaded", main.__module__])
    # macOS's system libraries do not survive a fork.
    can_fork = sys.platform == "linux" and len(tempfile.gettempdirb()) <= LONGEST_SOCKET_FOLDER
    return multiprocessing.get_context("forkserver" if can_fork else "spawn")
