"""Telling the people of a group apart: which covers are one person, whose face is whose, and how
to show one person without their neighbours. In doubt, the answer is the one that covers more."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import shapely

from privlens.core.geometry import intersection_over_union, pixel_corners
from privlens.sharing.covering import FACE_MARGIN
from privlens.sharing.plan import PlannedRegion
from privlens.sharing.things import Thing, shape_of
from privlens.vision.outlines.finder import MARGIN as OUTLINE_MARGIN

# Two outlines are one person if the smaller lies this far in the larger, they overlap this much,
# and their tops differ by no more than this share of the height.
MIN_SHARE_OF_A_REPEAT, MIN_OVERLAP_OF_A_REPEAT, MAX_GAP_BETWEEN_TOPS = 0.85, 0.4, 0.05
MIN_OVERLAP_OF_REPEATED_BOXES = 0.85  # a box says less, so more is asked of it
MIN_SHARE_OF_A_PART = 0.7  # of a doubtful face within a sure one, such as its mouth
MIN_SHARE_OF_OWN_FACE = 0.8  # within the person's cover
MIN_WIDTH_OF_OWN_FACE = 0.75  # of the widest face there. A smaller one is a child's, or far away
# How far below the top of a person their face may start, in heights of the face and of the person.
MAX_GAP_IN_FACES, MAX_GAP_IN_BODIES = 0.6, 0.25
MAX_SHARE_OF_A_NEIGHBOUR = 0.75  # within a person's outline. With more, that person holds them
MIN_SHARE_OF_ONE_WHO_IS_HELD = 0.9  # within the outline of another, or of a whole group


def without_repeats(things: list[Thing]) -> list[Thing]:
    """Covers of the same person or face become one thing, which paints all that they did."""
    merged: list[Thing] = []
    for thing in sorted(things, key=lambda each: each.is_doubtful):
        for place, other in enumerate(merged):
            if _are_one_person(thing, other) or _is_a_part_of_the_face(thing, other):
                new = [region for region in thing.regions if region not in other.regions]
                merged[place] = replace(other, regions=other.regions + new)
                break
        else:
            merged.append(thing)
    return merged


def _is_a_part_of_the_face(thing: Thing, face: Thing) -> bool:
    if face.part != "face" or face.is_doubtful or not thing.is_doubtful:
        return False
    if not intersection_over_union(thing.box, face.box):
        return False
    inner = _without_margin(thing)
    return inner.intersection(_without_margin(face)).area > MIN_SHARE_OF_A_PART * inner.area


def _are_one_person(first: Thing, second: Thing) -> bool:
    if (first.part, second.part) != ("person", "person"):
        return False
    if (first.level == "high") != (second.level == "high"):
        return False
    boxes_overlap = intersection_over_union(first.box, second.box)
    if not (boxes_overlap and first.is_outlined and second.is_outlined):
        return boxes_overlap >= MIN_OVERLAP_OF_REPEATED_BOXES
    height = max(first.box[3], second.box[3])
    return (
        abs(first.box[1] - second.box[1]) <= MAX_GAP_BETWEEN_TOPS * height
        and max(first.share_in(second), second.share_in(first)) >= MIN_SHARE_OF_A_REPEAT
        and first.overlap(second) >= MIN_OVERLAP_OF_A_REPEAT
    )


def own_faces(things: list[Thing]) -> dict[str, Thing]:
    """By a person's id. No face has two owners, and a face that is not where a head would be has
    none. Outlines choose before boxes, and the small before the large who may hold them."""
    free = {thing.id: _without_margin(thing) for thing in things if thing.part == "face"}
    by_id = {thing.id: thing for thing in things}
    people = [thing for thing in things if thing.part == "person"]
    owned = {}
    for person in sorted(people, key=lambda each: (not each.is_outlined, each.shape.area)):
        inside = [
            by_id[name]
            for name, face in free.items()
            if person.shape.intersects(face)
            and face.intersection(person.shape).area >= MIN_SHARE_OF_OWN_FACE * face.area
        ]
        inside = [face for face in inside if not face.is_doubtful] or inside
        widest = max((face.box[2] for face in inside), default=0)
        heads = [
            face
            for face in inside
            if face.box[2] >= MIN_WIDTH_OF_OWN_FACE * widest and _is_at_the_top(face, person)
        ]
        if heads:
            owned[person.id] = min(heads, key=lambda face: _distance_from_the_top(face, person))
            del free[owned[person.id].id]
    return owned


def _is_at_the_top(face: Thing, person: Thing) -> bool:
    gap = face.box[1] - person.box[1]
    return gap <= max(MAX_GAP_IN_FACES * face.box[3], MAX_GAP_IN_BODIES * person.box[3])


def _distance_from_the_top(face: Thing, person: Thing) -> float:
    across = face.box[0] + face.box[2] / 2 - (person.box[0] + person.box[2] / 2)
    return abs(across) + abs(face.box[1] - person.box[1])


def around_the_kept(thing: Thing, kept: list[Thing], size: tuple[int, int]) -> list[PlannedRegion]:
    """Its cover, less what it must leave to those who are to show.

    A person's cover gives way to their faces. It gives way to their outlines if it is a plain box,
    or holds them whole; where two outlines only overlap, the pixel stays covered. A doubtful face
    gives way to a sure one, and nothing else gives way at all.
    """
    if thing.level == "high" or not (thing.part == "person" or thing.is_doubtful):
        return thing.regions
    faces = [each for each in kept if each.part == "face"]
    bodies = [each for each in kept if each.part == "person" and each.is_outlined]
    if thing.part == "face":
        faces, bodies = [face for face in faces if not face.is_doubtful], []
    bodies = [body for body in bodies if thing.share_in(body) <= MAX_SHARE_OF_A_NEIGHBOUR]
    held = [body for body in bodies if body.share_in(thing) >= MIN_SHARE_OF_ONE_WHO_IS_HELD]
    regions = []
    for region in thing.regions:
        shapes = [_without_margin(face, share=0.5) for face in faces]
        shapes += [_without_margin(body) for body in (held if region.outline else bodies)]
        shown = shapely.union_all(shapes)
        shape = shape_of(region)
        if shape.intersects(shown):
            pieces = _without_holes(shape.difference(shown))
            regions += [_as_region(piece, region, size) for piece in pieces]
        else:
            regions.append(region)
    return regions


def _without_margin(thing: Thing, share: float = 1) -> shapely.Geometry:
    """Less that share of the margin with which it is covered."""
    if thing.part == "face":  # its first region is the whole face
        oval = thing.regions[0]
        margin = min(oval.box[2:]) * FACE_MARGIN / (1 + 2 * FACE_MARGIN)
        inner = shape_of(oval).buffer(-share * margin)
        return shape_of(oval) if inner.is_empty else inner  # as for the thin band of a crowd
    return thing.shape.buffer(-share * OUTLINE_MARGIN * sqrt(thing.box[2] * thing.box[3]))


def _without_holes(shape: shapely.Geometry) -> Iterator[shapely.Polygon]:
    """An outline can have none, so a polygon is cut in two through each of its holes."""
    for polygon in shapely.get_parts(shape):
        if polygon.area < 1:
            continue
        if not polygon.interiors:
            yield polygon
            continue
        middle = shapely.Polygon(polygon.interiors[0]).representative_point().x
        left, top, right, bottom = polygon.bounds
        for half in ((left, top, middle, bottom), (middle, top, right, bottom)):
            yield from _without_holes(polygon.intersection(shapely.box(*half)))


def _as_region(
    piece: shapely.Polygon, whole: PlannedRegion, size: tuple[int, int]
) -> PlannedRegion:
    x, y, far_x, far_y = piece.bounds
    left, top, right, bottom = pixel_corners((x, y, far_x - x, far_y - y), size)
    return PlannedRegion(
        kind=whole.kind,
        level=whole.level,
        box=(left, top, max(right - left, 1), max(bottom - top, 1)),
        outline=[(round(x, 1), round(y, 1)) for x, y in piece.exterior.coords[:-1]],
    )
