"""From detections and concept scores to features, and the vocabulary that names them."""

import logging

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.features.matrix import concept_features, object_features
from privlens.features.vocabulary import Vocabulary

MAX_CATEGORIES = 1000
# People are obscured in pictures even where the detector is too unsure to count them.
OBSCURED_CONFIDENCE = 0.25
log = logging.getLogger(__name__)


def from_objects(
    boxes: pd.DataFrame,
    categories: list[str],
    person: str,
    vocabulary_size: int | None,
    training_ids: pd.Series,
) -> tuple[pd.DataFrame, Vocabulary]:
    """From the boxes that are `counted`. `vocabulary_size` keeps the commonest in training."""
    features = object_features(boxes[boxes.counted])
    person = next((name for name in categories if fold(name) == fold(person)), person)
    if vocabulary_size:
        counts = features.category[features.id.isin(training_ids)].value_counts().sort_index()
        commonest = set(counts.nlargest(vocabulary_size).index)
        categories = [name for name in categories if name in commonest or name == person]
    if not 0 < len(categories) <= MAX_CATEGORIES:
        raise PrivlensError(
            f"the detections have {len(categories)} categories, but 1 to {MAX_CATEGORIES} are "
            "possible. The dataset's 'vocabulary_size' keeps only the commonest"
        )
    return features[features.category.isin(categories)], Vocabulary(categories, person)


def with_concepts(
    features: pd.DataFrame,
    vocabulary: Vocabulary,
    scored: pd.DataFrame,
    roles: dict[str, str],
    min_score: float,
) -> tuple[pd.DataFrame, Vocabulary]:
    if clash := sorted(roles.keys() & vocabulary.objects):
        raise PrivlensError(f"concepts.vocabulary: rename '{clash[0]}'; it is an object")
    concepts = concept_features(scored.id, [*roles], np.stack(scored.scores), min_score)
    return pd.concat([features, concepts]), Vocabulary(vocabulary.objects, vocabulary.person, roles)


def boxes_to_show(boxes: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    maybe_person = (boxes.category == vocabulary.person) & (
        boxes.counted | (boxes.confidence >= OBSCURED_CONFIDENCE)
    )
    return boxes[(boxes.counted & boxes.category.isin(vocabulary.objects)) | maybe_person]


def log_copies(photos: pd.DataFrame, folds: int | None) -> None:
    copies = photos[(photos.sha256 != "") & photos.sha256.duplicated(keep=False)]
    groups = copies.groupby("sha256")
    for _, group in groups:
        log.info("identical bytes: %s", ", ".join(group.id + " (" + group.split + ")"))
    if across := (groups["fold" if folds else "split"].nunique() > 1).sum():
        log.warning(
            "%d groups of photos with identical bytes lie across splits, which inflates test "
            "scores. The features log names them",
            across,
        )
