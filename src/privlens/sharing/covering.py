"""Where to paint so that a finding is gone, for each way of covering in the table of kinds."""

from itertools import compress

import numpy as np

from privlens.core.geometry import around, share_inside, widened
from privlens.core.regions import FACE, PERSON, Box, Outline, Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.kinds import Cover, kind_named
from privlens.scanning.results import Finding
from privlens.sharing.choice import Choice
from privlens.vision.text.kinds import CODE, PLATE, TEXT, UNREAD, VEHICLES

SCREENS = ("tv", "laptop", "cell phone")
# What is known to be in the photo is taken to be where a detector is only this confident of it.
LOCATING_CONFIDENCE = 0.3
LARGEST_SCREEN = 0.8  # of the picture. Detectors take a whole screenshot for a screen
# As shares of a vehicle's width: the width of a plate, and the greatest height of a line on it.
PLATE_WIDTH, TALLEST_PLATE = 0.25, 0.15
PLATE_MARGINS = (0.5, 0.15)  # across and down, in heights of its line
FACE_MARGIN = 0.24  # of its box, on each side
CLEARLY_READ = 0.8  # the reader's confidence in a line. It gives less to the edges of boxes
DOCUMENT_MARGIN = 0.2  # around its lines, as a share of their extent
SHORTEST_WORD = 2  # times its height. What is shorter and unread is an icon
# The kinds that are painted in the place of a finding without a box.
PARTS = {
    Cover.DOCUMENT: (TEXT, PERSON, FACE, CODE),
    Cover.DETAILS: (TEXT,),
    Cover.TEXT: (TEXT,),
    Cover.SCREEN: (TEXT,),
    Cover.PEOPLE: (PERSON, FACE),
    Cover.TEXT_AND_PEOPLE: (TEXT, PERSON, FACE),
}


def regions_to_paint(finding: Finding, evidence: Evidence, choice: Choice) -> list[Region]:
    """With their margins. Empty where nothing can hide it, as with a home interior."""
    cover = kind_named(finding.kind, has_box=bool(finding.box)).cover
    if finding.box is None and cover is Cover.PLATE:
        return [Region(PLATE, 1, box) for box in _unread_plates(evidence)]
    if finding.box is None and cover is Cover.DOCUMENT:
        return _document(finding.kind, None, evidence, choice)
    if finding.box is None:
        return [with_margin(part) for part in parts_of(finding.kind, evidence, choice)]
    crowds = (region for region in evidence.candidates if region.outline)
    same = (r for r in (*evidence.text, *crowds) if (r.kind, r.box) == (finding.kind, finding.box))
    region = with_margin(next(same, Region(finding.kind, 1, finding.box)))
    if cover is Cover.DOCUMENT:
        return _document(finding.kind, region.box, evidence, choice)
    if cover is Cover.PLATE:  # with its other lines, which may not have been read
        lines = (line.box for line in _located(evidence, TEXT))
        box = around(
            [region.box, *(line for line in lines if share_inside(line, region.box) > 0.3)]
        )
        return [Region(PLATE, 1, box)]
    return [region]


def parts_of(kind: str, evidence: Evidence, choice: Choice) -> list[Region]:
    """The regions that stand for a finding without a box."""
    cover = kind_named(kind, has_box=False).cover
    if leaves_read_text(kind, evidence, choice):
        is_unread = (line.confidence < CLEARLY_READ for line in _located(evidence, TEXT))
        lines = [*compress(_located(evidence, TEXT), is_unread), *_located(evidence, UNREAD)]
        return [line for line in lines if max(line.box[2:]) > SHORTEST_WORD * min(line.box[2:])]
    if cover is Cover.SCREEN and (screens := _screens(evidence, choice)):
        return screens
    return _located(evidence, *(kind for kind in PARTS.get(cover, ()) if kind not in choice.keep))


