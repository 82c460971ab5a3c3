"""The error that users are shown without a traceback."""

import os
from collections.abc import Iterable
from difflib import get_close_matches


class PrivlensError(Exception):
    """Bad input or a stopped run. The message names the file and the cause.

    Example:
        >>> try:
        ...     privlens.load_features("misspelt")
        ... except privlens.PrivlensError as error:
        ...     print(error)
    """


def suggestion(word: str, known: Iterable[str]) -> str:
    """Name the nearest known word, or all of them if none is near."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices)}"


def in_one_line(error: Exception) -> str:
    """The message of one of our errors, or of the system's, such as a full disk."""
    if isinstance(error, MemoryError):
        return "there is not enough memory for this input"
    if isinstance(error, OSError) and error.errno:
        return f"{error.filename or 'a file could not be written'}: {os.strerror(error.errno)}"
    return str(error)
