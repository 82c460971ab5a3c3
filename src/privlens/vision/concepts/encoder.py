"""From pictures to SigLIP 2's embeddings."""

import numpy as np
from PIL import Image

from privlens.settings.vision import ConceptSettings
from privlens.vision.networks import Network, Source
from privlens.vision.pixels import Pixels, resize_for
from privlens.vision.placement import Placement


class ImageEncoder:
    def __init__(self, settings: ConceptSettings, place: Placement) -> None:
        source = Source(
            "privlens.vision.concepts.network:ImageTower",
            settings.weights,
            settings.revision,
            in_8_bits="transformer",
            suits_16_bits=True,
        )
        self._network = Network(source, place)
        self._pixels = Pixels(self._network.folder, resize_for(place.precision))

    def embed(self, images: list[Image.Image]) -> list[np.ndarray]:
        """Each of length 1, in the float16 in which they are stored."""
        outputs = self._network.on_photos([self._pixels(image) for image in images])
        return [(pooled / np.linalg.norm(pooled)).astype(np.float16) for (pooled,) in outputs]
