"""The networks behind the default rule: DETR, SigLIP 2, and the reader of text and codes."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from privlens.core.boxes import Found
from privlens.core.errors import PrivlensError
from privlens.core.machine import reuse_freed_memory
from privlens.core.workers import batched, bounded_map
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.scan.sight import FACE, Sight
from privlens.settings.vision import (
    ConceptSettings,
    HubSettings,
    InferenceSettings,
    UltralyticsSettings,
)
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer
from privlens.vision.concepts.views import views
from privlens.vision.detector import Detector, build_detector
from privlens.vision.exported.cache import NotExported
from privlens.vision.exported.choice import export_precision, transformer_precision
from privlens.vision.exported.networks import ExportedDetr, ExportedEncoder
from privlens.vision.text.kinds import PLATE

DETR = HubSettings(
    kind="transformers",
    weights="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
)
SIGLIP = ConceptSettings()
# A small, sensitive thing that scores between these on the whole photo is looked for in its parts.
DOUBT = (0.2, 0.9)
log = logging.getLogger(__name__)


class Eyes:
    def __init__(self, prompts: PromptSet, weights: str | None, place: Any) -> None:
        """With a `Placement`, DETR and SigLIP run in torch. With a precision's name, their exports
        run."""
        self._own = _users_detector(weights, place) if weights else None
        needs_detr = not (self._own and set(coco.NAMES) <= set(self._own.categories))
        # Exports load side by side. Transformers cannot: it switches torch's defaults meanwhile.
        with ThreadPoolExecutor(3 if isinstance(place, str) else 1) as pool:
            detr = pool.submit(_detr, place) if needs_detr else None
            encoder, reader = pool.submit(_encoder, place), pool.submit(_reader)
            self._detr = detr.result() if detr else None
            self._encoder, self._reader = encoder.result(), reader.result()
        self._scorer, self._looked_for = Scorer(SIGLIP, prompts), looked_for(prompts)
        self.categories = [*coco.NAMES, *map(_named, self._own.categories if self._own else [])]

    def see(self, photos: list[Photo], in_detail: list[Photo]) -> list[Sight]:
        """`in_detail` has the same photos, decoded for reading."""
        sights = []
        for photo, detail, sight in zip(photos, in_detail, self._detect(photos), strict=True):
            looks = views(photo, sight.detected)
            embeddings = self._encoder.embed(looks[:1])
            if is_in_doubt(self._scorer(embeddings), self._looked_for):
                embeddings = np.concatenate([embeddings, self._encoder.embed(looks[1:])])
            concepts = dict(zip(self._scorer.names, self._scorer(embeddings).tolist(), strict=True))
            read = self._reader.read(detail, sight.detected)
            sights.append(replace(sight, concepts=concepts, read=read))
        return sights

    def _detect(self, photos: list[Photo]) -> Iterator[Sight]:
        nothing: list[list[Found]] = [[] for _ in photos]
        both = (each.detect(photos) if each else nothing for each in (self._detr, self._own))
        least = UltralyticsSettings(kind="ultralytics").confidence
        for photo, by_detr, own in zip(photos, *both, strict=True):
            own = [box._replace(category=_named(box.category)) for box in own]
            if not self._detr:
                yield Sight(photo.size, own, least)
                continue
            # Beside DETR, the user's weights add only their own categories, at their threshold.
            added = [
                box._replace(confidence=max(box.confidence, DETR.confidence))
                for box in own
                if box.confidence >= least and box.category not in coco.NAMES
            ]
            yield Sight(photo.size, by_detr + added, DETR.confidence)


def looked_for(prompts: PromptSet) -> np.ndarray:
    """(concepts,): those that are worth a closer look. Plates are found by their text."""
    concepts = prompts.concepts.items()
    return np.array([c.small and c.role == "sensitive" and name != PLATE for name, c in concepts])


def is_in_doubt(scores: np.ndarray, looked_for: np.ndarray) -> bool:
    """From the whole photo's scores. Each closer view costs as much as the whole one."""
    return bool(DOUBT[0] <= scores[looked_for].max() < DOUBT[1])


def eyes_runner(
    prompts: PromptSet, weights: str | None, inference: InferenceSettings, threads: int
) -> Any:
    """A `Runner` of `Eyes`, or its like without torch."""
    if precision := export_precision(inference):
        try:
            return _Threads(Eyes(prompts, weights, precision), threads)
        except NotExported as error:
            log.warning("The networks run in torch, which is slower, as none was kept: %s", error)
    from privlens.vision.runner import Runner

    return Runner(lambda place: Eyes(prompts, weights, place), inference, threads)


class _Threads:
    """Each takes one photo through every step."""

    def __init__(self, eyes: Eyes, threads: int) -> None:
        reuse_freed_memory()
        self.networks, self._threads = [eyes], threads

    def map(self, work: Callable[[Eyes, list[Any]], list[Any]], items: Iterable[Any]) -> Any:
        with ThreadPoolExecutor(self._threads) as pool:
            batches, ahead = batched(items, 1), 4 * self._threads
            for results in bounded_map(pool, lambda b: work(self.networks[0], b), batches, ahead):
                yield from results


def _users_detector(weights: str, place: Any) -> Detector:
    from privlens.vision.devices import placements

    if isinstance(place, str):
        (place,) = placements(InferenceSettings(device="cpu", precision="float32"))
    detector = build_detector(UltralyticsSettings(kind="ultralytics", weights=weights), place)
    unknown = sorted(set(coco.NAMES) - set(detector.categories))
    if unknown and FACE not in map(_named, detector.categories):
        raise PrivlensError(
            f"{weights} cannot detect {len(unknown)} of the model's categories, such as "
            f"'{unknown[0]}', so no verdict would mean anything"
        )
    return detector


def _detr(place: Any) -> Detector:
    return ExportedDetr(DETR, place) if isinstance(place, str) else build_detector(DETR, place)


def _encoder(place: Any) -> Any:
    if isinstance(place, str):
        return ExportedEncoder(SIGLIP, transformer_precision(place))
    from privlens.vision.concepts.image_encoder import ImageEncoder

    return ImageEncoder(SIGLIP, place)


def _reader() -> Any:
    from privlens.vision.text.reader import Reader  # its import takes as long as an export's load

    return Reader()


@cache
def _named(category: str) -> str:
    """Face detectors spell their one category in many ways."""
    return FACE if category.casefold().replace("_", " ") in (FACE, "human face") else category
