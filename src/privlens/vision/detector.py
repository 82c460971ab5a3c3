"""What every detector offers."""

from typing import Any, Protocol

from privlens.core import plugins
from privlens.core.boxes import Found
from privlens.images.photos import Photo
from privlens.settings.kinds import DETECTORS
from privlens.settings.vision import DetectorSettings, PluginDetector


class Detector(Protocol):
    """Built from its settings and a `Placement`. Several threads may call it at once."""

    categories: list[str]
    weights_sha256: str
    precision: str

    def detect(self, photos: list[Photo]) -> list[list[Found]]:
        """Each photo's boxes down to `STORED_CONFIDENCE`, the most confident first."""
        ...


def detector_code(settings: DetectorSettings) -> str:
    return DETECTORS[settings.kind].code


def build_detector(settings: DetectorSettings, place: Any) -> Detector:
    """`place` is a `Placement`, which only those who have imported torch can name."""
    if isinstance(settings, PluginDetector):
        return plugins.load("privlens.vision.plugin_detector:UsersDetector")(settings, place)
    return plugins.load(detector_code(settings))(settings, place)


def found(category: str, confidence: float, corners: list[float], photo: Photo) -> Found:
    """From corners in the pixels of `photo.image`, which may have been shrunk."""
    limits = photo.size * 2
    scales = (photo.size[0] / photo.image.width, photo.size[1] / photo.image.height) * 2
    left, top, right, bottom = (
        min(max(value * scale, 0), limit)
        for value, scale, limit in zip(corners, scales, limits, strict=True)
    )
    box = (round(value, 1) for value in (left, top, right - left, bottom - top))
    # Four decimals, as in the paper's detector.
    return Found(category, round(confidence, 4), *box)
