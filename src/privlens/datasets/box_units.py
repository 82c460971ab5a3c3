"""Ready boxes in pixels, whatever units they came in."""

import math
from collections.abc import Mapping

from privlens.core.regions import NO_BOX
from privlens.datasets.base import Detection, Export
from privlens.images.photos import size_of

# No box in pixels is this small. Shares may pass 1 a little, where a detector does not clip.
LARGEST_SHARE = 1.5
LARGEST_PERCENTAGE = 105
# Boxes in shares are stored as those of a photo of this size, if the photo's own is unknown.
NOMINAL_SIZE = (1000, 1000)
NO_CONFIDENCE = "Boxes without a confidence count as certain."
UNITS_IN_DOUBT = (
    "No box reaches past 100, so they may be in pixels or in percent. None is drawn, and pictures "
    "with people are obscured whole. Set the dataset's 'box_units' to pixels or percent."
)


def in_pixels(export: Export, paths: Mapping[str, str], units: str | None) -> Export:
    """`paths` has each photo's file, by its id."""
    found = export.detections
    boxed = [d for d in found if not math.isnan(d.left)]
    if not boxed or units == "pixels":
        return export
    if units is None and max(max(d.width, d.height) for d in boxed) > LARGEST_SHARE:
        if max(max(d.left + d.width, d.top + d.height) for d in boxed) > LARGEST_PERCENTAGE:
            return export._replace(detections=[_without_speck(detection) for detection in found])
        sizes = filter(None, (size_of(paths.get(photo, "")) for photo in {d.id for d in boxed}))
        if all(max(size) <= LARGEST_PERCENTAGE for size in sizes):  # or there are no photos
            return export
        return Export(without_boxes(found), export.photos, [*export.notes, UNITS_IN_DOUBT])
    whole = 100 if units == "percent" else 1
    by_photo = {photo: size_of(paths.get(photo, "")) for photo in {d.id for d in found}}
    scaled = [
        _scaled(detection, by_photo[detection.id], whole) for detection in without_repeats(found)
    ]
    note = "" if units else "Boxes were read as shares of the photo's size."
    return Export(scaled, export.photos, [*export.notes, note], NOMINAL_SIZE)


def without_boxes(found: list[Detection]) -> list[Detection]:
    return [Detection(*detection[:3], *NO_BOX) for detection in without_repeats(found)]


def without_repeats(found: list[Detection]) -> list[Detection]:
    """No detector finds a box twice, but one that runs twice may append to its output."""
    return [*{n if math.isnan(d.left) else d: d for n, d in enumerate(found)}.values()]


def _scaled(detection: Detection, size: tuple[int, int] | None, whole: int) -> Detection:
    scales = (size or NOMINAL_SIZE) * 2
    box = (part * scale / whole for part, scale in zip(detection[3:], scales, strict=True))
    return Detection(*detection[:3], *box)


def _without_speck(detection: Detection) -> Detection:
    """Among boxes in pixels, one of a single pixel is more likely to be in shares."""
    is_speck = max(detection.width, detection.height) <= LARGEST_SHARE
    return Detection(*detection[:3], *NO_BOX) if is_speck else detection
