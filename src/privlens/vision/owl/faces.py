"""The finder of faces. OWL-ViT looks at the whole photo, and then closer at small people and faces."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from PIL import Image

from privlens.core.geometry import widened
from privlens.core.regions import Box
from privlens.images.areas import Corners, merged_areas
from privlens.images.photos import Photo
from privlens.settings.vision import OpenVocabularySettings
from privlens.vision.exported.pixels import Pixels
from privlens.vision.on_demand import OnDemand, Source
from privlens.vision.owl.boxes import corners_of, distinct, scores_of
from privlens.vision.placement import Placement

FACE = "face"
OWL = OpenVocabularySettings(kind="open_vocabulary")
WORDS = ["human face"]
SIDE, PATCH = 768, 32  # the network's largest picture, and the square that proposes one box
# A zoom is the network's pixels for each of the photo's.
CLOSER, CLOSEST = 2.2, 2.0
SMALL, SMALLEST = 56, 14  # a face's width: in the network's pixels, and in the photo's
TRACE = 0.02  # the score from which a small face is worth a closer look
MOST_PIXELS = 6 * SIDE**2  # that the network is shown at one zoom


class FaceFinder:
    def __init__(self, place: Placement) -> None:
        source = Source("privlens.vision.owl.network:Proposals", OWL.weights, OWL.revision)
        self._network = OnDemand(source, place)

    def search(self, photo: Photo, people: list[Box]) -> list[tuple[float, np.ndarray, np.ndarray]]:
        image = photo.image
        zoom = max(SIDE / max(image.size), SIDE / 2 / min(image.size))
        areas, found = [(0, 0, *image.size)], []
        while areas:
            views = [
                self._look(image, window, zoom) for area in areas for window in _windows(area, zoom)
            ]
            corners, scores = (np.concatenate(part) for part in zip(*views, strict=True))
            found.append((zoom, corners, scores))
            closer = min(CLOSER * zoom, CLOSEST)
            if closer < 1.4 * zoom:
                break
            faces = [
                (x, y, r - x, b - y)
                for x, y, r, b in corners[distinct(corners, scores[:, 0], TRACE, 0.3)]
            ]
            hints = [
                widened(f, 1.5 * f[2], 1.5 * f[3])
                for f in faces
                if SMALLEST / 2 <= f[2] < SMALL / zoom
            ]
            for left, top, width, height in people:
                head = min(width / 2.5, height / 4)
                if SMALLEST / 2 <= head < SMALL / zoom:
                    hints.append(widened((left, top, width, min(height, 2 * head)), head, head))
            areas = merged_areas(hints, image.size)
            pixels = sum((r - x) * (b - y) for x, y, r, b in areas)
            closer = min(closer, (MOST_PIXELS / max(pixels, 1)) ** 0.5)
            if closer < 1.4 * zoom:
                break
            zoom = closer
        return found

    def _look(
        self, image: Image.Image, window: Corners, zoom: float
    ) -> tuple[np.ndarray, np.ndarray]:
        part = image.crop(window)
        width, height = (
            min(SIDE, PATCH * max(2, round(side * zoom / PATCH))) for side in part.size
        )
        (proposals,) = self._network(Pixels(self._network.folder)(part, (width, height)))[0]
        corners = corners_of(proposals, (SIDE * part.width / width, SIDE * part.height / height))
        self.tokens = getattr(self, "tokens", 0) + len(proposals)
        return corners + window[:2] * 2, scores_of(proposals, self.words)


def _windows(area: Corners, zoom: float) -> Iterator[Corners]:
    """Overlapping, and none larger than the network's picture."""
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
