"""Spreads photos over cores or GPUs, so that no photo's result depends on its neighbours."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Generic, TypeVar

import torch

from privlens.core.machine import reuse_freed_memory
from privlens.core.workers import batched, bounded_map
from privlens.settings.vision import InferenceSettings
from privlens.vision.devices import NotFinite, Placement, placements

Network = TypeVar("Network")
Item = TypeVar("Item")
Result = TypeVar("Result")
# One batch at a time on each GPU, whichever network it is for: MPS aborts on two at once.
_turns: dict[torch.device, threading.Lock] = {}
log = logging.getLogger(__name__)


class Runner(Generic[Network]):
    """Holds one copy of a network per device.

    On a CPU, each thread takes one photo through every step, which beats splitting each layer.
    On GPUs, threads decode the next batches while one batch per GPU is in the network.
    """

    def __init__(
        self, build: Callable[[Placement], Network], settings: InferenceSettings, threads: int
    ) -> None:
        reuse_freed_memory()
        self._build, self._rebuilding = build, threading.Lock()
        self._places = places = placements(settings)
        self.networks = [build(place) for place in places]
        self._on_cpu = places[0].device.type == "cpu"
        self._batch_size = 1 if self._on_cpu else settings.batch_size
        self._threads = threads if self._on_cpu else max(threads, 2 * len(places))

    @property
    def precision(self) -> str:
        return self._places[0].precision

    def map(
        self, work: Callable[[Network, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        def run(numbered: tuple[int, list[Item]]) -> list[Result]:
            number, batch = numbered
            torch.set_num_threads(1)
            while True:
                networks = self.networks
                try:
                    with torch.inference_mode():
                        return work(networks[number % len(networks)], batch)
                except NotFinite:
                    if not self._replace_with_float32(networks):
                        raise

        before = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(self._threads) as pool:
                batches = enumerate(batched(items, self._batch_size))
                for results in bounded_map(pool, run, batches, ahead=2 * self._threads):
                    yield from results
        finally:
            torch.set_num_threads(before)

    def _replace_with_float32(self, failed: list[Network]) -> bool:
        """Whether there are other networks to try now. float16 overflows on some cards."""
        with self._rebuilding:
            if self.networks is failed and any(p.dtype != torch.float32 for p in self._places):
                log.warning("A network returned NaN in %s. Going on in float32", self.precision)
                self._places = [Placement(place.device, torch.float32) for place in self._places]
                with turn_on(self._places[0].device):
                    self.networks = [self._build(place) for place in self._places]
            return self.networks is not failed


def turn_on(device: torch.device) -> AbstractContextManager[object]:
    """A CPU serves all threads at once."""
    return nullcontext() if device.type == "cpu" else _turns.setdefault(device, threading.Lock())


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
                pixels = torch.stack([inputs[position] for position in batch])
                try:
                    with turn_on(self._place.device):
                        results.update(
                            zip(batch, self._forward(self._place.send(pixels)), strict=True)
                        )
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self._most = len(batch) // 2
                else:
                    waiting = waiting[len(batch) :]
        return [results[position] for position in range(len(inputs))]
