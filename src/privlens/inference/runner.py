"""Spreads photos over cores or GPUs, so that no photo's result depends on its neighbours."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

import torch

from privlens.allocator import reuse_freed_memory
from privlens.inference.devices import Placement, placements
from privlens.settings.sections import InferenceSettings
from privlens.workers import batched, bounded_map

Network = TypeVar("Network")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Runner(Generic[Network]):
    """Holds one copy of a network per device.

    On a CPU, each thread takes one photo through every step, which beats splitting each layer.
    On GPUs, threads decode the next batches while one batch per GPU is in the network.
    """

    def __init__(
        self, build: Callable[[Placement], Network], settings: InferenceSettings, threads: int
    ) -> None:
        reuse_freed_memory()
        places = placements(settings)
        self.networks = [build(place) for place in places]
        self.precision = places[0].precision
        self._on_cpu = places[0].device.type == "cpu"
        self._batch_size = 1 if self._on_cpu else settings.batch_size
        self._threads = threads if self._on_cpu else max(threads, 2 * len(places))

    def map(
        self, work: Callable[[Network, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        def run(numbered: tuple[int, list[Item]]) -> list[Result]:
            number, batch = numbered
            torch.set_num_threads(1)
            with torch.inference_mode():
                return work(self.networks[number % len(self.networks)], batch)

        before = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(self._threads) as pool:
                batches = enumerate(batched(items, self._batch_size))
                for results in bounded_map(pool, run, batches, ahead=2 * self._threads):
                    yield from results
        finally:
            torch.set_num_threads(before)


class Batcher(Generic[Result]):
    """Sends only inputs of one shape through a network together: padding would change boxes."""

    def __init__(self, forward: Callable[[torch.Tensor], list[Result]], place: Placement) -> None:
        self._forward, self._place = forward, place
        self._most = 2**16
        # A CPU serves all threads at once. A GPU takes one batch at a time.
        self._turn = threading.Semaphore(2**16 if place.device.type == "cpu" else 1)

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
                    with self._turn:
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
