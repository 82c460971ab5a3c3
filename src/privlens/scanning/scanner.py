"""Takes photos through the same steps as the pipeline, one small batch at a time."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from privlens.concepts.image_encoder import ImageEncoder
from privlens.concepts.prompts import PromptSet
from privlens.concepts.scorer import Scorer
from privlens.concepts.views import views
from privlens.cores import usable_cores
from privlens.detection.base import Detector, Found
from privlens.errors import PrivlensError
from privlens.features import concept_features, feature_matrix, object_features
from privlens.inference.devices import Placement
from privlens.inference.runner import Runner
from privlens.metrics import is_private
from privlens.models.store import Trained, load_model
from privlens.photos import Photo, UnreadablePhoto, read_photo
from privlens.registry import DETECTORS
from privlens.scanning.api import ScanResult
from privlens.scanning.reasons import reasons
from privlens.settings.sections import (
    ConceptSettings,
    DetectorSettings,
    InferenceSettings,
    UltralyticsSettings,
)

# strategy_3 as the pipeline fits it on DIPA2. docs/scan.md has its model card.
BUNDLED_MODEL = Path(__file__).with_name("default.safetensors")
MAX_THREADS = 8  # each holds a photo and its activations
log = logging.getLogger(__name__)


def scan_files(
    files: Iterable[Path], model: Path | None, weights: str | None
) -> Iterator[ScanResult]:
    model = model or BUNDLED_MODEL
    trained = load_model(model / "weights.safetensors" if model.is_dir() else model)
    if weights:
        detector: DetectorSettings = UltralyticsSettings(kind="ultralytics", weights=weights)
    else:
        detector = _own_detector(trained, model)
    runner = Runner(
        lambda place: _Scanner(trained, detector, place),
        InferenceSettings(),
        min(usable_cores(), MAX_THREADS),
    )
    used, trained_with = (
        runner.networks[0].detector.weights_sha256,
        trained.features.get("weights_sha256"),
    )
    if not weights and trained_with not in (None, used):
        log.warning("%s has changed since the model was trained with it", detector.weights)
    return runner.map(_Scanner.scan, files)


def _own_detector(trained: Trained, model: Path) -> DetectorSettings:
    stored = trained.features["detector"]
    if stored is None:
        raise PrivlensError(
            f"{model}: this model was trained on ready detections, so it has no detector of its "
            "own. Name Ultralytics weights with --detector"
        )
    # A relative path was meant from the workspace, which lies somewhere above the model.
    beside = (folder / stored["weights"] for folder in model.resolve().parents)
    weights = next((str(path) for path in beside if path.exists()), stored["weights"])
    settings = DETECTORS[stored["kind"]].settings.model_validate(stored | {"weights": weights})
    assert isinstance(settings, DetectorSettings)
    return settings


class _Scanner:
    def __init__(self, trained: Trained, settings: DetectorSettings, place: Placement) -> None:
        self._models, self._confidence = trained.folds, settings.confidence
        self._inputs, self._vocabulary = self._models[0].settings.inputs, self._models[0].vocabulary
        self.detector: Detector = DETECTORS[settings.kind].load()(settings, place)
        if unknown := sorted(set(self._vocabulary.objects) - set(self.detector.categories)):
            raise PrivlensError(
                f"{settings.weights} cannot detect {len(unknown)} of the model's categories, "
                f"such as '{unknown[0]}', so its verdicts would mean nothing"
            )
        if self._inputs != "objects":
            concepts = trained.features["concepts"]
            self._concepts = ConceptSettings(**concepts["settings"])
            self._scorer = Scorer(self._concepts, PromptSet(**concepts["prompts"]))
            self._encoder = ImageEncoder(self._concepts, place)

    def scan(self, paths: list[Path]) -> list[ScanResult]:
        results, photos = {}, {}
        for position, path in enumerate(paths):
            try:
                photos[position] = read_photo(path)
            except UnreadablePhoto as error:
                results[position] = ScanResult(str(path), "unreadable", [str(error)], [], [])
        found = self.detector.detect(list(photos.values()))
        for (position, photo), boxes in zip(photos.items(), found, strict=True):
            results[position] = self._judge(paths[position], photo, boxes)
        return [results[position] for position in range(len(paths))]

    def _judge(self, path: Path, photo: Photo, boxes: list[Found]) -> ScanResult:
        counted = [box for box in boxes if box.confidence >= self._confidence]
        x = torch.from_numpy(self._features(photo, boxes, counted))
        # A cross-validated model is the mean of its folds.
        private = is_private(np.mean([model.predict(x).item() for model in self._models]))
        why = reasons(self._models, x, private, counted, photo.size)
        notes = ["GPS position in the metadata"] if photo.has_gps else []
        return ScanResult(str(path), "private" if private else "public", why, notes, [*counted])

    def _features(self, photo: Photo, boxes: list[Found], counted: list[Found]) -> np.ndarray:
        if self._inputs == "embedding":
            return self._encoder.embed([photo.image]).astype(np.float32)
        features = object_features(pd.DataFrame(counted, columns=Found._fields).assign(id=""))
        if self._inputs == "objects_and_concepts":
            scores = self._scorer(self._encoder.embed(views(photo, boxes)))[None]
            concepts = concept_features([""], self._scorer.names, scores, self._concepts.min_score)
            features = pd.concat([features, concepts])
        return feature_matrix(features, [""], self._vocabulary.names)
