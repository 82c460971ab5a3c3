"""Where to paint so that a finding is gone, for each way of covering in the table of kinds."""

from collections.abc import Collection

from privlens.core.geometry import around, share_inside, widened
from privlens.core.regions import Box, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.kinds import FACE, PERSON, Cover, kind_named
from privlens.scanning.results import Finding
from privlens.vision.text.kinds import CODE, PLATE, TEXT, VEHICLES

SCREENS = ("tv", "laptop", "cell phone")
# What is known to be in the photo is taken to be where a detector is only this confident of it.
LOCATING_CONFIDENCE = 0.3
LARGEST_SCREEN = 0.8  # of the picture. Detectors take a whole screenshot for a screen
# As shares of a vehicle's width: the width of a plate, and the greatest height of a line on it.
PLATE_WIDTH, TALLEST_PLATE = 0.25, 0.15
# The kinds that are painted in the place of a finding without a box.
PARTS = {
    Cover.DOCUMENT: (TEXT, PERSON, FACE, CODE),
    Cover.TEXT: (TEXT,),
    Cover.PEOPLE: (PERSON, FACE),
    Cover.TEXT_AND_PEOPLE: (TEXT, PERSON, FACE),
}


def boxes_to_paint(finding: Finding, evidence: Evidence, keep: Collection[str]) -> list[Box]:
    """Empty where no box can hide it, as with a home interior."""
    cover = kind_named(finding.kind, has_box=bool(finding.box)).cover
    if finding.box is None and cover is Cover.PLATE:
        return _unread_plates(evidence)
    if finding.box is None:
        return [with_margin(part.kind, part.box) for part in parts_of(cover, evidence, keep)]
    box = with_margin(finding.kind, finding.box)
    if cover is Cover.DOCUMENT:
        return _document(box, evidence, keep)
    if cover is Cover.PLATE:  # with its other lines, which may not have been read
        lines = (line.box for line in _located(evidence, TEXT))
        return [around([box, *(line for line in lines if share_inside(line, box) > 0.3)])]
    return [box]


def parts_of(cover: Cover, evidence: Evidence, keep: Collection[str]) -> list[Region]:
    """The regions that stand for a finding without a box."""
    if cover is Cover.SCREEN:
        screens = _located(evidence, *(kind for kind in SCREENS if kind not in keep))
        screens = [each for each in screens if evidence.share(each.area) <= LARGEST_SCREEN]
        return screens or parts_of(Cover.TEXT, evidence, keep)
    return _located(evidence, *(kind for kind in PARTS.get(cover, ()) if kind not in keep))


def with_margin(kind: str, box: Box) -> Box:
    """Boxes are tight, and a reader may miss a line's first or last character."""
    cover, (width, height) = kind_named(kind).cover, box[2:]
    thickness, length = sorted((width, height))
    if cover is Cover.PLATE:
        return widened(box, 0.8 * thickness, 0.4 * thickness)
    if cover is Cover.CODE:  # a bar code's box may span only the rows that were read
        return widened(box, *(max(0.12 * side, (0.6 * length - side) / 2) for side in box[2:]))
    if cover in (Cover.LINE, Cover.DOCUMENT):
        shares = (0.5 if side > thickness else 0.15 for side in box[2:])
        return widened(box, *(2 + min(thickness, 80) * share for share in shares))
    share = 0.15 if cover is Cover.WIDE_BOX else 0.02
    return widened(box, 1 + share * width, 1 + share * height)


def _unread_plates(evidence: Evidence) -> list[Box]:
    """The photo shows a plate, but none was read. Any line on a vehicle may be a part of it."""
    vehicles, boxes = vehicles_in(evidence), []
    for line in _located(evidence, TEXT):
        box = with_margin(PLATE, line.box)
        widths = [
            vehicle[2]
            for vehicle in vehicles
            if share_inside(line.box, vehicle) > 0.5 and line.box[3] < TALLEST_PLATE * vehicle[2]
        ]
        if widths or not vehicles:
            lacking = PLATE_WIDTH * min(widths, default=0) - box[2]
            boxes.append(widened(box, max(lacking, 0) / 2, 0))
    return boxes


def vehicles_in(evidence: Evidence) -> list[Box]:
    return [vehicle.box for vehicle in _located(evidence, *VEHICLES)]


def _document(machine_line: Box, evidence: Evidence, keep: Collection[str]) -> list[Box]:
    """All text and portraits, and all that lies between the page's lines: faint second portraits,
    signatures and codes escape every detector."""
    parts = parts_of(Cover.DOCUMENT, evidence, keep)
    boxes = [with_margin(part.kind, part.box) for part in parts]
    if {PERSON, FACE, CODE}.intersection(keep):
        return [*boxes, machine_line]
    reach = 0.75 * max(machine_line[2:])  # the line spans the page, which is about this high
    page = widened(machine_line, *(reach if s < reach else 0.1 * reach for s in machine_line[2:]))
    lines = (box for part, box in zip(parts, boxes, strict=True) if part.kind == TEXT)
    return [
        *boxes,
        around([machine_line, *(box for box in lines if share_inside(box, page) > 0.5)]),
    ]


def _located(evidence: Evidence, *kinds: str) -> list[Region]:
    return [
        region
        for region in (*evidence.candidates, *evidence.text)
        if region.kind in kinds and region.confidence >= LOCATING_CONFIDENCE
    ]
