"""The error that users are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class PrivlensError(Exception):
    """Bad input or a stopped run. The message names the file and the cause."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Name the nearest known word, or all of them if none is near."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices)}"
