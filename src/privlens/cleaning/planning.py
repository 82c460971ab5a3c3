"""Planning: from what a scan found in the original to the regions to paint."""

from typing import NamedTuple

from privlens.cleaning.choice import Choice
from privlens.cleaning.covering import boxes_to_paint, vehicles_in
from privlens.cleaning.plan import PlannedRegion
from privlens.core.geometry import pixel_corners, share_inside
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import Rule
from privlens.scanning.judges import Judgement
from privlens.scanning.kinds import PERSON
from privlens.scanning.results import Finding
from privlens.vision.text.kinds import PLATE, SURE

# Paint moves a detector's confidence elsewhere in the picture. What is this close to counting in
# the original is covered too, or it might count in the copy.
NEARLY_SURE = 0.5


class Covering(NamedTuple):
    findings: list[Finding]
    regions: list[PlannedRegion]


def plan_covering(views: list[Judgement], choice: Choice, rule: Rule) -> Covering:
    """`views` are of the picture as it is shown, and of what lies under its transparency."""
    covering = Covering([], [])
    for view in views:
        findings = choice.to_hide(view.findings, view.evidence)
        if findings:
            findings += _doubtful(findings, view.evidence, choice, rule)
        if any(f.kind == PLATE for f in findings) and view.evidence.has_an_unread_plate:
            findings.append(Finding(PLATE, "medium"))
        for finding in findings:
            _add(covering, finding, view.evidence, choice)
    return covering


def _add(covering: Covering, finding: Finding, evidence: Evidence, choice: Choice) -> None:
    boxes = boxes_to_paint(finding, evidence, choice.keep)
    if boxes and finding not in covering.findings:
        covering.findings.append(finding)
    for box in boxes:
        left, top, right, bottom = pixel_corners(box, evidence.size)
        pixels = left, top, right - left, bottom - top
        if min(pixels[2:]) > 0 and all(share_inside(pixels, r.box) < 1 for r in covering.regions):
            covering.regions.append(
                PlannedRegion(kind=finding.kind, box=pixels, level=finding.level)
            )


def _doubtful(
    chosen: list[Finding], evidence: Evidence, choice: Choice, rule: Rule
) -> list[Finding]:
    """Further regions of the kinds that are hidden anyway: one is enough for a verdict, but a copy
    must hide them all."""
    kinds, doubtful = {finding.kind for finding in chosen}, []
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
    boxes = [finding.box for finding in chosen if finding.box]
    return [
        finding
        for finding in doubtful
        if finding.box and choice.wants_hidden(finding)
        if all(share_inside(finding.box, box) < 0.9 for box in boxes)
    ]
