"""The paper's features: per category, how many were found and the highest confidence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from privlens.vision.text import kinds

FEATURES = ("count", "confidence")


def object_features(detections: pd.DataFrame) -> pd.DataFrame:
    """One row per photo and category present."""
    confidences = detections.groupby(["id", "category"]).confidence
    return confidences.agg(count="size", confidence="max").reset_index()


def concept_features(
    ids: Sequence[str], names: Sequence[str], scores: np.ndarray, min_score: float
) -> pd.DataFrame:
    """A concept that is present counts once. One that is absent is zero, like an absent object."""
    rows, columns = np.nonzero(scores >= min_score)
    places = {"id": np.asarray(ids)[rows], "category": np.asarray(names)[columns]}
    return pd.DataFrame({**places, "count": 1, "confidence": scores[rows, columns]})


def text_features(read: pd.DataFrame) -> pd.DataFrame:
    """Text and codes count as objects do. A doubtful plate has a low confidence."""
    return object_features(read.assign(category=read.category + kinds.AS_FEATURE))


def feature_matrix(features: pd.DataFrame, ids: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """(photos, categories, 2). Categories outside `names` are left out."""
    rows = pd.Index(ids).get_indexer(features.id)
    columns = pd.Index(names).get_indexer(features.category)
    known = (rows >= 0) & (columns >= 0)
    matrix = np.zeros((len(ids), len(names), len(FEATURES)), dtype=np.float32)
    matrix[rows[known], columns[known]] = features[list(FEATURES)].to_numpy()[known]
    return matrix
