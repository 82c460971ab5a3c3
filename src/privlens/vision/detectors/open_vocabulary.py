"""Boxes for any words, from OWL-ViT. Each word is looked for as if it were the only one."""

import numpy as np

from privlens.core.regions import STORED_CONFIDENCE, Region
from privlens.images.photos import Photo
from privlens.settings.vision import OpenVocabularySettings
from privlens.vision.finder import region_from_corners
from privlens.vision.networks import Network, Source
from privlens.vision.owl.boxes import corners_of, distinct, scores_of
from privlens.vision.owl.words import word_embeddings
from privlens.vision.pixels import Pixels
from privlens.vision.placement import Placement
from privlens.vision.weights import weights_digest

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "open vocabulary 1"
PROMPT = "a photo of a {}"  # bare words find half as many people


class OpenVocabularyDetector:
    def __init__(self, settings: OpenVocabularySettings, place: Placement) -> None:
        self._settings = settings
        self.categories = list(settings.with_words_listed().words or ())
        module = "privlens.vision.owl.network:Proposals"
        source = Source(module, settings.weights, settings.revision, suits_16_bits=True)
        self._network = Network(source, place)
        self._pixels = Pixels(self._network.folder)
        self.precision = self._network.precision
        self._words = word_embeddings(settings, [PROMPT.format(w) for w in self.categories])
        self.weights_sha256 = weights_digest(self._network.folder)

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        outputs = self._network.on_photos([self._pixels(photo.image) for photo in photos])
        return [self._regions(own[0], photo) for own, photo in zip(outputs, photos, strict=True)]

    def _regions(self, proposals: np.ndarray, photo: Photo) -> list[Region]:
        corners, scores = corners_of(proposals, photo.image.size), scores_of(proposals, self._words)
        regions = [
            region_from_corners(word, float(own[patch]), corners[patch].tolist(), photo)
            for word, own in zip(self.categories, scores.T, strict=True)
            for patch in distinct(corners, own, STORED_CONFIDENCE, self._settings.iou)
        ]
        return sorted(regions, key=lambda region: -region.confidence)[: self._settings.max_boxes]
