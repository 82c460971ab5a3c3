"""The Python interface to cleaning. It imports nothing heavy until it is called."""

import inspect
from typing import Any

from privlens.sharing.options import Options
from privlens.sharing.results import CleanResult


def clean(*paths_and_out: Any, **options: Any) -> list[CleanResult]:
    """Write copies into the folder `out`, without metadata and with what is private covered.

    It takes the options of `privlens clean`, with `_` for `-`. A path may be a string, and one
    kind may stand for a list. `hide` names the kinds to cover instead, or "none", and `keep`
    those to leave as they are. `keep_metadata` takes "date", "camera" and "credit".
    No file is ever changed or replaced, except for earlier copies of the same picture.

    Example:
        >>> results = privlens.clean("holiday/", "shared/", keep="person")
        >>> [result.path for result in results if result.status != "clean"]
    """
    from privlens.sharing.cleaning import start

    return list(start(Options(*paths_and_out, **options)).results)


# So that `help` and notebooks show each option.
clean.__signature__ = inspect.signature(Options).replace(  # type: ignore[attr-defined]
    return_annotation=list[CleanResult]
)