def leaves_read_text(kind: str, evidence: Evidence, choice: Choice) -> bool:
    """On a letter or a screenshot the details are findings of their own. The other words stay,
    unless the user has named that kind."""
    cover = kind_named(kind).cover
    is_text = cover is Cover.DETAILS or (cover is Cover.SCREEN and not _screens(evidence, choice))
    return is_text and kind not in choice.hide and bool(_located(evidence, TEXT))


def _screens(evidence: Evidence, choice: Choice) -> list[Region]:
    screens = _located(evidence, *(kind for kind in SCREENS if kind not in choice.keep))
    return [each for each in screens if evidence.share(each.area) <= LARGEST_SCREEN]


def with_margin(region: Region) -> Region:
    """Boxes are tight, and a reader may miss a line's first or last character."""
    cover, box = kind_named(region.kind).cover, region.box
    thickness, length = sorted(box[2:])
    if cover is Cover.SPAN:  # the finder of text has left room at its ends
        return region._replace(box=widened(box, 1, 1))
    if cover is Cover.OVAL and region.outline:  # the heads of a crowd, with their margin
        return region
    if cover is Cover.OVAL:
        box = widened(box, 1 + FACE_MARGIN * box[2], 1 + FACE_MARGIN * box[3])
        return region._replace(box=box, outline=_oval(box))
    if cover is Cover.PLATE:
        box = widened(box, *(share * thickness for share in PLATE_MARGINS))
    elif cover is Cover.CODE:  # a bar code's box may span only the rows that were read
        box = widened(box, *(max(0.12 * side, (0.6 * length - side) / 2) for side in box[2:]))
    elif cover in (Cover.LINE, Cover.DOCUMENT):
        shares = (0.5 if side > thickness else 0.15 for side in box[2:])
        box = widened(box, *(2 + min(thickness, 80) * share for share in shares))
    else:
        box = widened(box, 1 + 0.02 * box[2], 1 + 0.02 * box[3])
    return Region(region.kind, region.confidence, box)


def _oval(box: Box) -> Outline:
    """Fuller than an ellipse, so that it holds the corners of a face's box."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points = box[:2] + (1 + np.sign(circle) * np.abs(circle) ** 0.75) / 2 * box[2:]
    return tuple((x, y) for x, y in points.round(1).tolist())


def _unread_plates(evidence: Evidence) -> list[Box]:
    """The photo shows a plate, but none was read. Any line on a vehicle may be a part of it."""
    vehicles, boxes = vehicles_in(evidence), []
    for line in _located(evidence, TEXT):
        box = with_margin(line._replace(kind=PLATE)).box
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


def _document(
    kind: str, machine_line: Box | None, evidence: Evidence, choice: Choice
) -> list[Region]:
    """All text and portraits, and all that lies between and just beside the page's lines: faint
    second portraits, signatures and codes escape every detector."""
    parts = [with_margin(part) for part in parts_of(kind, evidence, choice)]
    lines = [part.box for part in parts if part.kind == TEXT]
    if machine_line:
        parts.append(Region(kind, 1, machine_line))
        reach = 0.75 * max(machine_line[2:])  # the line spans the page, which is about this high
        margins = (reach if side < reach else 0.1 * reach for side in machine_line[2:])
        page = widened(machine_line, *margins)
        lines = [machine_line, *(line for line in lines if share_inside(line, page) > 0.5)]
    if not lines or {PERSON, FACE, CODE}.intersection(choice.keep):
        return parts
    hull = around(lines)
    # A machine-readable line marks the page's edges. Without one, they are somewhere further out.
    margin = 0 if machine_line else DOCUMENT_MARGIN * max(hull[2:])
    return [*parts, Region(kind, 1, widened(hull, margin, margin))]


def _located(evidence: Evidence, *kinds: str) -> list[Region]:
    return [
        region
        for region in (*evidence.candidates, *evidence.text)
        if region.kind in kinds and region.confidence >= LOCATING_CONFIDENCE
    ]
