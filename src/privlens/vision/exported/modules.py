"""A torch module without torch. It is exported once, by a process of its own."""

import subprocess
import sys
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

from privlens.core.fingerprints import module_digest
from privlens.core.progress import announce
from privlens.vision.exported.cache import NotExported, exported
from privlens.vision.weights import weights_digest

EXPORTER = "privlens.vision.exported.from_hub"
HELPERS = ("exported.int8", "exported.int8_products", "exported.large", "pixels", "batch_norms")
EXPORTING = (EXPORTER, *(f"privlens.vision.{name}" for name in HELPERS))


class ExportedModule:
    """The module of the import path `code`, with the weights in `folder`. A `reduction` is one of
    `Source.in_8_bits`."""

    def __init__(self, code: str, weights: str, folder: Path, reduction: str | None) -> None:
        module, _, name = code.partition(":")
        export = partial(run_exporter, weights, EXPORTER, [code, str(folder), reduction or ""])
        made_from = [module_digest(each) for each in (*EXPORTING, *_neighbours(module))]
        name = f"{name.lower()}-{'int8' if reduction else 'float32'}"
        self._session = exported(name, weights_digest(folder), made_from, export)
        self._names = [given.name for given in self._session.get_inputs()]

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._names, inputs, strict=True)))

    def run_on_photos(self, photos: list[np.ndarray]) -> list[list[np.ndarray]]:
        return [[output[0] for output in self.run(pixels)] for pixels in photos]


def _neighbours(module: str) -> list[str]:
    """The files of networks in its package, itself among them. One may build on another."""
    package = module.rpartition(".")[0]
    paths = sorted(Path(str(files(package))).glob("*network.py"))
    return [f"{package}.{path.stem}" for path in paths]


def run_exporter(what: str, exporter: str, arguments: list[str], path: Path) -> None:
    announce(f"Preparing {what}. This is done once.")
    command = [sys.executable, "-P", "-m", exporter, *arguments, str(path)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise NotExported(done.stderr.strip().rpartition("\n")[2] or "the export was killed")
