"""The finder of faces. OWL-ViT looks at the whole photo, then closer where it is in doubt.

Its thresholds were chosen on the model card's sample of WIDER FACE.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, sqrt

import numpy as np
from PIL import Image

from privlens.core.geometry import widened
from privlens.core.regions import FACE, PERSON, STORED_CONFIDENCE, Box, Region
from privlens.images.areas import Corners, merged_areas
from privlens.images.photos import Photo
from privlens.settings.vision import OWL_VIT, OWL_VIT_REVISION
from privlens.vision.finder import Observation, region_from_corners
from privlens.vision.networks import Source
from privlens.vision.on_demand import OnDemand
from privlens.vision.owl.boxes import corners_of, distinct, scores_of
from privlens.vision.owl.crowds import crowds
from privlens.vision.owl.words import FOR_WORDS
from privlens.vision.pixels import Pixels
from privlens.vision.placement import Placement
from privlens.vision.weights import FOR_PHOTOS

OWL = Source(
    "privlens.vision.owl.face_network:FaceProposals",
    OWL_VIT,
    OWL_VIT_REVISION,
    FOR_PHOTOS + FOR_WORDS,
    in_8_bits="transformer",
)
SIDE, PATCH = 768, 32  # the network's largest picture, and the square that proposes one box
# A zoom is the network's pixels for each of the photo's. These are the factor between two looks,
# the least factor that is worth another look, and the largest zoom.
CLOSER, WORTH_IT, CLOSEST = 2.2, 1.4, 2.0
MOST_PIXELS = 6 * SIDE**2  # that the network is shown at one zoom
# A closer look is for faces that are this narrow to the network, but not that narrow in the photo.
SMALL, SMALLEST = 56, 7
# The least score of a face on a person, by its size in the first look: a false one that is small
# costs little.
SIZES, LEAST_SCORES = (40, 200), (0.02, 0.08)
TRACE, SURE = 0.015, 0.1  # worth a closer look; a face wherever it is
# OWL-ViT's scores are low. As confidences, they are put on the scale of the detector of objects.
SCORES, CONFIDENCES = (0.02, SURE, 0.5), (0.5, 0.8, 1.0)
PERHAPS_A_PERSON, LIKELY_A_PERSON = 0.1, 0.5
CROWD = 12  # among this many small faces and people, there are more that the first look has missed
# With this many heads that are narrower than so many of the network's pixels in the first look,
# there is one more look, this much closer. Faces of four pixels need no less than larger ones.
MIN_HEADS_IN_A_CROWD, MAX_HEAD_IN_A_CROWD = 18, 27
CLOSER_IN_A_CROWD = 5.1
MIN_SCORE_IN_A_CROWD = 0.006  # of a trace
MAX_ELONGATION = 2.2  # of a face's box
# Faces are looked for if the detector is this confident of a person, or these concepts this likely.
MIN_CONFIDENCE_FOR_FACES = 0.2
WITH_FACES = ("portrait", "friends or family", "child", "identity document", "books or posters")


def may_show_a_face(found: Observation) -> bool:
    """The one gate before a search for faces."""
    confidences = [region.confidence for region in found.objects if region.kind == PERSON]
    confidences.append(sum(found.concepts.get(name, 0) for name in WITH_FACES))
    return max(confidences) >= MIN_CONFIDENCE_FOR_FACES


class FaceFinder:
    """Only a thorough look goes closer."""

    def __init__(self, place: Placement) -> None:
        self._network = OnDemand(OWL, place)

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [
            replace(before, objects=before.objects + self._faces(photo, before))
            for photo, before in zip(photos, known, strict=True)
        ]

    def _faces(self, photo: Photo, known: Observation) -> list[Region]:
        photo = photo.in_detail or photo
        image, whole = photo.image, (0, 0, *photo.image.size)
        people, perhaps = (_people(photo, known, c) for c in (LIKELY_A_PERSON, PERHAPS_A_PERSON))
        zoom = max(SIDE / max(image.size), SIDE / 2 / min(image.size))
        if known.look.min_face_size:
            zoom = min(zoom, PATCH / known.look.min_face_size * photo.size[0] / image.width)
        first_zoom = zoom
        looks = [self._look(image, [whole], zoom)]
        is_crowd = len([*_small_faces(*looks[0], zoom), *_small_heads(perhaps, zoom)]) >= CROWD
        while known.look.is_thorough:
            in_doubt = [
                *_small_faces(*looks[-1], zoom),
                *_small_heads(people, zoom),
                *_heads_without_a_face(*looks[-1], people, zoom),
            ]
            areas = [whole] if is_crowd and len(looks) == 1 else merged_areas(in_doubt, image.size)
            pixels = sum((right - left) * (bottom - top) for left, top, right, bottom in areas)
            # A very small photo is enlarged as far as that already, and still gets a second look.
            closest = CLOSEST if WORTH_IT * first_zoom < CLOSEST else CLOSER * first_zoom
            closer = min(CLOSER * zoom, closest, sqrt(MOST_PIXELS / max(pixels, 1)))
            if not areas or closer < WORTH_IT * zoom:
                break
            looks.append(self._look(image, areas, zoom := closer))
        corners, scores = map(np.concatenate, zip(*looks, strict=True))
        scores = scores * _are_faces(corners, scores, perhaps, first_zoom)
        whole_crowds = []
        traces = _people(photo, known, STORED_CONFIDENCE)  # few in a dense crowd score higher
        if known.look.is_thorough and (crowd := self._in_a_crowd(image, traces, first_zoom)):
            corners, scores = map(np.concatenate, zip((corners, scores), crowd, strict=True))
            outlines = crowds(crowd[0], are_faces=crowd[1] >= LEAST_SCORES[0])
            whole_crowds = [_as_one_face(outline, photo) for outline in outlines]
        confidences = np.interp(scores, SCORES, CONFIDENCES).tolist()
        return whole_crowds + [
            region_from_corners(FACE, confidences[n], corners[n].tolist(), photo)
            for n in distinct(corners, scores, LEAST_SCORES[0], iou=0.5)
        ]

    def _in_a_crowd(
        self, image: Image.Image, people: np.ndarray, first_zoom: float
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The detector sees only a crowd's front rows, and the first looks few of its faces. So
        all that lies behind those rows is searched closely, and a weak face needs no person."""
        widest = MAX_HEAD_IN_A_CROWD / first_zoom
        widths = np.array([_head_width(*sides) for sides in people[:, 2:]])
        small, widths = people[widths < widest], widths[widths < widest]
        if len(small) < MIN_HEADS_IN_A_CROWD:
            return None
        bottom = min(image.height, max(1, ceil((small[:, 1] + 3 * widths).max())))
        zoom = CLOSER_IN_A_CROWD * first_zoom
        # All of it: where the detector sees the most people, they may all face away.
        corners, scores = self._look(image, [(0, 0, image.width, bottom)], zoom)
        sizes = corners[:, 2:] - corners[:, :2]
        is_a_head = (sizes[:, 0] < widest) & (sizes.max(1) < MAX_ELONGATION * sizes.min(1))
        traces = distinct(corners, scores * is_a_head, MIN_SCORE_IN_A_CROWD, iou=0.5)
        return corners[traces], scores[traces]

    def _look(
        self, image: Image.Image, areas: list[Corners], zoom: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every proposal's corners in the image (proposals, 4), and its score."""
        network = self._network.loaded()
        prepare = Pixels(network.folder)
        corners, scores = [], []
        for window in (window for area in areas for window in _windows(area, zoom)):
            part = image.crop(window)
            size = [min(SIDE, PATCH * max(2, round(side * zoom / PATCH))) for side in part.size]
            (proposals,), prompt = network(prepare(part, (size[0], size[1])))
            square = SIDE * part.width / size[0], SIDE * part.height / size[1]
            corners.append(corners_of(proposals, square) + window[:2] * 2)
            scores.append(scores_of(proposals, prompt)[:, 0])
        return np.concatenate(corners), np.concatenate(scores)


def _as_one_face(outline: np.ndarray, photo: Photo) -> Region:
    corners = [*outline.min(0).tolist(), *outline.max(0).tolist()]
    points = (outline * photo.size[0] / photo.image.width).round(1).tolist()
    region = region_from_corners(FACE, CONFIDENCES[0], corners, photo)
    return region._replace(outline=tuple((x, y) for x, y in points))


def _people(photo: Photo, known: Observation, least: float) -> np.ndarray:
    """(people, 4): their boxes in the pixels of `photo.image`."""
    boxes = [r.box for r in known.objects if r.kind == PERSON and r.confidence >= least]
    return np.reshape(boxes, (-1, 4)) * photo.image.width / photo.size[0]


def _small_faces(corners: np.ndarray, scores: np.ndarray, zoom: float) -> Iterator[Box]:
    """This and the next two give the surroundings that are worth a closer look."""
    for left, top, right, bottom in corners[distinct(corners, scores, TRACE, iou=0.3)]:
        if SMALLEST <= (width := right - left) < SMALL / zoom:
            yield widened((left, top, width, bottom - top), 1.5 * width, 1.5 * (bottom - top))


def _small_heads(people: np.ndarray, zoom: float) -> Iterator[Box]:
    for left, top, width, height in people:
        if SMALLEST <= (head := _head_width(width, height)) < SMALL / zoom:
            yield widened((left, top, width, min(height, 2 * head)), head, head)


def _heads_without_a_face(
    corners: np.ndarray, scores: np.ndarray, people: np.ndarray, zoom: float
) -> Iterator[Box]:
    """Outstretched arms make a head seem larger than it is."""
    has_a_face = _lie_on(corners[scores >= SURE], people).any(0)
    for left, top, width, height in people[~has_a_face]:
        if SMALLEST <= (head := _head_width(width, height)) < 2 * SMALL / zoom:
            yield widened((left, top, width, min(height, 2 * head)), head / 2, head / 2)


def _head_width(width: float, height: float) -> float:
    """From a person's box."""
    return min(width / 2.5, height / 4)


def _lie_on(corners: np.ndarray, people: np.ndarray) -> np.ndarray:
    """(proposals, people): whether the one's centre is in the other's box."""
    within = (corners[:, None, :2] + corners[:, None, 2:]) / 2 - people[:, :2]
    return ((within >= 0) & (within <= people[:, 2:])).all(2)


def _are_faces(
    corners: np.ndarray, scores: np.ndarray, people: np.ndarray, zoom: float
) -> np.ndarray:
    sizes, is_on_a_person = corners[:, 2:] - corners[:, :2], _lie_on(corners, people).any(1)
    least = np.where(is_on_a_person, np.interp(zoom * sizes.max(1), SIZES, LEAST_SCORES), SURE)
    return (scores >= least) & (sizes.max(1) < MAX_ELONGATION * sizes.min(1))


def _windows(area: Corners, zoom: float) -> Iterator[Corners]:
    """They overlap, and each fits the network's picture, if need be squeezed a little."""
    longest, overlap = 1.08 * SIDE / zoom, 2 * PATCH / zoom

    def parts(start: int, end: int) -> list[tuple[int, int]]:
        count = max(1, ceil((end - start - overlap) / (longest - overlap)))
        step = (end - start - overlap) / count
        return [
            (round(start + n * step), round(start + (n + 1) * step + overlap)) for n in range(count)
        ]

    for top, bottom in parts(area[1], area[3]):
        for left, right in parts(area[0], area[2]):
            yield left, top, right, bottom
