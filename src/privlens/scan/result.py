"""What a scan says of one photo, and what cleaning did with it."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Level = Literal["none", "low", "medium", "high"]
LEVELS: tuple[Level, ...] = get_args(Level)


def reaches(level: Level | None, least: Level = "medium") -> bool:
    """From medium, a photo is private. What has no level was not looked at, and reaches any."""
    return level is None or LEVELS.index(level) >= LEVELS.index(least)


@dataclass(frozen=True)
class Finding:
    """One thing in a photo that may matter. Of text, only the kind is given, never what it says.

    Example:
        >>> next(privlens.scan("car.jpg")).findings
        [Finding(kind='number plate', level='medium', box=(92.0, 201.0, 122.0, 28.0))]
    """

    kind: str
    level: Level
    # Left, top, width, height, in pixels of the upright photo. None stands for the whole photo.
    box: tuple[float, float, float, float] | None = None


def highest(findings: list[Finding]) -> Level:
    levels: list[Level] = [finding.level for finding in findings]
    return max(levels, key=LEVELS.index, default="none")


@dataclass(frozen=True)
class ScanResult:
    """A verdict with its reasons. "unreadable" is for whatever could not be looked at in full.

    Example:
        >>> result = next(privlens.scan("portrait.jpg"))
        >>> result.verdict, result.level, result.reasons
        ('private', 'medium', ['one person, close up'])
    """

    path: str  # empty for an image in memory
    verdict: Literal["private", "public", "unreadable"]
    reasons: list[str]
    notes: list[str]  # worth knowing, but no part of the verdict
    # Category, confidence, left, top, width, height, in pixels of the upright photo.
    boxes: list[tuple[str, float, float, float, float, float]]
    level: Level | None = None  # the highest among the findings; None if it is unreadable
    findings: list[Finding] = field(default_factory=list)  # the highest first


@dataclass(frozen=True)
class CleanResult:
    """What became of one photo.

    The `status` is "clean" if a scan of the copy finds nothing private but the kinds to keep,
    "still private" if it does, and "not copied" if there is no copy. `notes` then says why.

    Example:
        >>> (result,) = privlens.clean("bedroom.jpg", "shared")
        >>> result.status, [finding.kind for finding in result.left]
        ('still private', ['home interior'])
    """

    path: str
    copy: str | None
    status: Literal["clean", "still private", "not copied"]
    covered: list[Finding]
    left: list[Finding]
    notes: list[str]
