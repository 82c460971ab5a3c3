"""From photos to a trained model's features, by the same steps as the pipeline."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from privlens.core.boxes import Found
from privlens.core.errors import PrivlensError
from privlens.features.matrix import concept_features, feature_matrix, object_features
from privlens.images.photos import Photo
from privlens.models.store import Trained, require_named
from privlens.settings.kinds import DETECTORS
from privlens.settings.vision import ConceptSettings, DetectorSettings
from privlens.vision.concepts.image_encoder import ImageEncoder
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer
from privlens.vision.concepts.views import views
from privlens.vision.detector import build_detector
from privlens.vision.devices import Placement


class Observed(NamedTuple):
    x: torch.Tensor  # (1, categories, 2), or (1, dimensions) for a model on the embedding
    boxes: list[Found]  # those that count


def own_detector(trained: Trained, model: Path, named_code: set[str]) -> DetectorSettings:
    """The detector that a model was trained with."""
    stored = trained.features["detector"]
    if stored is None:
        raise PrivlensError(
            f"{model}: this model was trained on ready detections, so it has no detector of its "
            "own. Name Ultralytics weights with --detector"
        )
    require_named(model, stored["kind"], named_code)
    if stored["kind"] in DETECTORS.built_in:
        # A relative path was meant from the workspace, which lies somewhere above the model.
        beside = (folder / stored["weights"] for folder in model.resolve().parents)
        stored = stored | {
            "weights": next((str(p) for p in beside if p.exists()), stored["weights"])
        }
    settings = DETECTORS[stored["kind"]].settings.model_validate(stored)
    assert isinstance(settings, DetectorSettings)
    return settings


class Observer:
    def __init__(self, trained: Trained, settings: DetectorSettings, place: Placement) -> None:
        first, self._confidence = trained.folds[0], settings.confidence
        self._inputs, self._vocabulary = first.settings.inputs, first.vocabulary
        if self._vocabulary.own and self._inputs != "embedding":
            raise PrivlensError("this model needs features of your own, which no scan can compute")
        self.detector = build_detector(settings, place)
        if unknown := sorted(set(self._vocabulary.objects) - set(self.detector.categories)):
            raise PrivlensError(
                f"{getattr(settings, 'weights', settings.kind)} cannot detect {len(unknown)} of "
                f"the model's categories, such as '{unknown[0]}', so no verdict would mean anything"
            )
        if self._inputs == "embedding" or self._vocabulary.concepts:
            concepts = trained.features["concepts"]
            self._concepts = ConceptSettings(**concepts["settings"])
            self._scorer = Scorer(self._concepts, PromptSet(**concepts["prompts"]))
            self._encoder = ImageEncoder(self._concepts, place)

    def observe(self, photos: list[Photo]) -> list[Observed]:
        results = []
        for photo, boxes in zip(photos, self.detector.detect(photos), strict=True):
            counted = [box for box in boxes if box.confidence >= self._confidence]
            results.append(
                Observed(torch.from_numpy(self._features(photo, boxes, counted)), counted)
            )
        return results

    def _features(self, photo: Photo, boxes: list[Found], counted: list[Found]) -> np.ndarray:
        if self._inputs == "embedding":
            return self._encoder.embed([photo.image]).astype(np.float32)
        features = object_features(pd.DataFrame(counted, columns=Found._fields).assign(id=""))
        if self._vocabulary.concepts:
            scores = self._scorer(self._encoder.embed(views(photo, boxes)))[None]
            concepts = concept_features([""], self._scorer.names, scores, self._concepts.min_score)
            features = pd.concat([features, concepts])
        return feature_matrix(features, [""], self._vocabulary.names)
