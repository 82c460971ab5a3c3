"""Networks that most photos do not need. Each is downloaded and loaded when the first one does."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.images.photos import UnreadablePhoto
from privlens.vision.exported.cache import NotExported
from privlens.vision.exported.networks import exported_module
from privlens.vision.placement import NotFinite, Placement
from privlens.vision.weights import FOR_PHOTOS, hub_folder, model_folder

SECONDS_TO_RETRY = 120  # until then, no further photo waits for a download that has failed
Run = Callable[..., list[np.ndarray]]
# Transformers switches torch's defaults while it loads, and an export takes over a gigabyte.
_loading = threading.Lock()


class NetworkUnavailable(UnreadablePhoto):
    """A photo that needs it cannot be looked at in full. The others still can."""


@dataclass(frozen=True)
class Source:
    # The import path of a torch module. It is built from the weights' folder, and gives a list of
    # tensors. Its `examples()` are two sets of inputs, which differ in each length that may vary.
    module: str
    weights: str
    revision: str
    needs: tuple[str, ...] = FOR_PHOTOS
    suits_8_bits: bool = False  # as an export. Otherwise it always runs in float32


class OnDemand:
    """From arrays to arrays. Threads may share it."""

    def __init__(self, source: Source, place: Placement) -> None:
        self._source, self._place = source, place
        self._loaded: tuple[Path, Run] | None = None
        self._failure, self._failed_at = "", -math.inf

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        outputs = self._load()[1](*inputs)
        if not all(np.isfinite(output).all() for output in outputs):
            raise NotFinite
        return outputs

    @property
    def folder(self) -> Path:
        return self._load()[0]

    def _load(self) -> tuple[Path, Run]:
        if self._loaded is None:
            with _loading:
                if self._loaded is None and time.monotonic() > self._failed_at + SECONDS_TO_RETRY:
                    try:
                        self._loaded = _loaded(self._source, self._place)
                    except PrivlensError as error:
                        self._failure, self._failed_at = str(error), time.monotonic()
        if self._loaded is None:
            raise NetworkUnavailable(f"not looked at in full: {self._failure.splitlines()[0]}")
        return self._loaded


def _loaded(source: Source, place: Placement) -> tuple[Path, Run]:
    folder = model_folder(source.weights, source.revision, source.needs)
    if place.is_exported:
        precision = place.precision if source.suits_8_bits else "float32"
        try:
            return folder, exported_module(source.module, source.weights, folder, precision)
        except NotExported:  # torch gives the same, only later
            pass
    from privlens.vision.batches import placed, run_on_arrays

    module = plugins.load(source.module)(hub_folder(source.weights, source.revision, source.needs))
    return folder, partial(run_on_arrays, placed(module, place.in_float32()), place.device)
