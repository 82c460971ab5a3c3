"""From photos to a trained model's input, by the same steps as the pipeline."""

from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.regions import COLUMNS, Region
from privlens.features.boxes import PHOTO_SIZE, box_matrix
from privlens.features.matrix import (
    concept_features,
    feature_matrix,
    object_features,
    text_features,
)
from privlens.features.vocabulary import concept_names
from privlens.models.store import Trained, require_named
from privlens.settings.kinds import DETECTORS
from privlens.settings.vision import ConceptSettings, DetectorSettings
from privlens.vision.concepts.finder import ConceptFinder
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.detectors.base import ObjectFinder
from privlens.vision.finder import Finder, Finders, Observation
from privlens.vision.placement import Placement
from privlens.vision.text.kinds import STORED_KINDS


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


class ModelFinder(Finders):
    """The finders whose results this model is given."""

    def __init__(self, trained: Trained, detector: DetectorSettings, place: Placement) -> None:
        on_embedding = trained.folds[0].settings.inputs == "embedding"
        vocabulary = trained.folds[0].vocabulary
        if vocabulary.own and not on_embedding:
            raise PrivlensError("this model needs features of your own, which no scan can compute")
        if vocabulary.tags and not on_embedding:
            raise PrivlensError("this model needs tags, which no scan can give it")
        objects = ObjectFinder(detector, place)
        self.weights_sha256 = objects.detector.weights_sha256
        if unknown := sorted(set(vocabulary.objects) - set(objects.detector.categories)):
            raise PrivlensError(
                f"{getattr(detector, 'weights', detector.kind)} cannot detect {len(unknown)} of "
                f"the model's categories, such as '{unknown[0]}', so no verdict would mean anything"
            )
        finders: list[Finder] = [objects]
        if on_embedding:
            finders.append(ConceptFinder(_concept_settings(trained), place, parts="never"))
        elif vocabulary.concepts:
            prompts = PromptSet(**trained.features["concepts"]["prompts"])
            finders.append(ConceptFinder(_concept_settings(trained), place, prompts))
        if vocabulary.text:
            from privlens.vision.text.finder import TextFinder

            finders.append(TextFinder(STORED_KINDS))
        super().__init__(finders)


def model_input(trained: Trained, found: Observation, threshold: float) -> np.ndarray:
    """(1, categories, 2); (1, boxes, 6); or (1, dimensions) for a model on the embedding."""
    vocabulary = trained.folds[0].vocabulary
    if trained.folds[0].settings.inputs == "embedding":
        return found.embeddings[:1].astype(np.float32)
    objects = _table([region for region in found.objects if region.confidence >= threshold])
    if trained.folds[0].takes_boxes:
        photo = pd.DataFrame([("", *found.size)], columns=["id", *PHOTO_SIZE])
        return box_matrix(objects, photo, vocabulary.objects)
    features = [object_features(objects)]
    if found.concepts:
        scores, least = np.array([[*found.concepts.values()]]), _concept_settings(trained).min_score
        names = concept_names(found.concepts, vocabulary.objects)
        features.append(concept_features([""], names, scores, least))
    if found.text:
        features.append(text_features(_table(found.text)))
    return feature_matrix(pd.concat(features), [""], vocabulary.names)


def _concept_settings(trained: Trained) -> ConceptSettings:
    return ConceptSettings(**trained.features["concepts"]["settings"])


def _table(regions: list[Region]) -> pd.DataFrame:
    return pd.DataFrame([region.as_row() for region in regions], columns=COLUMNS).assign(id="")
