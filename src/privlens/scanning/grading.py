"""The default rule: from the evidence to findings, each with a level (docs/model-card.md)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from privlens.core.geometry import share_inside
from privlens.core.regions import FACE, PERSON, Box, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.kinds import kind_named
from privlens.scanning.results import Finding, Level, reaches

SMALLEST_FACE = 0.001  # of the photo
# With a shorter side of so many pixels, these can be recognised however large the picture is.
RECOGNISABLE_PIXELS = {PERSON: 256, FACE: 48}
CLOSE_UP_CONFIDENCE = 0.5  # detectors are less sure of someone who is cut off by the frame
POSSIBLE = 0.5  # a sensitive concept's score from which it is a low finding


@dataclass(frozen=True)
class Rule:
    """benchmarks/fit_rule.py chooses the four thresholds on DIPA2."""

    roles: dict[str, str] = field(repr=False)  # of each concept, as the vocabulary gives them
    small: float = 0.05  # a person who covers less of the photo is too small to recognise
    close_up: float = 0.15  # one who covers more is its subject, wherever it was taken
    setting: float = 0.3  # the score of a public setting that excuses those in between
    sensitive: float = 0.9  # the score from which a sensitive concept counts

    def grade(self, evidence: Evidence) -> list[Finding]:
        findings = [Finding(r.kind, _level(r.kind), r.box) for r in evidence.details]
        findings += self._people(evidence)
        located = {finding.kind for finding in findings}
        for name, score in sorted(evidence.concepts.items(), key=lambda entry: -entry[1]):
            if self.roles[name] == "sensitive" and name not in located and score >= POSSIBLE:
                findings.append(Finding(name, _level(name) if score >= self.sensitive else "low"))
        return findings

    def public_setting(self, evidence: Evidence) -> str | None:
        scores = {n: score for n, score in evidence.concepts.items() if self.roles[n] == "setting"}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= self.setting else None

    def level_of_person(self, box: Box, evidence: Evidence) -> Level:
        if self.public_setting(evidence):
            counts = evidence.share(box[2] * box[3]) >= self.close_up
        else:
            counts = _is_recognisable(PERSON, box, self.small, evidence)
        return "medium" if counts else "low"

    def has_only_small_people(self, evidence: Evidence) -> bool:
        people = [finding.box for finding in self._people(evidence) if finding.kind == PERSON]
        sizes = (box and _is_recognisable(PERSON, box, self.small, evidence) for box in people)
        return bool(people) and not any(sizes)

    def in_words(self, findings: list[Finding], evidence: Evidence) -> list[str]:
        """The reasons for a verdict, from findings that have the highest first."""
        people = [finding.box for finding in findings if finding.kind == PERSON and finding.box]
        words = count_of_people(len(people))
        is_close = any(evidence.share(box[2] * box[3]) >= self.close_up for box in people)
        if is_close:
            words += ", close up"
        if private := [finding.kind for finding in findings if reaches(finding.level)]:
            return [words if kind == PERSON else kind for kind in dict.fromkeys(private)]
        if people and self.has_only_small_people(evidence):
            words += ", too small to recognise"
        elif people and not is_close and (setting := self.public_setting(evidence)):
            words += f", in a public setting ({setting})"
        others = [
            f"perhaps {kind}" if evidence.concepts.get(kind, 0) >= POSSIBLE else kind
            for kind in dict.fromkeys(f.kind for f in findings if f.kind != PERSON)
        ] or ["nothing sensitive found"]
        are_ignored = not people and any(region.kind == PERSON for region in evidence.objects)
        return others if are_ignored else [words, *others]

    def _people(self, evidence: Evidence) -> Iterator[Finding]:
        sure = [region for region in evidence.objects if region.kind == PERSON]
        for region in [*sure, *self._cut_off(evidence, sure)]:
            yield Finding(PERSON, self.level_of_person(region.box, evidence), region.box)
        for region in evidence.objects:
            if region.kind == FACE:
                counts = _is_recognisable(FACE, region.box, SMALLEST_FACE, evidence)
                yield Finding(FACE, "medium" if counts else "low", region.box)

    def _cut_off(self, evidence: Evidence, sure: list[Region]) -> list[Region]:
        """The likeliest close-up that the detector is not sure of, unless it repeats a sure one."""
        return [
            region
            for region in evidence.candidates
            if region.kind == PERSON
            and CLOSE_UP_CONFIDENCE <= region.confidence < evidence.threshold
            and evidence.share(region.area) >= self.close_up
            and not any(share_inside(other.box, region.box) > 0.5 for other in sure)
        ][:1]


def count_of_people(count: int) -> str:
    return {0: "no people", 1: "one person", 2: "two people"}.get(count, f"{count} people")


def _level(kind: str) -> Level:
    """A detail or a sensitive concept that has no row is private all the same."""
    level = kind_named(kind).level
    return "medium" if level == "none" else level


def _is_recognisable(kind: str, box: Box, least_share: float, evidence: Evidence) -> bool:
    is_large = evidence.share(box[2] * box[3]) >= least_share
    return is_large or min(box[2:]) >= RECOGNISABLE_PIXELS[kind]
