"""DETR's preparing and decoding. The tests hold them to Transformers' own."""

import numpy as np
from PIL import Image

from privlens.settings.vision import HubSettings
from privlens.vision.networks import Network, Source
from privlens.vision.pixels import Pixels, Resize
from privlens.vision.placement import Placement


class Detr:
    def __init__(self, settings: HubSettings, place: Placement, resize: Resize) -> None:
        source = Source(
            "privlens.vision.detectors.detr_network:DetrNetwork",
            settings.weights,
            settings.revision,
            in_8_bits="resnet",
            suits_16_bits=True,
        )
        self._network = Network(source, place)
        self._pixels = Pixels(self._network.folder, resize)
        self._shorter_side = settings.size
        self.precision = self._network.precision

    def propose(self, images: list[Image.Image]) -> list[np.ndarray]:
        """Per picture (boxes, 6): a confidence, a label, and corners as shares of the picture."""
        inputs = [self._pixels(each, input_size(each.size, self._shorter_side)) for each in images]
        return [_decoded(*outputs) for outputs in self._network.on_photos(inputs)]


def _decoded(logits: np.ndarray, places: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    scores = (odds / odds.sum(1, keepdims=True))[:, :-1]  # the last stands for no object
    centres, halves = places[:, :2], places[:, 2:] / 2
    return np.column_stack([scores.max(1), scores.argmax(1), centres - halves, centres + halves])


def input_size(size: tuple[int, int], shorter_side: int) -> tuple[int, int]:
    """As Transformers rounds it: the longer side is at most 5/3 of `shorter_side`."""
    shorter, longer = sorted(size)
    wanted = shorter_side * 5 // 3 * shorter / longer
    wanted = wanted if longer / shorter * shorter_side > shorter_side * 5 // 3 else shorter_side
    if shorter == round(wanted):
        return size
    sides = round(wanted), int(wanted * longer / shorter)
    return sides if size[0] < size[1] else (sides[1], sides[0])
