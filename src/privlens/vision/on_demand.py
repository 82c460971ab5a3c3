"""Networks that most photos do not need. Each is downloaded and loaded when the first one does."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.images.photos import UnreadablePhoto
from privlens.vision.exported.cache import NotExported
from privlens.vision.networks import Network, Source
from privlens.vision.placement import Placement
from privlens.vision.weights import model_folder

SECONDS_TO_RETRY = 120  # until then, no further photo waits for a download that has failed
# Transformers switches torch's defaults while it loads, and an export takes over a gigabyte.
_loading = threading.Lock()


class NetworkUnavailable(UnreadablePhoto):
    """A photo that needs it cannot be looked at in full. The others still can."""


class OnDemand:
    """Threads may share it."""

    def __init__(self, source: Source, place: Placement) -> None:
        self._source = source
        self._place = place
        self._network: Network | None = None
        self._failure = ""
        self._failed_at = -math.inf

    def loaded(self) -> Network:
        if self._network is None:
            with self._attempt():
                self._network = self._network or self._load()
        return self._network

    def folder(self) -> Path:
        """Of its files, without loading it."""
        with self._attempt():
            return model_folder(self._source.weights, self._source.revision, self._source.needs)

    def _load(self) -> Network:
        try:
            return Network(self._source, self._place)
        except NotExported:  # torch gives the same, only later
            return Network(self._source, self._place.in_float32())

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        with _loading:
            if time.monotonic() < self._failed_at + SECONDS_TO_RETRY:
                raise NetworkUnavailable(self._failure)
            try:
                yield
            except PrivlensError as error:
                self._failure = f"not looked at in full: {str(error).splitlines()[0]}"
                self._failed_at = time.monotonic()
                raise NetworkUnavailable(self._failure) from error
