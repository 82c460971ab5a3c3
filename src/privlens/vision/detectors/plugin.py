"""A user's detector behind the interface of ours (docs/python.md)."""

import math
import threading
from pathlib import Path
from typing import Any

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.core.files import source_digest, value_digest
from privlens.core.regions import COLUMNS, STORED_CONFIDENCE, Region
from privlens.images.photos import Photo
from privlens.settings.plugins import keywords
from privlens.settings.vision import PluginDetector
from privlens.vision.finder import region_from_corners
from privlens.vision.placement import Placement

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "dcdd828c3bfb928eaa49fb1fc28850fb4d0c4696b7c93d15d64d712f96118758"


class UsersDetector:
    precision = "its own precision"

    def __init__(self, settings: PluginDetector, place: Placement) -> None:
        self._settings, self._turn = settings, threading.Lock()  # theirs need not be thread-safe
        users_class = plugins.load(settings.kind)
        arguments = keywords(settings, users_class)
        with plugins.blamed_on(settings.kind):
            self._detector = users_class(**arguments)
            self.categories = [str(name) for name in self._detector.categories]
        files = (value for value in arguments.values() if isinstance(value, Path))
        self.weights_sha256 = value_digest([source_digest(path) for path in files])

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        results = []
        for photo in photos:
            with self._turn, plugins.blamed_on(self._settings.kind):
                boxes = [self._checked(row, photo) for row in self._detector.detect(photo.image)]
            boxes = [box for box in boxes if box.confidence >= STORED_CONFIDENCE]
            results.append(sorted(boxes, key=lambda b: -b.confidence)[: self._settings.max_boxes])
        return results

    def _checked(self, row: Any, photo: Photo) -> Region:
        if len(row) == len(COLUMNS) and row[0] in self.categories:
            confidence, left, top, width, height = map(float, row[1:])
            if 0 <= confidence <= 1 and min(width, height) >= 0 and math.isfinite(sum(row[1:])):
                return region_from_corners(
                    row[0], confidence, [left, top, left + width, top + height], photo
                )
        raise PrivlensError(
            f"{self._settings.kind}: detect gave {row!r}, but each box must be one of its "
            "categories, a confidence from 0 to 1, left, top, width and height"
        )
