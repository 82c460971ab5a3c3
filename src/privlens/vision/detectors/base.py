"""What every detector offers, and the finder of objects."""

from dataclasses import replace
from typing import Protocol

from privlens.core import plugins
from privlens.core.regions import Region
from privlens.images.photos import Photo
from privlens.settings.kinds import DETECTORS
from privlens.settings.vision import DetectorSettings, PluginDetector
from privlens.vision.finder import Observation
from privlens.vision.placement import Placement


class Detector(Protocol):
    """Built from its settings and a `Placement`. Several threads may call it at once."""

    categories: list[str]
    weights_sha256: str
    precision: str

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        """Each photo's objects down to `STORED_CONFIDENCE`, the most confident first."""
        ...


class ObjectFinder:
    def __init__(self, settings: DetectorSettings, place: Placement) -> None:
        code = DETECTORS[settings.kind].code
        if isinstance(settings, PluginDetector):
            code = "privlens.vision.detectors.plugin:UsersDetector"
        elif place.is_exported and settings.kind == "transformers":
            code = "privlens.vision.detectors.exported_detr:ExportedDetr"
        elif place.is_exported:  # Ultralytics' detectors make their own exports, in float32
            place = place.in_float32()
        self.detector: Detector = plugins.load(code)(settings, place)

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        pairs = zip(known, self.detector.detect(photos), strict=True)
        return [replace(before, objects=before.objects + objects) for before, objects in pairs]


def region_from_corners(kind: str, confidence: float, corners: list[float], photo: Photo) -> Region:
    """The corners are in the pixels of `photo.image`, which may have been shrunk."""
    limits = photo.size * 2
    scales = (photo.size[0] / photo.image.width, photo.size[1] / photo.image.height) * 2
    left, top, right, bottom = (
        min(max(value * scale, 0), limit)
        for value, scale, limit in zip(corners, scales, limits, strict=True)
    )
    box = round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)
    return Region(kind, round(confidence, 4), box)  # four decimals, as in the paper's detector
