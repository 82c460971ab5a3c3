"""`privlens teach`: from examples to a profile."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path, source_digest, value_digest
from privlens.images.listing import files_to_look_at
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import Judgement, RuleJudge
from privlens.scanning.output.terminal import printable, with_progress
from privlens.scanning.profile import (
    HASH_LENGTH,
    MOST_EXAMPLES,
    Example,
    Profile,
    fit_profile,
    read_profile,
    write_profile,
)
from privlens.scanning.results import highest, reaches
from privlens.scanning.verdicts import Scanned, scan_all

Verdict = Literal["private", "public"]
log = logging.getLogger(__name__)


def teach(
    private: list[Path], public: list[Path], path: Path, load_judge: Callable[[], RuleJudge]
) -> str:
    """Adds the examples to those that the profile has, and says what it now holds."""
    _examples_in(path)  # refuses another file before the networks load
    verdicts = _verdicts(private, public)
    _require_room(path, len(verdicts))
    taught: list[tuple[Example, Judgement]] = []
    scanned = with_progress("Looking", scan_all(load_judge(), verdicts), len(verdicts))
    for (photo, verdict), each in zip(verdicts.items(), scanned, strict=True):
        if why := _why_unusable(each, verdict):
            log.warning("%s: %s", printable(str(photo)), why)
        elif each.shown and (level := highest(each.shown.findings)) != "high":
            taught.append(
                (example_of(each.shown.evidence, level, each.sha256, verdict), each.shown)
            )
    if not taught:
        raise PrivlensError(f"{path}: none of the examples can teach anything")
    profile = add_to_profile(path, [example for example, _ in taught])
    agreeing = sum(
        reaches(
            highest(profile.apply(shown.findings, shown.evidence, (), [example.photo or ""])[0])
        )
        == (example.verdict == "private")
        for example, shown in taught
    )
    return _summary(path, profile, f"{agreeing} of these {len(taught)} now get your verdict")


def example_of(
    evidence: Evidence, level: Literal["none", "low", "medium"], sha256: str, verdict: Verdict
) -> Example:
    """`level` is the rule's own, without any profile."""
    return Example(
        verdict=verdict, level=level, seen=evidence.confidences(), photo=sha256[:HASH_LENGTH]
    )


def add_to_profile(path: Path, new: list[Example]) -> Profile:
    """Another `teach` may have added to it while the photos were looked at."""
    lock = user_cache_path("privlens") / "locks" / value_digest(str(real_path(path)))[:32]
    with FileLock(lock):
        kept = [old for old in _examples_in(path) if not any(_corrects(e, old) for e in new)]
        _require_room(path, len(kept) + len(new))
        profile = fit_profile(kept + new)
        write_profile(real_path(path), profile)
    return profile


def _corrects(new: Example, old: Example) -> bool:
    """Version 1 knew a photo only by what was seen in it."""
    if old.photo is None:
        return old.seen == new.seen and old.verdict != new.verdict
    return old.photo == new.photo


def _examples_in(path: Path) -> list[Example]:
    return read_profile(path).examples if path.exists() else []


def _require_room(path: Path, examples: int) -> None:
    if examples > MOST_EXAMPLES:
        raise PrivlensError(f"{path}: more than the limit of {MOST_EXAMPLES} examples")


def _verdicts(private: list[Path], public: list[Path]) -> dict[Path, Verdict]:
    """Files with the same bytes are one example."""
    by_bytes: dict[str | Path, tuple[Path, Verdict]] = {}
    sides: dict[Verdict, list[Path]] = {"private": private, "public": public}
    for verdict, paths in sides.items():
        for given in paths:
            photos = list(files_to_look_at(given, []))
            if not photos or not (given.exists() or given.is_symlink()):
                raise PrivlensError(f"{given}: no photos found")
            for photo in photos:
                key = source_digest(photo) or photo
                if by_bytes.setdefault(key, (photo, verdict))[1] != verdict:
                    raise PrivlensError(f"{photo}: is given as both private and public")
    if not by_bytes:
        raise PrivlensError("give examples with --private or --public")
    return dict(by_bytes.values())


def _why_unusable(scanned: Scanned, verdict: Verdict) -> str:
    result = scanned.result
    if result.verdict == "unreadable":
        return f"left out: {result.reasons[0]}"
    if result.level == "high" and verdict == "public":
        return f"stays private: teaching never hides a high finding ({result.findings[0].kind})"
    return ""


def _summary(path: Path, profile: Profile, agreement: str) -> str:
    more, less = profile.leanings()
    held = "1 example" if len(profile.examples) == 1 else f"{len(profile.examples)} examples"
    lines = [f"{printable(str(path))} holds {held}; {agreement}."]
    if more:
        lines.append(f"You mind more: {', '.join(more)}")
    if less:
        lines.append(f"You mind less: {', '.join(less)}")
    return "\n".join(lines)
