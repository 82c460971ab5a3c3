"""Takes photos to verdicts, one small batch at a time."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from privlens.core.files import AnyPath
from privlens.core.machine import usable_cores
from privlens.images.hidden import hidden_pictures, holds_a_video
from privlens.images.photos import Photo, UnreadablePhoto, read_photo
from privlens.models.store import Trained, load_model
from privlens.scan.observer import Observed, Observer, own_detector
from privlens.scan.reasons import reasons
from privlens.scan.result import ScanResult
from privlens.scoring.metrics import is_private
from privlens.settings.plugins import named_code
from privlens.settings.vision import DetectorSettings, InferenceSettings, UltralyticsSettings
from privlens.vision.runner import Runner

# strategy_3 as the pipeline fits it on DIPA2. docs/scan.md has its model card.
BUNDLED_MODEL = Path(__file__).with_name("default.safetensors")
MAX_THREADS = 8  # each holds a photo and its activations
Source = Path | Image.Image
log = logging.getLogger(__name__)


class Networks:
    """A trained model, and the networks that give it its features."""

    def __init__(self, trained: Trained, detector: DetectorSettings) -> None:
        self._trained, threads = trained, min(usable_cores(), MAX_THREADS)
        self._runner = Runner(partial(Observer, trained, detector), InferenceSettings(), threads)

    @classmethod
    def load(
        cls, model: AnyPath | None, weights: AnyPath | None, code: str | Iterable[str]
    ) -> "Networks":
        path, allowed = Path(model or BUNDLED_MODEL).expanduser(), named_code(code)
        trained = load_model(path, allowed)
        if weights:
            return cls(trained, UltralyticsSettings(kind="ultralytics", weights=str(weights)))
        networks = cls(trained, own_detector(trained, path, allowed))
        used = networks._runner.networks[0].detector.weights_sha256
        if trained.features.get("weights_sha256") not in (None, used):
            log.warning("%s: its detector's weights have changed since it was trained", path)
        return networks

    def observe(self, sources: Iterable[Source]) -> Iterator[Observed]:
        """The features of each first frame. Raises `UnreadablePhoto`."""

        def read(source: Source) -> Photo:
            try:
                return read_photo(source)
            except UnreadablePhoto as error:
                raise UnreadablePhoto(f"{name_of(source) or 'an image'}: {error}") from error

        return self._runner.map(
            lambda observer, batch: observer.observe([*map(read, batch)]), sources
        )

    def scan(self, sources: Iterable[Source]) -> Iterator[ScanResult]:
        return self._runner.map(self._scan_batch, sources)

    def _scan_batch(self, observer: Observer, sources: list[Source]) -> list[ScanResult]:
        results, photos = {}, {}
        for position, source in enumerate(sources):
            try:
                photos[position] = read_photo(source)
            except UnreadablePhoto as error:
                results[position] = ScanResult(name_of(source), "unreadable", [str(error)], [], [])
        for position, observed in zip(photos, observer.observe([*photos.values()]), strict=True):
            source, photo = sources[position], photos[position]
            result = self._judge(name_of(source), photo, observed)
            if result.verdict == "public" and photo.hides_more:
                result = self._with_hidden_pictures(observer, source, photo, result)
            if isinstance(source, Path) and holds_a_video(source):
                result.notes.append("it also holds a video, which was not looked at")
            results[position] = result
        return [results[position] for position in range(len(sources))]

    def _with_hidden_pictures(
        self, observer: Observer, source: Source, shown: Photo, result: ScanResult
    ) -> ScanResult:
        """A file is public only if all that it holds has been looked at."""
        try:
            for place, photo in hidden_pictures(source, shown):
                hidden = self._judge(result.path, photo, *observer.observe([photo]))
                if hidden.verdict == "private":
                    why = [f"{reason} ({place})" for reason in hidden.reasons]
                    return replace(result, verdict="private", reasons=why)
        except UnreadablePhoto as error:
            return replace(
                result, verdict="unreadable", reasons=[f"not looked at in full: {error}"]
            )
        return result

    def _judge(self, name: str, photo: Photo, observed: Observed) -> ScanResult:
        private = is_private(self._trained.predict(observed.x).item())
        why = reasons(self._trained.folds, observed.x, private, observed.boxes, photo.size)
        notes = ["GPS position in the metadata"] if photo.has_gps else []
        return ScanResult(name, "private" if private else "public", why, notes, [*observed.boxes])


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "filename", ""))
