"""Where to paint, so that a finding is gone."""

from privlens.core.boxes import Box, Found
from privlens.core.geometry import around, share_inside, widened
from privlens.scan.result import Finding
from privlens.scan.sight import FACE, PERSON, Sight
from privlens.vision.text import kinds

PAPERS = ("bank card", "letter or receipt", "form or document")
SCREENS = ("tv", "laptop", "cell phone")
OF_PEOPLE = ("child", "nudity", "portrait", "friends or family", "medical matter")
# Something that is known to be in the photo is taken to be where a detector half sees it.
HALF_SEEN = 0.3


def regions_of(finding: Finding, sight: Sight, keep: frozenset[str]) -> list[Box]:
    """Empty where no box can hide it, as with a home interior."""
    kind = finding.kind
    text, people = (_boxes(sight, keep, *names) for names in ([kinds.TEXT], [PERSON, FACE]))
    if kind == kinds.DOCUMENT:
        return _document(finding, sight, keep)
    if kind == kinds.PLATE and finding.box:  # with its other lines, which may not have been read
        near = with_margin(kind, finding.box)
        lines = (box[2:] for box in sight.read if box.category == kinds.TEXT)
        return [around([near, *(line for line in lines if share_inside(line, near) > 0.3)])]
    if finding.box:
        return [with_margin(kind, finding.box)]
    if kind in PAPERS:
        return text + people * (kind == "bank card")
    if kind == "screen or chat":
        return _boxes(sight, keep, *SCREENS) or text
    if kind == kinds.PLATE:
        vehicles = _boxes(sight, frozenset(), *kinds.VEHICLES)
        lines = (box[2:] for box in sight.read if box.category == kinds.TEXT)
        return [
            with_margin(kind, line)
            for line in lines
            if not vehicles or any(share_inside(line, vehicle) > 0.5 for vehicle in vehicles)
        ]
    return people + text * (kind == "medical matter") if kind in OF_PEOPLE else []


def with_margin(kind: str, box: Box) -> Box:
    """Boxes are tight, and a reader may miss a line's first or last character."""
    thickness = min(box[2:])
    if kind == kinds.PLATE:
        return widened(box, 0.8 * thickness, 0.35 * thickness)
    if kind == kinds.CODE:  # a bar code's box may span only the rows that were read
        return widened(
            box, *(max(0.12 * side, (max(box[2:]) * 0.6 - side) / 2) for side in box[2:])
        )
    if kind in kinds.KINDS:
        return widened(
            box, *(2 + min(thickness, 80) * (0.5 if s > thickness else 0.15) for s in box[2:])
        )
    share = 0.15 if kind == FACE else 0.02
    return widened(box, 1 + share * box[2], 1 + share * box[3])


def _document(finding: Finding, sight: Sight, keep: frozenset[str]) -> list[Box]:
    """All text and portraits. With a machine-readable line, all that lies between them too:
    faint second portraits, signatures and codes escape every detector."""
    text = _boxes(sight, keep, kinds.TEXT)
    parts = text + _boxes(sight, keep, PERSON, FACE, kinds.CODE)
    if not finding.box:
        return parts
    line = with_margin(kinds.DOCUMENT, finding.box)
    reach = 0.75 * max(line[2:])  # the line spans the page, which is about this high
    page = widened(line, *(reach if side < reach else 0.1 * reach for side in line[2:]))
    on_page = [box for box in text if share_inside(box, page) > 0.5]
    return [*parts, line if keep & {PERSON, FACE, kinds.CODE} else around([line, *on_page])]


def _boxes(sight: Sight, keep: frozenset[str], *categories: str) -> list[Box]:
    found: list[Found] = [*sight.detected, *sight.read]
    return [
        with_margin(box.category, box[2:])
        for box in found
        if box.category in {*categories} - keep and box.confidence >= HALF_SEEN
    ]
