"""Progress bars that stay out of the way of short jobs and of log files."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

tqdm.set_lock(threading.RLock())  # its own is a named semaphore, which a forked job would leak


def progress(what: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    on_terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=what,
        leave=not on_terminal,  # a log cannot take a line back
        mininterval=0.2 if on_terminal else 60,
        maxinterval=600,
        **{"unit": " photos", "delay": 2 if on_terminal else 60, **options},
    )


def announce(work: str) -> None:
    """For a long step that has no bar. It does not break a bar that is shown."""
    if sys.stderr.isatty():
        tqdm.write(work, sys.stderr)
