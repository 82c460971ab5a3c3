"""Part of `make check-gpu`: each network from the hub on a device, against the processor."""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely
from PIL import Image
from skimage import data

from privlens.core.regions import Region
from privlens.images.photos import Photo, read_photo
from privlens.scanning.finders import DETR, SIGLIP
from privlens.settings.vision import OpenVocabularySettings
from privlens.vision.concepts.encoder import ImageEncoder
from privlens.vision.detectors.hub import HubDetector
from privlens.vision.detectors.open_vocabulary import OpenVocabularyDetector
from privlens.vision.finder import Observation
from privlens.vision.outlines.finder import OutlineFinder
from privlens.vision.owl.faces import FaceFinder
from privlens.vision.placement import NotFinite, Placement

PHOTOS = [read_photo(Image.fromarray(each)) for each in (data.astronaut(), data.chelsea())] * 2
WORDS = OpenVocabularySettings(kind="open_vocabulary", words=["person", "cat", "flag"])
ASTRONAUT = Region("person", 1.0, (20, 15, 345, 495))
# The largest difference from the processor's float32, in a confidence or a share of the photo.
TOLERANCES = {"float32": 0.01, "float16": 0.03, "bfloat16": 0.08}


def _best(regions: list[Region], photo: Photo) -> list[float]:
    best = max(regions, key=lambda region: region.confidence)
    return [best.confidence, *np.divide(best.box, photo.size * 2)]


def objects(build: Callable, place: Placement) -> np.ndarray:
    return np.array(list(map(_best, build(place).detect(PHOTOS), PHOTOS)))


def embeddings(place: Placement) -> np.ndarray:
    return np.array(ImageEncoder(SIGLIP, place).embed([photo.image for photo in PHOTOS]), float)


def face(place: Placement) -> np.ndarray:
    (found,) = FaceFinder(place).find(PHOTOS[:1], [Observation(PHOTOS[0].size, [ASTRONAUT])])
    return np.array(_best(found.objects[1:], PHOTOS[0]))


def outline(place: Placement) -> np.ndarray:
    """The share of the photo within it, and its centre."""
    (found,) = OutlineFinder(place).find(PHOTOS[:1], [Observation(PHOTOS[0].size, [ASTRONAUT])])
    shape = shapely.union_all([shapely.Polygon(part.outline).buffer(0) for part in found.objects])
    return np.array([shape.area / 512**2, *np.divide(shape.centroid.coords[0], 512)])


# With whether it runs in 16 bits where those are asked for.
NETWORKS = {
    "DETR": (partial(objects, partial(HubDetector, DETR)), True),
    "OWL-ViT for any words": (partial(objects, partial(OpenVocabularyDetector, WORDS)), True),
    "SigLIP 2": (embeddings, True),
    "OWL-ViT for faces": (face, False),
    "SAM 2.1": (outline, False),
}


def agree_with_the_cpu(device: str, precisions: list[str]) -> bool:
    agree = True
    for name, (outputs, suits_16_bits) in NETWORKS.items():
        expected = outputs(Placement("cpu", "float32"))
        for precision in precisions if suits_16_bits else ["float32"]:
            try:
                difference = np.abs(outputs(Placement(device, precision)) - expected).max()
            except (NotFinite, RuntimeError, ValueError) as error:
                difference = np.inf
                print(f"{name} in {precision}: {error}")
            is_close = bool(difference <= TOLERANCES[precision])
            verdict = "ok" if is_close else "DIFFERS"
            print(f"{name} in {precision}: {verdict}, by at most {difference:.4f}", flush=True)
            agree &= is_close
    return agree
