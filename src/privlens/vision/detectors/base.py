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
        self.detector: Detector = plugins.load(code)(settings, place)

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        pairs = zip(known, self.detector.detect(photos), strict=True)
        return [replace(before, objects=before.objects + objects) for before, objects in pairs]
