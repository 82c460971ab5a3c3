"""The hub's networks without torch, each exported once. `concepts.image_encoder` defines what the
encoder must give, and the tests hold it to that."""

import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from privlens.core.files import file_digest
from privlens.core.fingerprints import module_digest
from privlens.core.progress import announce
from privlens.settings.vision import ConceptSettings, HubSettings
from privlens.vision.exported.cache import NotExported, exported
from privlens.vision.exported.pixels import Pixels
from privlens.vision.placement import Placement
from privlens.vision.weights import model_folder

EXPORTER = "privlens.vision.exported.from_hub"
HELPERS = ("int8", "int8_products", "large", "pixels")
EXPORTING = (EXPORTER, *(f"privlens.vision.exported.{n}" for n in HELPERS))


class ExportedNetwork:
    def __init__(self, which: str, settings: HubSettings | ConceptSettings, precision: str) -> None:
        folder = model_folder(settings.weights, settings.revision)
        self._pixels, self.precision = Pixels(folder), precision
        self.weights_sha256 = _sha256(folder / "model.safetensors")
        export = partial(_export, settings.weights, [which, precision, settings.model_dump_json()])
        made_from = list(map(module_digest, EXPORTING))
        self._session = exported(f"{which}-{precision}", self.weights_sha256, made_from, export)

    def _run(self, image: Image.Image, size: tuple[int, int] | None = None) -> list[np.ndarray]:
        outputs = self._session.run(None, {"pixels": self._pixels(image, size)})
        return [output[0] for output in outputs]


class ExportedEncoder(ExportedNetwork):
    def __init__(self, settings: ConceptSettings, place: Placement) -> None:
        super().__init__("siglip", settings, place.precision)

    def embed(self, images: list[Image.Image]) -> np.ndarray:
        """(images, dimensions), each of length 1, in the float16 in which they are stored."""
        pooled = np.stack([self._run(image)[0] for image in images])
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float16)


def exported_module(
    code: str, weights: str, folder: Path, precision: str
) -> Callable[..., list[np.ndarray]]:
    """The torch module of that import path, built from the weights in `folder`."""
    module, _, name = code.partition(":")
    export = partial(_export, weights, ["module", precision, code, str(folder)])
    sha256 = _sha256(folder / "model.safetensors")
    made_from = list(map(module_digest, (*EXPORTING, *_neighbours(module))))
    session = exported(f"{name.lower()}-{precision}", sha256, made_from, export)
    names = [given.name for given in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def _neighbours(module: str) -> list[str]:
    """The files of networks in its package, itself among them. One may build on another."""
    package = module.rpartition(".")[0]
    paths = sorted(Path(str(files(package))).glob("*network.py"))
    return [f"{package}.{path.stem}" for path in paths]


def _export(weights: str, arguments: list[str], path: Path) -> None:
    announce(f"Preparing {weights}. This is done once.")
    command = [sys.executable, "-P", "-m", EXPORTER, *arguments, str(path)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise NotExported(done.stderr.strip().rpartition("\n")[2] or "the export was killed")


def _sha256(path: Path) -> str:
    """The hub's cache names a file by this hash, which saves reading 1.5 GB at every start."""
    name = path.resolve().name
    return name if re.fullmatch("[0-9a-f]{64}", name) else file_digest(path)
