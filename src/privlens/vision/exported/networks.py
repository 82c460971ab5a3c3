"""DETR and SigLIP 2 without torch. `hub_detector` and `concepts.image_encoder` define what they
must give, and the tests hold them to it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from privlens.core.boxes import STORED_CONFIDENCE, Found
from privlens.core.files import file_digest
from privlens.core.fingerprints import module_digest
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.settings.vision import ConceptSettings, HubSettings
from privlens.vision.detector import found
from privlens.vision.exported.cache import NotExported, exported
from privlens.vision.weights import model_folder

EXPORTER = "privlens.vision.exported.from_hub"


class _HubNetwork:
    def __init__(self, which: str, settings: HubSettings | ConceptSettings) -> None:
        folder = model_folder(settings.weights, settings.revision)
        self._preparing = json.loads((folder / "preprocessor_config.json").read_bytes())
        self.weights_sha256 = _sha256(folder / "model.safetensors")

        def export(path: Path) -> None:
            if sys.stderr.isatty():
                print(f"Preparing {settings.weights}. This is done once.", file=sys.stderr)
            command = [sys.executable, "-P", "-m", EXPORTER, which, settings.model_dump_json()]
            done = subprocess.run([*command, path], capture_output=True, text=True)
            if done.returncode:
                raise NotExported(
                    done.stderr.strip().rpartition("\n")[2] or "the export was killed"
                )

        self._session = exported(which, [self.weights_sha256, module_digest(EXPORTER)], export)

    def _run(self, image: Image.Image, size: tuple[int, int]) -> list[np.ndarray]:
        mean, spread = (np.float32(self._preparing[key]) for key in ("image_mean", "image_std"))
        pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32) / 255
        pixels = np.ascontiguousarray(((pixels - mean) / spread).transpose(2, 0, 1))
        return [output[0] for output in self._session.run(None, {"pixels": pixels[None]})]


class ExportedDetr(_HubNetwork):
    categories, precision = coco.NAMES, "float32"

    def __init__(self, settings: HubSettings) -> None:
        super().__init__("detr", settings)
        self._settings = settings

    def detect(self, photos: list[Photo]) -> list[list[Found]]:
        return [self._detect(photo) for photo in photos]

    def _detect(self, photo: Photo) -> list[Found]:
        logits, places = self._run(photo.image, input_size(photo.image.size, self._settings.size))
        odds = np.exp(logits - logits.max(1, keepdims=True))
        scores = (odds / odds.sum(1, keepdims=True))[:, :-1]  # the last stands for no object
        centres, halves = places[:, :2], places[:, 2:] / 2
        corners = np.hstack([centres - halves, centres + halves]) * (photo.image.size * 2)
        rows = zip(scores.max(1).tolist(), scores.argmax(1).tolist(), corners.tolist(), strict=True)
        return [
            found(coco.BY_SPARSE_ID[number], confidence, box, photo)
            for confidence, number, box in sorted(rows, reverse=True)
            if confidence > STORED_CONFIDENCE and number in coco.BY_SPARSE_ID
        ][: self._settings.max_boxes]


class ExportedEncoder(_HubNetwork):
    def __init__(self, settings: ConceptSettings) -> None:
        super().__init__("siglip", settings)

    def embed(self, images: list[Image.Image]) -> np.ndarray:
        """(images, dimensions), each of length 1, in the float16 in which they are stored."""
        size = self._preparing["size"]["width"], self._preparing["size"]["height"]
        pooled = np.stack([self._run(image, size)[0] for image in images])
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float16)


def input_size(size: tuple[int, int], shorter_side: int) -> tuple[int, int]:
    """As Transformers rounds it: the longer side is at most 5/3 of `shorter_side`."""
    shorter, longer = sorted(size)
    wanted = shorter_side * 5 // 3 * shorter / longer
    wanted = wanted if longer / shorter * shorter_side > shorter_side * 5 // 3 else shorter_side
    if shorter == round(wanted):
        return size
    sides = round(wanted), int(wanted * longer / shorter)
    return sides if size[0] < size[1] else (sides[1], sides[0])


def _sha256(path: Path) -> str:
    """The hub's cache names a file by this hash, which saves reading 1.5 GB at every start."""
    name = path.resolve().name
    return name if re.fullmatch("[0-9a-f]{64}", name) else file_digest(path)
