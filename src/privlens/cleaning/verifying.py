"""Verifying: what a scan of the copy still finds. It only reports, and changes no plan.

The paint is never evidence. A grey box can look like a plate, a screen or a line of text, so only
what lies outside it counts, and only as far as the original shows it too.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from privlens.cleaning.choice import Choice
from privlens.cleaning.covering import LOCATING_CONFIDENCE, parts_of, vehicles_in
from privlens.cleaning.painted import painted_share
from privlens.cleaning.planning import Covering
from privlens.core.geometry import around, share_inside, widened
from privlens.core.regions import Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import RuleJudge
from privlens.scanning.kinds import kind_named
from privlens.scanning.results import Finding, reaches
from privlens.vision.text.kinds import PLATE, SURE, TEXT

UNDER_THE_PAINT = 0.5  # a region that is painted this far is the paint itself, or its edge
CLEARLY_READ = 0.8  # the reader's confidence in a line. It gives less to the edges of boxes
SURROUNDINGS = 0.25  # of the painted part's size, on each side


class Verified(NamedTuple):
    left: list[Finding]  # all that is private
    failed: list[Finding]  # all that was to be hidden


def verify(
    original: Evidence,
    copy: Evidence,
    covering: Covering,
    choice: Choice,
    judge: RuleJudge,
    concepts_without: Callable[[Region], dict[str, float]],
) -> Verified:
    """`concepts_without` scores the copy again, with one more region painted."""
    painted = [region.as_region() for region in covering.regions]
    evidence = _outside_the_paint(original, copy, painted, judge.rule.roles) if painted else copy
    covered = {finding.kind for finding in covering.findings}

    def shows(finding: Finding) -> bool:
        """A blanked passport still looks like a passport. That does not count, if nothing on it
        can be read, and if it is the blanked one that looks so."""
        if finding.box or finding.kind not in covered:
            return True
        if finding.kind == PLATE:  # the lines that are left on a vehicle are its badges
            plates = [region.box for region in painted if region.kind == PLATE]
            overlaps = [share_inside(box, v) for box in plates for v in vehicles_in(original)]
            return max(overlaps, default=1) < 0.5
        if parts_of(kind_named(finding.kind, has_box=False).cover, _clear(evidence), choice.keep):
            return True
        if finding.level != "high":
            return False
        hull = around(region.box for region in covering.regions)
        surroundings = widened(hull, SURROUNDINGS * hull[2], SURROUNDINGS * hull[3])
        scores = concepts_without(Region(finding.kind, 1.0, surroundings))
        return scores.get(finding.kind, 0) >= judge.rule.sensitive

    findings = judge.weigh(evidence, choice.keep).findings
    private = [finding for finding in findings if reaches(finding.level)]
    to_hide = choice.to_hide(findings, _clear(evidence) if painted else evidence)
    showing = [finding for finding in dict.fromkeys(private + to_hide) if shows(finding)]
    return Verified([f for f in showing if f in private], [f for f in showing if f in to_hide])


def _outside_the_paint(
    original: Evidence, copy: Evidence, painted: list[Region], roles: dict[str, str]
) -> Evidence:
    def is_outside(region: Region) -> bool:
        return painted_share(region.box, painted) < UNDER_THE_PAINT

    def is_in_the_original(region: Region) -> bool:
        return any(
            other.kind == region.kind
            and other.confidence >= LOCATING_CONFIDENCE
            and min(share_inside(region.box, other.box), share_inside(other.box, region.box)) > 0.5
            for other in original.candidates
        )

    objects = [r for r in copy.candidates if is_in_the_original(r) and is_outside(r)]
    text = [r for r in copy.text if (r.kind != PLATE or r.confidence >= SURE) and is_outside(r)]
    # Paint may hide what is sensitive. It does not move the photo to another setting.
    concepts = {
        name: score if roles[name] == "setting" else min(score, copy.concepts.get(name, 0))
        for name, score in original.concepts.items()
    }
    return replace(copy, candidates=objects, text=text, concepts=concepts)


def _clear(evidence: Evidence) -> Evidence:
    """Without the objects and the lines of which the finders are not sure."""
    text = [r for r in evidence.text if r.kind != TEXT or r.confidence >= CLEARLY_READ]
    return replace(evidence, candidates=evidence.objects, text=text)
