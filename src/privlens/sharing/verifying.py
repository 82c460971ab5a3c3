"""Verifying: what a scan of the copy still finds. It only reports, and changes no plan.

The paint is never evidence. A grey box can look like a plate, a screen or a line of text, so only
what lies outside it counts, and only as far as the original shows it too.
"""

from dataclasses import replace
from typing import NamedTuple

from privlens.core.geometry import around, share_inside, widened
from privlens.core.regions import FACE, PERSON, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import POSSIBLE, Rule
from privlens.scanning.judges import RuleJudge
from privlens.scanning.kinds import kind_named
from privlens.scanning.results import Finding, reaches
from privlens.sharing.choice import Choice
from privlens.sharing.covering import CLEARLY_READ, LOCATING_CONFIDENCE, parts_of, vehicles_in
from privlens.sharing.painted import painted_share
from privlens.sharing.planning import Covering
from privlens.vision.finder import Look, Search
from privlens.vision.text.kinds import CODE, PLATE, STORED_KINDS, SURE, TEXT

UNDER_THE_PAINT = 0.5  # a region that is painted this far is the paint itself, or its edge
SURE_BESIDE_PAINT = 0.875  # with a face gone, its neck or a hand beside it passes for one
SURROUNDINGS = 0.25  # of the painted part's size, on each side


class Verified(NamedTuple):
    left: list[Finding]  # all that is private
    failed: list[Finding]  # all that was to be hidden
    weighed: Evidence  # from which they follow


class Seen(NamedTuple):
    """In the copy."""

    look: Look
    evidence: Evidence
    concepts_without_surroundings: dict[str, float]


def surroundings_to_score(covering: Covering, original: Evidence, rule: Rule) -> Region | None:
    """If a covered kind may still be high in the copy, the concepts are also to be scored with
    this region painted."""
    high = {f.kind for f in covering.findings if kind_named(f.kind).level == "high"}
    if not any(original.concepts.get(kind, 0) >= rule.sensitive for kind in high):
        return None
    hull = around(thing.box for thing in covering.things)
    return Region("", 1.0, widened(hull, SURROUNDINGS * hull[2], SURROUNDINGS * hull[3]))


def look_to_verify(original: Evidence, covering: Covering, choice: Choice, rule: Rule) -> Look:
    """What the paint may have changed. All else is taken to be as in the original."""
    kinds, searches = {thing.kind for thing in covering.things}, set[Search]()
    if FACE in kinds or (covering.outlined and choice.hides_faces):
        searches.add("faces")
    if kinds - {FACE, *(region.kind for region in original.text)}:
        searches.add("objects")
    if any(
        score >= POSSIBLE and (rule.roles[name] == "sensitive" or name in choice.hide)
        for name, score in original.concepts.items()
    ):
        searches.add("concepts")
    painted = covering.to_paint()
    lines = (line.box for line in original.text if painted_share(line.box, painted) > 0)
    if areas := tuple(widened(box, *[min(box[2:])] * 2) for box in lines):
        searches.add("text")
    return Look(frozenset(searches), text_areas=areas)


def verify(
    original: Evidence,
    seen: Seen,
    covering: Covering,
    choice: Choice,
    judge: RuleJudge,
    files: list[str],
) -> Verified:
    """`files` are the hashes by which the user may have taught the picture."""
    look, copy, concepts_without_surroundings = seen
    painted = covering.to_paint()
    evidence = (
        _outside_the_paint(original, copy, look, covering, judge.rule) if painted else original
    )
    covered = {finding.kind for finding in covering.findings} | covering.left_readable

    def shows(finding: Finding) -> bool:
        """A blanked passport still looks like a passport. That does not count, if nothing on it
        can be read, and if it is the blanked one that looks so."""
        if finding.box or finding.kind not in covered:
            return True
        if finding.kind in covering.left_readable:
            return False
        if finding.kind == PLATE:  # the lines that are left on a vehicle are its badges
            plates = [region.box for region in painted if region.kind == PLATE]
            overlaps = [share_inside(box, v) for box in plates for v in vehicles_in(original)]
            return max(overlaps, default=1) < 0.5
        if parts_of(finding.kind, _clear(evidence), choice):
            return True
        if finding.level != "high":
            return False
        return concepts_without_surroundings.get(finding.kind, 1) >= judge.rule.sensitive

    findings = judge.weigh(evidence, choice.keep, files).findings
    private = [finding for finding in findings if reaches(finding.level)]
    to_hide = choice.to_hide(findings, _clear(evidence) if painted else evidence)
    showing = [finding for finding in dict.fromkeys(private + to_hide) if shows(finding)]
    left = [finding for finding in showing if finding in private]
    return Verified(left, [finding for finding in showing if finding in to_hide], evidence)


def _outside_the_paint(
    original: Evidence, copy: Evidence, look: Look, covering: Covering, rule: Rule
) -> Evidence:
    painted = covering.to_paint()

    def is_outside(region: Region) -> bool:
        """A detector takes a silhouette for the person."""
        paint = painted + covering.outlined if region.kind == PERSON else painted
        return painted_share(region.box, paint, region.outline) < UNDER_THE_PAINT

    def is_among(region: Region, others: list[Region]) -> bool:
        return any(
            other.kind == region.kind
            and other.confidence >= LOCATING_CONFIDENCE
            and min(share_inside(region.box, other.box), share_inside(other.box, region.box)) > 0.5
            for other in others
        )

    def is_a_missed_face(region: Region) -> bool:
        around_it = widened(region.box, region.box[2] / 4, region.box[3] / 4)
        return region.confidence >= SURE_BESIDE_PAINT or not painted_share(around_it, painted)

    objects = [r for r in copy.objects if r.kind == FACE and is_a_missed_face(r)]
    if "objects" in look.searches:
        objects += [
            r for r in copy.candidates if r.kind != FACE and is_among(r, original.candidates)
        ]
    else:
        objects += [r for r in original.candidates if not is_among(r, objects)]
    # With words gone from a sentence, others may pass for a name or a password. Numbers do not.
    # Rows of covers can pass for a bar code.
    again = [r for r in copy.text if r.kind in STORED_KINDS and r.kind != CODE]
    again = [region for region in again if not is_among(region, original.text)]
    text = [r for r in original.text + again if r.kind != PLATE or r.confidence >= SURE]
    # Paint may hide what is sensitive. It does not move the photo to another setting.
    concepts = {
        name: score if rule.roles[name] == "setting" else min(score, copy.concepts.get(name, score))
        for name, score in original.concepts.items()
    }
    objects, text = list(filter(is_outside, objects)), list(filter(is_outside, text))
    return replace(original, candidates=objects, text=text, concepts=concepts)


def _clear(evidence: Evidence) -> Evidence:
    """Without the objects and the lines of which the finders are not sure."""
    text = [r for r in evidence.text if r.kind != TEXT or r.confidence >= CLEARLY_READ]
    return replace(evidence, candidates=evidence.objects, text=text)
