"""DETR without torch. `hub.py` defines what it must give, and the tests hold it to that."""

import numpy as np

from privlens.core.regions import STORED_CONFIDENCE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.settings.vision import HubSettings
from privlens.vision.detectors.base import region_from_corners
from privlens.vision.exported.networks import ExportedNetwork
from privlens.vision.exported.pixels import input_size
from privlens.vision.placement import Placement


class ExportedDetr(ExportedNetwork):
    categories = coco.NAMES

    def __init__(self, settings: HubSettings, place: Placement) -> None:
        super().__init__("detr", settings, place.precision)
        self._settings = settings

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        return [self._detect(photo) for photo in photos]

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
