"""Progress bars that stay out of the way of short jobs and of log files."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(what: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    on_terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=what,
        leave=False,
        delay=2 if on_terminal else 20,
        mininterval=0.2 if on_terminal else 20,
        **{"unit": " photos", **options},
    )
