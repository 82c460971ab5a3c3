"""The default rule: from what was seen to findings, each with a level (docs/model-card.md)."""

from collections.abc import Iterator
from typing import NamedTuple

from privlens.core.boxes import Found
from privlens.core.geometry import share_inside
from privlens.scan.result import Finding, Level, reaches
from privlens.scan.sight import FACE, PERSON, Sight
from privlens.vision.text import kinds

# With these, a stranger can do harm. Whatever else is private is medium.
HIGH = {kinds.DOCUMENT, kinds.CARD, kinds.IBAN, "bank card", "medical matter", "nudity"}
SMALLEST_FACE = 0.001  # of the photo
CLOSE_UP_CONFIDENCE = 0.5  # detectors are less sure of someone who is cut off by the frame
MAYBE = 0.5  # a sensitive concept's score from which it is a low finding


class Rule(NamedTuple):
    """benchmarks/fit_rule.py chooses these on DIPA2."""

    small: float = 0.05  # a person who covers less of the photo is too small to recognise
    close_up: float = 0.15  # one who covers more is its subject, wherever it was taken
    setting: float = 0.3  # the score of a public setting that excuses those in between
    sensitive: float = 0.9  # the score from which a sensitive concept counts


def grade(sight: Sight, roles: dict[str, str], rule: Rule) -> list[Finding]:
    """`roles` has each concept's role."""
    in_public = public_setting(sight, roles, rule) is not None
    findings = [Finding(box.category, _level(box.category), box[2:]) for box in sight.details]
    findings += _people(sight, rule, in_public)
    located = {finding.kind for finding in findings}
    for name, score in sorted(sight.concepts.items(), key=lambda entry: -entry[1]):
        if roles[name] == "sensitive" and name not in located and score >= MAYBE:
            findings.append(Finding(name, _level(name) if score >= rule.sensitive else "low"))
    return findings


def public_setting(sight: Sight, roles: dict[str, str], rule: Rule) -> str | None:
    scores = {name: score for name, score in sight.concepts.items() if roles[name] == "setting"}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= rule.setting else None


def _level(kind: str) -> Level:
    return "high" if kind in HIGH else "medium"


def _people(sight: Sight, rule: Rule, in_public: bool) -> Iterator[Finding]:
    sure = [box for box in sight.objects if box.category == PERSON]
    for box in [*sure, *_cut_off(sight, sure, rule)]:
        counts = sight.share(box) >= (rule.close_up if in_public else rule.small)
        yield Finding(PERSON, "medium" if counts else "low", box[2:])
    for box in (box for box in sight.objects if box.category == FACE):
        yield Finding(FACE, "medium" if sight.share(box) >= SMALLEST_FACE else "low", box[2:])


def _cut_off(sight: Sight, sure: list[Found], rule: Rule) -> list[Found]:
    """The likeliest close-up that the detector is not sure of, unless it repeats a sure one."""
    return [
        box
        for box in sight.detected
        if box.category == PERSON
        and CLOSE_UP_CONFIDENCE <= box.confidence < sight.confidence
        and sight.share(box) >= rule.close_up
        and not any(share_inside(other[2:], box[2:]) > 0.5 for other in sure)
    ][:1]


def in_words(findings: list[Finding], sight: Sight, setting: str | None, rule: Rule) -> list[str]:
    """The reasons for a verdict, from findings that have the highest first."""
    sizes = [f.box[2] * f.box[3] for f in findings if f.kind == PERSON and f.box]
    largest = max(sizes, default=0) / (sight.size[0] * sight.size[1])
    people = count_of_people(len(sizes)) + ", close up" * (largest >= rule.close_up)
    if private := [finding.kind for finding in findings if reaches(finding.level)]:
        return [people if kind == PERSON else kind for kind in dict.fromkeys(private)]
    if sizes and largest < rule.small:
        people += ", too small to recognise"
    elif sizes and setting and largest < rule.close_up:
        people += f", in a public setting ({setting})"
    others = dict.fromkeys(f.kind for f in findings if f.kind != PERSON)
    words = [f"perhaps {kind}" if sight.concepts.get(kind, 0) >= MAYBE else kind for kind in others]
    is_ignored = not sizes and any(box.category == PERSON for box in sight.objects)
    return [people] * (not is_ignored) + (words or ["nothing sensitive found"])


def count_of_people(count: int) -> str:
    return {0: "no people", 1: "one person", 2: "two people"}.get(count, f"{count} people")
