"""From detections and concept scores to features, and the vocabulary that names them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.features.matrix import concept_features, object_features, text_features
from privlens.features.vocabulary import Vocabulary, concept_names
from privlens.vision.text import kinds

MAX_CATEGORIES = 1000
# People are obscured in pictures even where the detector is too unsure to count them.
OBSCURED_CONFIDENCE = 0.25
MIN_UNSTATED_CONFIDENCE = 0.25  # where Ultralytics cuts its predictions


def refuse_faint_boxes(dataset: str, boxes: pd.DataFrame) -> None:
    """For ready detections without a stated threshold. A tool that measures a detector keeps
    nearly every guess."""
    if (faint := boxes.confidence[boxes.confidence < MIN_UNSTATED_CONFIDENCE]).size:
        raise PrivlensError(
            f"{dataset}: {len(faint):,} of its {len(boxes):,} detections have a confidence below "
            f"{MIN_UNSTATED_CONFIDENCE}, down to {faint.min():.2g}. Set the dataset's `confidence` "
            "to the least that counts: the paper's is 0.6, and 0 takes all"
        )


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
    if len(set(categories) - {person}) > MAX_CATEGORIES:
        raise PrivlensError(
            f"the detections have {len(categories)} categories, but at most {MAX_CATEGORIES} are "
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
    roles = dict(zip(concept_names(roles, vocabulary.objects), roles.values(), strict=True))
    concepts = concept_features(scored.id, [*roles], np.stack(scored.scores), min_score)
    return pd.concat([features, concepts]), replace(vocabulary, concepts=roles)


def with_text(
    features: pd.DataFrame, vocabulary: Vocabulary, read: pd.DataFrame
) -> tuple[pd.DataFrame, Vocabulary]:
    return pd.concat([features, text_features(read)]), replace(vocabulary, text=kinds.FEATURES)


def with_own(
    features: pd.DataFrame, vocabulary: Vocabulary, own: pd.DataFrame
) -> tuple[pd.DataFrame, Vocabulary]:
    names = [name for name in own.columns if name != "id"]
    if clash := sorted({*map(fold, names)} & {*map(fold, vocabulary.names)}):
        raise PrivlensError(
            f"features: rename the column '{clash[0]}'; it is an object or a concept"
        )
    values = own.set_index("id").rename_axis(columns="category").stack().rename("confidence")
    rows = values[values != 0].astype(float).reset_index().assign(count=0)
    features = pd.concat([features, rows]) if len(features) else rows[features.columns]
    return features, replace(vocabulary, own=names)


def boxes_to_show(boxes: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    maybe_person = (boxes.category == vocabulary.person) & (
        boxes.counted | (boxes.confidence >= OBSCURED_CONFIDENCE)
    )
    return boxes[(boxes.counted & boxes.category.isin(vocabulary.objects)) | maybe_person]
