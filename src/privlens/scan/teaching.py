"""`privlens teach`: from examples to a profile."""

import logging
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.scan.api import to_look_at
from privlens.scan.profile import (
    MOST_EXAMPLES,
    Example,
    Profile,
    fit_profile,
    read_profile,
    write_profile,
)
from privlens.scan.result import highest, reaches
from privlens.scan.scanner import Examined, Examiner, load_judge
from privlens.scan.terminal import printable, progress_bar

NAMED = 5  # kinds, on each side of the summary
log = logging.getLogger(__name__)


def teach(private: list[Path], public: list[Path], path: Path, **networks: Any) -> str:
    """Adds the examples to those that the profile has, and says what it now holds."""
    earlier = read_profile(path).examples if path.exists() else []
    verdicts = _verdicts(private, public)
    if len(earlier) + len(verdicts) > MOST_EXAMPLES:
        raise PrivlensError(f"{path}: more than the limit of {MOST_EXAMPLES} examples")
    examiner, usable = Examiner(load_judge(**networks)), {}
    with progress_bar() as bar:
        examined = examiner.judge.runner.map(examiner.examine, verdicts)
        for photo, each in zip(verdicts, bar.track(examined, len(verdicts)), strict=True):
            if why := _unusable(each, verdicts[photo]):
                log.warning("%s: %s", printable(str(photo)), why)
            elif each.result.level != "high":
                usable[photo] = each
    if not usable:
        raise PrivlensError(f"{path}: none of the examples can teach anything")
    new = [
        Example(verdict=verdicts[photo], level=each.result.level, seen=each.sight.confidences())
        for photo, each in usable.items()
    ]
    # A photo that is taught again replaces its earlier answer.
    kept = [old for old in earlier if all(old.seen != example.seen for example in new)]
    profile = fit_profile(kept + new)
    write_profile(path.resolve(), profile)
    agreeing = sum(
        reaches(highest(profile.apply(each.result.findings, each.sight)[0]))
        == (verdicts[photo] == "private")
        for photo, each in usable.items()
    )
    return _summary(path, profile, f"{agreeing} of these {len(usable)} now get your verdict")


def _verdicts(private: list[Path], public: list[Path]) -> dict[Path, Any]:
    verdicts: dict[Path, str] = {}
    for verdict, paths in (("private", private), ("public", public)):
        for given in paths:
            photos = [photo for photo in to_look_at(given) if isinstance(photo, Path)]
            if not (photos and given.exists()):
                raise PrivlensError(f"{given}: no photos found")
            for photo in photos:
                if verdicts.setdefault(photo.resolve(), verdict) != verdict:
                    raise PrivlensError(f"{photo}: is given as both private and public")
    if not verdicts:
        raise PrivlensError("give examples with --private or --public")
    return verdicts


def _unusable(examined: Examined, verdict: str) -> str:
    result = examined.result
    if result.verdict == "unreadable":
        return f"left out: {result.reasons[0]}"
    if result.level == "high" and verdict == "public":
        return f"stays private: teaching never hides a high finding ({result.findings[0].kind})"
    return ""


def _summary(path: Path, profile: Profile, agreement: str) -> str:
    clear = [kind for kind, weight in profile.minds.items() if abs(weight) >= 0.5]
    more = [kind for kind in clear if profile.minds[kind] > 0][:NAMED]
    less = [kind for kind in reversed(clear) if profile.minds[kind] < 0][:NAMED]
    held = f"{len(profile.examples)} example{'s' * (len(profile.examples) != 1)}"
    lines = [f"{printable(str(path))} holds {held}; {agreement}."]
    lines += [f"You mind more: {', '.join(more)}"] * bool(more)
    lines += [f"You mind less: {', '.join(less)}"] * bool(less)
    return "\n".join(lines)
