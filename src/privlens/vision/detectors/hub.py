"""Detectors from the Hugging Face hub, such as DETR."""

import json
import threading
from typing import Protocol

import numpy as np
from PIL import Image

from privlens.core.errors import PrivlensError
from privlens.core.regions import PERSON, STORED_CONFIDENCE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.settings.vision import HubSettings
from privlens.vision.detectors.detr import Detr
from privlens.vision.finder import region_from_corners
from privlens.vision.pixels import resize_for
from privlens.vision.placement import Placement
from privlens.vision.weights import model_folder, weights_digest

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "ce7a09d5b45d18aa346b7ae51c7f6b603f392dc894a2a462128df694b6c2e6eb"
# From the threshold. On 177 photos in 8 bits, every wrong count had a person within 0.1.
MAX_DISTANCE_IN_DOUBT = 0.11


class Proposer(Protocol):
    precision: str

    def propose(self, images: list[Image.Image]) -> list[np.ndarray]: ...


class HubDetector:
    def __init__(self, settings: HubSettings, place: Placement) -> None:
        folder = model_folder(settings.weights, settings.revision)
        config = json.loads((folder / "config.json").read_bytes())
        if "id2label" not in config:
            raise PrivlensError(f"{settings.weights}: not usable as a detector: it names no labels")
        self._names = dict(sorted((int(n), name) for n, name in config["id2label"].items()))
        # DETR names all of COCO's 91 numbers, though it was never shown 11 of them.
        if coco.BY_SPARSE_ID.items() <= self._names.items():
            self._names = coco.BY_SPARSE_ID
        self.categories = list(dict.fromkeys(self._names.values()))
        self.weights_sha256 = weights_digest(folder)
        self._settings = settings
        self._proposer: Proposer
        if config.get("model_type") == "detr":
            self._proposer = Detr(settings, place, resize_for(place.precision))
        else:
            from privlens.vision.detectors.any_hub_model import AnyHubModel

            self._proposer = AnyHubModel(settings, place)
        self.precision = self._proposer.precision
        self._exact: Proposer | None = None
        self._loading = threading.Lock()

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        pairs = zip(photos, self._proposer.propose([photo.image for photo in photos]), strict=True)
        return [self._settled(photo, self._regions(photo, rows)) for photo, rows in pairs]

    def _regions(self, photo: Photo, proposals: np.ndarray) -> list[Region]:
        proposals = proposals * (1, 1, *photo.image.size, *photo.image.size)
        return [
            region_from_corners(self._names[int(label)], confidence, corners, photo)
            for confidence, label, *corners in sorted(proposals.tolist(), reverse=True)
            if confidence > STORED_CONFIDENCE and int(label) in self._names
        ][: self._settings.max_boxes]

    def _settled(self, photo: Photo, found: list[Region]) -> list[Region]:
        """In 8 bits, a person who only just counts, or only just does not, is looked at again."""
        threshold = self._settings.confidence
        distances = (abs(each.confidence - threshold) for each in found if each.kind == PERSON)
        if self.precision != "int8" or min(distances, default=1) > MAX_DISTANCE_IN_DOUBT:
            return found
        with self._loading:
            exact = Placement("cpu", "float32", is_exported=True)
            self._exact = self._exact or Detr(self._settings, exact, resize_for(self.precision))
        return self._regions(photo, self._exact.propose([photo.image])[0])
