"""What a scan says of one photo."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ScanResult:
    """A verdict with its reasons. "unreadable" is for whatever could not be looked at in full.

    Example:
        >>> result = next(privlens.scan("portrait.jpg"))
        >>> result.verdict, result.reasons
        ('private', ['one person, close up'])
    """

    path: str  # empty for an image in memory
    verdict: Literal["private", "public", "unreadable"]
    reasons: list[str]
    notes: list[str]  # worth knowing, but no part of the verdict
    # Category, confidence, left, top, width, height, in pixels of the upright photo.
    boxes: list[tuple[str, float, float, float, float, float]]
