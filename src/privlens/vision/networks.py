"""How every network from the hub runs: from arrays to arrays, in torch or as an export.

So what prepares its inputs and decodes its outputs is written once, and never imports torch.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from privlens.core import plugins
from privlens.vision.exported.modules import ExportedModule
from privlens.vision.placement import NotFinite, Placement
from privlens.vision.weights import FOR_PHOTOS, hub_folder, model_folder


@dataclass(frozen=True)
class Source:
    # The import path of a torch module. It is built from the weights' folder, and gives a list of
    # tensors. Its `examples()` are two sets of inputs, which differ in each length that may vary.
    module: str
    weights: str
    revision: str
    needs: tuple[str, ...] = FOR_PHOTOS
    # Without these, it always runs in float32.
    in_8_bits: Literal["transformer", "resnet"] | None = None  # how its export is reduced
    suits_16_bits: bool = False  # in torch, by the module's `reduce_precision(dtype)`


class Runtime(Protocol):
    def run(self, *inputs: np.ndarray) -> list[np.ndarray]: ...

    def run_on_photos(self, photos: list[np.ndarray]) -> list[list[np.ndarray]]: ...


class Network:
    """Threads may share it. Raises `NotExported` where an export is wanted and cannot be had."""

    def __init__(self, source: Source, place: Placement) -> None:
        self.folder = model_folder(source.weights, source.revision, source.needs)
        can_reduce = source.in_8_bits if place.is_exported else source.suits_16_bits
        self.precision = place.precision if can_reduce else "float32"
        self._runtime: Runtime
        if place.is_exported:
            reduction = source.in_8_bits if self.precision == "int8" else None
            self._runtime = ExportedModule(source.module, source.weights, self.folder, reduction)
        else:
            from privlens.vision.batches import TorchModule

            folder = hub_folder(source.weights, source.revision, source.needs)
            module = plugins.load(source.module)(folder)
            self._runtime = TorchModule(module, Placement(place.device, self.precision))

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return _finite(self._runtime.run(*inputs))

    def on_photos(self, photos: list[np.ndarray]) -> list[list[np.ndarray]]:
        """From each photo's pixels (1, 3, height, width) to its outputs, without that first axis.
        A GPU takes them in batches."""
        return [_finite(outputs) for outputs in self._runtime.run_on_photos(photos)]


def _finite(outputs: list[np.ndarray]) -> list[np.ndarray]:
    """NaN passes no threshold, so unchecked it would read as a photo with nothing in it."""
    if not all(np.isfinite(output).all() for output in outputs):
        raise NotFinite
    return outputs
