"""Runs a torch network on its device, so that no photo's result depends on its neighbours."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
import torch

from privlens.vision.full_memory import is_out_of_memory
from privlens.vision.placement import NotFinite, Placement
from privlens.vision.runner import turn_on

Result = TypeVar("Result")


def finite(output: torch.Tensor) -> torch.Tensor:
    """NaN passes no threshold, so unchecked it would read as a photo with nothing in it."""
    if not output.sum(dtype=torch.float32).isfinite():  # much faster than checking each value
        raise NotFinite
    return output


def dtype_of(place: Placement) -> torch.dtype:
    return getattr(torch, place.precision)


def placed(network: torch.nn.Module, place: Placement) -> torch.nn.Module:
    if place.device.startswith("cuda") and place.precision == "float32":
        # By default, convolutions on recent cards round their inputs to 10 bits (TF32).
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    # `requires_grad` stays on: without it, attention copies its weights once per token.
    with turn_on(place.device):  # MPS aborts if weights arrive while a network runs
        network = network.eval().to(place.device, dtype_of(place))
        return network.to(memory_format=memory_format(place.device))


def memory_format(device: str) -> torch.memory_format:
    """Channels last is faster, but MPS gives wrong numbers with it (ultralytics#25362)."""
    return torch.contiguous_format if device == "mps" else torch.channels_last


class Batcher(Generic[Result]):
    """Sends only inputs of one shape through a network together: padding would change boxes."""

    def __init__(self, forward: Callable[[torch.Tensor], list[Result]], place: Placement) -> None:
        self._forward, self._place = forward, place
        self._most = 2**16

    def __call__(self, inputs: list[torch.Tensor]) -> list[Result]:
        by_shape = defaultdict(list)
        for position, pixels in enumerate(inputs):
            by_shape[pixels.shape].append(position)
        results: dict[int, Result] = {}
        for waiting in by_shape.values():
            while waiting:
                batch = waiting[: self._most]
                try:
                    outputs = self._run(torch.stack([inputs[position] for position in batch]))
                except RuntimeError as error:
                    if len(batch) == 1 or not is_out_of_memory(error):
                        raise
                    self._most = len(batch) // 2
                else:
                    results.update(zip(batch, outputs, strict=True))
                    waiting = waiting[len(batch) :]
        return [results[position] for position in range(len(inputs))]

    def _run(self, pixels: torch.Tensor) -> list[Result]:
        """`pixels` is (photos, 3, height, width), on the processor."""
        device, dtype = self._place.device, dtype_of(self._place)
        with turn_on(device), torch.no_grad():
            if device.startswith("cuda"):
                pixels = pixels.pin_memory().to(device, non_blocking=True)
            return self._forward(pixels.to(device, dtype, memory_format=memory_format(device)))


class TorchModule:
    """A module of `networks.Source` on its device. Its inputs and outputs are in float32."""

    def __init__(self, module: Any, place: Placement) -> None:
        self._device = place.device
        self._module = placed(module, place.in_float32())
        if place.precision != "float32":
            with turn_on(place.device):
                module.reduce_precision(dtype_of(place))
        self._batcher = Batcher(self._forward, place.in_float32())

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        with turn_on(self._device), torch.no_grad():
            outputs = self._module(*(torch.tensor(array, device=self._device) for array in inputs))
            return [output.float().cpu().numpy() for output in outputs]

    def run_on_photos(self, photos: list[np.ndarray]) -> list[list[np.ndarray]]:
        return self._batcher([torch.from_numpy(pixels[0]) for pixels in photos])

    def _forward(self, pixels: torch.Tensor) -> list[list[np.ndarray]]:
        outputs = [output.float().cpu().numpy() for output in self._module(pixels)]
        return [list(own) for own in zip(*outputs, strict=True)]
