"""Planning: from what a scan found in the original to the regions to paint."""

from dataclasses import dataclass, field

from privlens.core.geometry import around, pixel_corners, share_inside
from privlens.core.regions import FACE, PERSON, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import Rule
from privlens.scanning.judges import Judgement
from privlens.scanning.results import Finding
from privlens.sharing.choice import Choice
from privlens.sharing.covering import leaves_read_text, regions_to_paint, vehicles_in, with_margin
from privlens.sharing.people import without_repeats
from privlens.sharing.plan import PlannedRegion
from privlens.sharing.things import Part, Thing
from privlens.vision.text.kinds import PLATE, SURE

# Paint moves a detector's confidence elsewhere in the picture. What is this close to counting in
# the original is covered too, or it might count in the copy.
NEARLY_SURE = 0.5
MIN_SURE_FACE_CONFIDENCE = 0.95
PARTS: dict[str, Part] = {PERSON: "person", FACE: "face"}
# Each finding to hide, with the regions that would hide it.
Parts = list[tuple[Finding, list[Region]]]


def parts_to_cover(view: Judgement, choice: Choice, rule: Rule) -> Parts:
    findings = _to_cover(view, choice, rule)
    return [(finding, regions_to_paint(finding, view.evidence, choice)) for finding in findings]


def people_among(parts: Parts) -> list[Region]:
    """Those who are to be covered by their outlines."""
    people = (r for finding, regions in parts for r in regions if _gets_an_outline(finding, r))
    return list(dict.fromkeys(people))


def _gets_an_outline(finding: Finding, region: Region) -> bool:
    """A silhouette still says much of someone who is undressed, or on a passport."""
    return region.kind == PERSON and finding.level != "high"


@dataclass
class Covering:
    """Every person and every face is a thing of its own, whatever else covers them. Otherwise
    showing one would show another."""

    findings: list[Finding] = field(default_factory=list)
    things: list[Thing] = field(default_factory=list)
    outlined: list[Region] = field(default_factory=list)  # the boxes of those who got an outline
    left_readable: set[str] = field(default_factory=set)  # kinds, but for their details

    def to_paint(self) -> list[Region]:
        return [region.as_region() for thing in self.things for region in thing.regions]

    def add(self, parts: Parts, outlined: list[Region], evidence: Evidence, choice: Choice) -> None:
        """For one view of the picture. `outlined` has a region for each part of `people_among`,
        with that person's box, and with its outline unless that is in doubt."""
        self.outlined += [region._replace(outline=None) for region in outlined if region.outline]
        faces = (each for each in evidence.candidates if each.kind == FACE)
        sure_faces = {with_margin(f).box for f in faces if f.confidence >= MIN_SURE_FACE_CONFIDENCE}
        for finding, regions in parts:
            if not finding.box and leaves_read_text(finding.kind, evidence, choice):
                self.left_readable.add(finding.kind)
            if regions and finding not in self.findings:
                self.findings.append(finding)
            for region in regions:
                pieces = [region]
                if _gets_an_outline(finding, region):
                    pieces = [_in_its_own_box(each) for each in outlined if each.box == region.box]
                inside = (_planned(finding, piece, evidence.size) for piece in pieces)
                if planned := [each for each in inside if each]:
                    is_doubtful = region.kind == FACE and region.box not in sure_faces
                    self._add(Thing(PARTS.get(region.kind, "other"), planned, "", is_doubtful))
        self.things = without_repeats(self.things)

    def _add(self, thing: Thing) -> None:
        if not any(_is_a_part_of(thing, other) for other in self.things):
            self.things.append(thing)


def _is_a_part_of(thing: Thing, other: Thing) -> bool:
    if thing.part != other.part or (thing.level == "high") != (other.level == "high"):
        return False
    if [r.outline or r.box for r in thing.regions] == [r.outline or r.box for r in other.regions]:
        return True
    is_of_its_kind = thing.part == "other" and thing.kind == other.kind
    return is_of_its_kind and not other.is_outlined and share_inside(thing.box, other.box) == 1


def _in_its_own_box(piece: Region) -> Region:
    if not piece.outline:
        return piece
    return piece._replace(box=around((*point, 0, 0) for point in piece.outline))


def _planned(finding: Finding, region: Region, size: tuple[int, int]) -> PlannedRegion | None:
    """None if it lies outside the picture."""
    left, top, right, bottom = pixel_corners(region.box, size)
    if left == right or top == bottom:
        return None
    box = left, top, right - left, bottom - top
    outline = list(region.outline) if region.outline else None
    return PlannedRegion(kind=finding.kind, box=box, outline=outline, level=finding.level)


def _to_cover(view: Judgement, choice: Choice, rule: Rule) -> list[Finding]:
    findings = choice.to_hide(view.findings, view.evidence)
    findings += _doubtful(findings, view.evidence, choice, rule)
    if any(f.kind == PLATE for f in findings) and view.evidence.has_an_unread_plate:
        findings.append(Finding(PLATE, "medium"))
    return findings


def _doubtful(
    chosen: list[Finding], evidence: Evidence, choice: Choice, rule: Rule
) -> list[Finding]:
    """Further regions of the kinds that are hidden anyway: one is enough for a verdict, but a copy
    must hide them all."""
    kinds, doubtful = {finding.kind for finding in chosen} | (choice.hide & {PERSON}), []
    kinds |= {FACE} if choice.hides_faces else set()
    for region in evidence.candidates:
        if region.kind in kinds and NEARLY_SURE <= region.confidence < evidence.threshold:
            level = rule.level_of_person(region.box, evidence) if region.kind == PERSON else "none"
            doubtful.append(Finding(region.kind, level, region.box))
    if PLATE in kinds:
        doubtful += [
            Finding(PLATE, "medium", region.box)
            for region in evidence.text
            if region.kind == PLATE and region.confidence < SURE
            if any(share_inside(region.box, vehicle) > 0.5 for vehicle in vehicles_in(evidence))
        ]
    # A person's box is not all painted, so another may lie within it.
    boxes = [f.box for f in chosen if f.box and f.kind != PERSON]
    return [
        finding
        for finding in doubtful
        if finding.box and choice.wants_hidden(finding)
        if all(share_inside(finding.box, box) < 0.9 for box in boxes)
    ]
