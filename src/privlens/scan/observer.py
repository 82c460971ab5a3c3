"""From photos to a trained model's features, by the same steps as the pipeline."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from privlens.core.boxes import Found
from privlens.core.errors import PrivlensError
from privlens.features.matrix import (
    concept_features,
    feature_matrix,
    object_features,
    text_features,
)
from privlens.images.photos import Photo
from privlens.models.store import Trained, require_named
from privlens.scan.sight import Sight
from privlens.settings.kinds import DETECTORS
from privlens.settings.vision import ConceptSettings, DetectorSettings
from privlens.vision.concepts.image_encoder import ImageEncoder
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer
from privlens.vision.concepts.views import views
from privlens.vision.detector import build_detector
from privlens.vision.devices import Placement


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
        if self._vocabulary.text:
            from privlens.vision.text.reader import Reader

            self._reader = Reader()

    def see(self, photos: list[Photo], in_detail: list[Photo]) -> list[Sight]:
        """Each one's `x` is (1, categories, 2), or (1, dimensions) for a model on the embedding."""
        sights = []
        for photo, detail, boxes in zip(
            photos, in_detail, self.detector.detect(photos), strict=True
        ):
            read = self._reader.read(detail, boxes) if self._vocabulary.text else []
            sight = Sight(photo.size, boxes, self._confidence, read=read)
            sights.append(replace(sight, x=torch.from_numpy(self._features(photo, sight))))
        return sights

    def _features(self, photo: Photo, sight: Sight) -> np.ndarray:
        if self._inputs == "embedding":
            return self._encoder.embed([photo.image]).astype(np.float32)
        counted, read = (
            pd.DataFrame(boxes, columns=Found._fields).assign(id="")
            for boxes in (sight.objects, sight.read)
        )
        features = [object_features(counted)]
        if self._vocabulary.concepts:
            scores = self._scorer(self._encoder.embed(views(photo, sight.detected)))[None]
            least = self._concepts.min_score
            features.append(concept_features([""], self._scorer.names, scores, least))
        if sight.read:
            features.append(text_features(read))
        return feature_matrix(pd.concat(features), [""], self._vocabulary.names)
