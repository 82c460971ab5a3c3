"""What a scan says of one photo."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from privlens.core.regions import Box, Row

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
    box: Box | None = None


def highest(findings: list[Finding]) -> Level:
    levels: list[Level] = [finding.level for finding in findings]
    return max(levels, key=LEVELS.index, default="none")


def highest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -LEVELS.index(finding.level))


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
    boxes: list[Row]
    level: Level | None = None  # the highest among the findings; None if it is unreadable
    findings: list[Finding] = field(default_factory=list)  # the highest first
