"""Planning: from what a scan found in the original to the regions to paint."""

from collections.abc import Callable
from dataclasses import dataclass, field

from privlens.sharing.choice import Choice
from privlens.sharing.covering import FACE_MARGIN, leaves_read_text, regions_to_paint, vehicles_in
from privlens.sharing.painted import painted_share
from privlens.sharing.plan import PlannedRegion
from privlens.core.geometry import around, pixel_corners, share_inside, widened
from privlens.core.regions import FACE, PERSON, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import Rule
from privlens.scanning.judges import Judgement
from privlens.scanning.results import Finding
from privlens.vision.text.kinds import PLATE, SURE

# Paint moves a detector's confidence elsewhere in the picture. What is this close to counting in
# the original is covered too, or it might count in the copy.
NEARLY_SURE = 0.5
ENOUGH_OF_A_FACE = (
    0.9  # under a person's outline or another oval, for it to need no cover of its own
)
# From people to a region for each of their parts, with its outline unless that is in doubt.
Outliner = Callable[[list[Region]], list[Region]]


@dataclass
class Covering:
    findings: list[Finding] = field(default_factory=list)
    regions: list[PlannedRegion] = field(default_factory=list)
    outlined: list[Region] = field(default_factory=list)  # the boxes of those who got an outline
    left_readable: set[str] = field(default_factory=set)  # kinds, but for their details

    def to_paint(self) -> list[Region]:
        return [region.as_region() for region in self.regions]


def plan_covering(views: list[tuple[Judgement, Outliner]], choice: Choice, rule: Rule) -> Covering:
    """`views` are of the picture as it is shown, and of what lies under its transparency."""
    covering = Covering()
    for view, outliner in views:
        evidence, findings = view.evidence, _to_cover(view, choice, rule)
        covering.left_readable |= {
            f.kind for f in findings if not f.box and leaves_read_text(f.kind, evidence, choice)
        }
        parts = [(f, region) for f in findings for region in regions_to_paint(f, evidence, choice)]
        # A silhouette still says much of someone who is undressed, or on a passport.
        people = [(f, region) for f, region in parts if region.kind == PERSON and f.level != "high"]
        outlined = outliner(list(dict.fromkeys(region for _, region in people)))
        covering.outlined += [
            region._replace(outline=None) for region in outlined if region.outline
        ]
        for finding, region in sorted(parts, key=lambda part: part[1].kind == FACE):
            if (finding, region) in people:
                for part in (part for part in outlined if part.box == region.box):
                    box = (
                        around((*point, 0, 0) for point in part.outline)
                        if part.outline
                        else part.box
                    )
                    _add(covering, finding, part._replace(box=box), evidence.size)
            elif region.kind != FACE or not _is_covered(region, covering):
                _add(covering, finding, region, evidence.size)
    return covering


def _to_cover(view: Judgement, choice: Choice, rule: Rule) -> list[Finding]:
    findings = choice.to_hide(view.findings, view.evidence)
    findings += _doubtful(findings, view.evidence, choice, rule)
    if any(f.kind == PLATE for f in findings) and view.evidence.has_an_unread_plate:
        findings.append(Finding(PLATE, "medium"))
    return findings


def _is_covered(face: Region, covering: Covering) -> bool:
    margin = -FACE_MARGIN / (1 + 2 * FACE_MARGIN)
    box = widened(face.box, margin * face.box[2], margin * face.box[3])
    return painted_share(box, covering.to_paint()) >= ENOUGH_OF_A_FACE


def _add(covering: Covering, finding: Finding, region: Region, size: tuple[int, int]) -> None:
    if finding not in covering.findings:
        covering.findings.append(finding)
    left, top, right, bottom = pixel_corners(region.box, size)
    box, outline = (left, top, right - left, bottom - top), region.outline and list(region.outline)
    if min(box[2:]) > 0 and not any(
        share_inside(box, other.box) == 1 and other.outline in (None, outline)
        for other in covering.regions
    ):
        planned = PlannedRegion(
            kind=finding.kind, box=box, outline=outline or None, level=finding.level
        )
        covering.regions.append(planned)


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
