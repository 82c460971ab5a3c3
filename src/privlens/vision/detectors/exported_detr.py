"""DETR without torch. `hub.py` defines what it must give, and the tests hold it to that."""

import threading

import numpy as np

from privlens.core.regions import PERSON, STORED_CONFIDENCE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.settings.vision import HubSettings
from privlens.vision.exported.networks import ExportedNetwork
from privlens.vision.exported.pixels import input_size
from privlens.vision.finder import region_from_corners
from privlens.vision.placement import Placement

IN_DOUBT = 0.11  # from the threshold. On 177 photos, every wrong count had a person within 0.1


class ExportedDetr(ExportedNetwork):
    categories = coco.NAMES

    def __init__(self, settings: HubSettings, place: Placement) -> None:
        super().__init__("detr", settings, place.precision)
        self._settings, self._loading = settings, threading.Lock()
        self._exact: ExportedDetr | None = None

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        return [self._settled(photo, self._detect(photo)) for photo in photos]

    def _settled(self, photo: Photo, found: list[Region]) -> list[Region]:
        """In 8 bits, a person who only just counts, or only just does not, is looked at again."""
        distances = (
            abs(r.confidence - self._settings.confidence) for r in found if r.kind == PERSON
        )
        if self.precision == "float32" or min(distances, default=1) > IN_DOUBT:
            return found
        with self._loading:
            self._exact = self._exact or ExportedDetr(self._settings, Placement("cpu", "float32"))
        return self._exact._detect(photo)

    def _detect(self, photo: Photo) -> list[Region]:
        logits, places = self._run(photo.image, input_size(photo.image.size, self._settings.size))
        odds = np.exp(logits - logits.max(1, keepdims=True))
        scores = (odds / odds.sum(1, keepdims=True))[:, :-1]  # the last stands for no object
        centres, halves = places[:, :2], places[:, 2:] / 2
        corners = np.hstack([centres - halves, centres + halves]) * (photo.image.size * 2)
        rows = zip(scores.max(1).tolist(), scores.argmax(1).tolist(), corners.tolist(), strict=True)
        return [
            region_from_corners(coco.BY_SPARSE_ID[number], confidence, box, photo)
            for confidence, number, box in sorted(rows, reverse=True)
            if confidence > STORED_CONFIDENCE and number in coco.BY_SPARSE_ID
        ][: self._settings.max_boxes]
