"""The finder of outlines. Where one is in doubt, the region stays a box."""

from dataclasses import replace
from functools import cache
from math import prod

import cv2
import numpy as np
from PIL import Image, ImageOps

from privlens.core.geometry import around, pixel_corners, widened
from privlens.core.regions import Box, Outline, Region
from privlens.images.photos import Photo
from privlens.vision.finder import Observation
from privlens.vision.networks import Source
from privlens.vision.on_demand import OnDemand
from privlens.vision.pixels import Pixels
from privlens.vision.placement import Placement

SAM, SAM_REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
SIDE = 512  # as in network.py
CONTEXT = 0.1  # around the boxes, as a share of their extent
SMALLEST, SMALLEST_IN_THE_PHOTO = 24, 16  # a box's shorter side, in the network's pixels
# An outline is in doubt if the network expects it to be poor, if it fills little of its box, or if
# it does not reach across the box.
LEAST_OVERLAP, LEAST_FILLED, LEAST_REACH = 0.5, 0.2, 0.8
# A close-up's box would take much of the photo, so it gets a second try, on the mirror image.
MIN_SHARE_FOR_A_SECOND_TRY = 0.1
MIN_AGREEMENT, LEAST_REACH_OF_TWO = 0.8, 0.5
LEAST_LOGIT = -1.0  # below zero, so that what may belong to the person is covered too
MARGIN = 0.02  # of the square root of the box's area
GRID = 256  # along a box's longer side, on which its outline is drawn


class OutlineFinder:
    """It replaces each known object by a region for each of its parts, all with its box."""

    def __init__(self, place: Placement) -> None:
        self._encoder, self._decoder = (
            OnDemand(Source(f"privlens.vision.outlines.network:{part}", SAM, SAM_REVISION), place)
            for part in ("SamEncoder", "SamDecoder")
        )

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [
            replace(before, objects=self._outlined(photo, before.objects))
            for photo, before in zip(photos, known, strict=True)
        ]

    def _outlined(self, photo: Photo, regions: list[Region]) -> list[Region]:
        if not regions:
            return []
        hull, shrunk = around(region.box for region in regions), photo.image.width / photo.size[0]
        view = widened(hull, CONTEXT * max(hull[2:]), CONTEXT * max(hull[2:]))
        left, top, right, bottom = pixel_corners(view, photo.size)
        part = photo.image.crop((left * shrunk, top * shrunk, right * shrunk, bottom * shrunk))
        scale = SIDE / np.array([right - left, bottom - top]).clip(1)
        large = [
            region
            for region in regions
            if min(region.box[2:] * scale) >= SMALLEST
            and min(region.box[2:]) >= SMALLEST_IN_THE_PHOTO
        ]
        outlined = [region for region in regions if region not in large]
        if large:
            features = self._features(part)
        mirrored_features = cache(lambda: self._features(ImageOps.mirror(part)))
        view = left, top, right - left, bottom - top
        for region in large:
            start = (np.array(region.box[:2]) - (left, top)) * scale
            corners = np.array([*start, *start + region.box[2:] * scale], np.float32)
            logits, expected = self._decoder.loaded()(*features, corners)
            outlines = outlines_of(logits, view, region.box) if expected[0] >= LEAST_OVERLAP else []
            if not outlines and region.area >= MIN_SHARE_FOR_A_SECOND_TRY * prod(photo.size):
                mirrored = corners[[2, 1, 0, 3]]
                mirrored[::2] = SIDE - mirrored[::2]
                again = self._decoder.loaded()(*mirrored_features(), mirrored)[0][:, ::-1]
                outlines = outlines_of_two_tries(logits, again, view, region.box)
            outlined += [region._replace(outline=each) for each in outlines] or [region]
        return outlined

    def _features(self, image: Image.Image) -> list[np.ndarray]:
        encoder = self._encoder.loaded()
        return encoder(Pixels(encoder.folder)(image, (SIDE, SIDE)))


def outlines_of_two_tries(
    first: np.ndarray, second: np.ndarray, view: Box, box: Box
) -> list[Outline]:
    """All that either mask holds, if they agree. Then the detector's box was too wide."""
    either = np.maximum(first, second)
    shared = np.count_nonzero(np.minimum(first, second) > LEAST_LOGIT)
    if shared < MIN_AGREEMENT * np.count_nonzero(either > LEAST_LOGIT):
        return []
    return outlines_of(either, view, box, LEAST_REACH_OF_TWO)


def outlines_of(
    logits: np.ndarray, view: Box, box: Box, least_reach: float = LEAST_REACH
) -> list[Outline]:
    """From a mask's logits over the `view`, the parts in the box with their margin and without
    holes. There are none if they are in doubt."""
    margin = 2 + MARGIN * float(np.sqrt(box[2] * box[3]))
    left, top, width, height = widened(box, 2 * margin, 2 * margin)
    step, (across, down) = max(box[2:]) / GRID, np.divide(logits.shape[::-1], view[2:])
    # From the grid's cells to the mask's, both counted by their centres.
    to_mask = [
        [step * across, 0, (left + step / 2 - view[0]) * across - 0.5],
        [0, step * down, (top + step / 2 - view[1]) * down - 0.5],
    ]
    size, flags = (
        (round(width / step), round(height / step)),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    # Unsmoothed, an outline is ragged. Unclipped, smoothing would lose a thin arm.
    logits = cv2.blur(logits.clip(-4, None), (3, 3))
    grid = cv2.warpAffine(
        logits, np.array(to_mask), size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    mask = (grid > LEAST_LOGIT).astype(np.uint8)
    reach = np.array(cv2.boundingRect(mask)[2:]) * step / box[2:]
    if mask.sum() * step**2 < LEAST_FILLED * box[2] * box[3] or reach.min() < least_reach:
        return []
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(margin / step) + 1,) * 2)
    mask = cv2.morphologyEx(cv2.dilate(mask, brush), cv2.MORPH_CLOSE, brush)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = ((cv2.approxPolyDP(each, 0.6, closed=True)[:, 0] + 0.5) * step for each in contours)
    return [
        tuple((round(left + x, 1), round(top + y, 1)) for x, y in polygon.tolist())
        for polygon in polygons
        if len(polygon) >= 3
    ]
