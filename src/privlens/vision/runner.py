"""Spreads photos over cores or GPUs, whether torch or an export runs beneath the finder."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Generic, TypeVar

from privlens.core.errors import PrivlensError
from privlens.core.machine import reuse_freed_memory
from privlens.core.workers import batched, bounded_map
from privlens.settings.vision import InferenceSettings
from privlens.vision.exported.cache import NotExported
from privlens.vision.finder import Finder
from privlens.vision.full_memory import IS_FULL, is_out_of_memory
from privlens.vision.placement import NotFinite, Placement, exported_placement, torch_placements

AnyFinder = TypeVar("AnyFinder", bound=Finder)
Item = TypeVar("Item")
Result = TypeVar("Result")
# One batch at a time on each GPU, whichever network it is for: MPS aborts on two at once.
_turns: dict[str, threading.Lock] = {}
log = logging.getLogger(__name__)


class Runner(Generic[AnyFinder]):
    """Holds one copy of a finder per device.

    On a CPU, each thread takes one photo through every step, which beats splitting each layer.
    On GPUs, threads decode the next batches while one batch per GPU is in the network.
    """

    def __init__(
        self,
        build: Callable[[Placement], AnyFinder],
        settings: InferenceSettings,
        threads: int,
        prefer_exports: bool = False,
    ) -> None:
        reuse_freed_memory()
        self._build, self._rebuilding = build, threading.Lock()
        self.finders: list[AnyFinder] = []
        if prefer_exports and (exported := exported_placement(settings)):
            try:
                self._place([exported])
            except NotExported as error:
                log.warning("The networks run in torch, which is slower: %s", error)
        if not self.finders:
            self._place(torch_placements(settings))
        on_cpu = self._places[0].device == "cpu"
        self._batch_size = 1 if on_cpu else settings.batch_size
        self._threads = threads if on_cpu else max(threads, 2 * len(self._places))

    @property
    def precision(self) -> str:
        return self._places[0].precision

    def map(
        self, work: Callable[[AnyFinder, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        """`work` is handed one device's finder and a batch of the items. Results keep the order."""

        def run(numbered: tuple[int, list[Item]]) -> list[Result]:
            number, batch = numbered
            while True:
                finders = self.finders
                try:
                    return work(finders[number % len(finders)], batch)
                except NotFinite:
                    if not self._replace_with_float32(finders):
                        raise

        with _single_threaded_pool(self._threads) as pool:
            batches = enumerate(batched(items, self._batch_size))
            for results in bounded_map(pool, run, batches, ahead=2 * self._threads):
                yield from results

    def _place(self, places: list[Placement]) -> None:
        built = {}
        for place in places:
            try:
                built[place] = self._build(place)
            except RuntimeError as error:
                if place.device == "cpu" or not is_out_of_memory(error):
                    raise
                log.warning("%s is not used, as %s", place.device, IS_FULL)
        if not built:
            raise PrivlensError(
                f"{places[0].device} cannot be used, as {IS_FULL}. Free it, or choose the "
                "processor with `--device cpu` or `inference.device: cpu`"
            )
        self._places = list(built)
        self.finders = list(built.values())

    def _replace_with_float32(self, failed: list[AnyFinder]) -> bool:
        """Whether there are other finders to try now. float16 overflows on some cards."""
        with self._rebuilding:
            if self.finders is failed and any(p.precision != "float32" for p in self._places):
                log.warning("A network returned NaN in %s. Going on in float32", self.precision)
                self._place([place.in_float32() for place in self._places])
            return self.finders is not failed


def turn_on(device: str) -> AbstractContextManager[object]:
    """A CPU serves all threads at once."""
    return nullcontext() if device == "cpu" else _turns.setdefault(device, threading.Lock())


@contextmanager
def _single_threaded_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """If torch is in use, it starts no threads of its own beneath the pool's."""
    torch = sys.modules.get("torch")
    if torch is None:
        with ThreadPoolExecutor(threads) as pool:
            yield pool
        return
    before = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield pool
    finally:
        torch.set_num_threads(before)
