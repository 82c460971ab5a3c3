"""Shapley values as a table, for a model on categories or on boxes alike."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from privlens.core.progress import progress
from privlens.explain.groups import groups
from privlens.explain.shapley import shapley
from privlens.features.boxes import box_table
from privlens.models.base import Classifier


def shapley_matrix(model: Classifier, x: Tensor, photos: Tensor, exact_up_to: int) -> Tensor:
    """(photos, categories or boxes), with zeros but for the rows `photos`."""
    scores = torch.zeros(x.shape[:2])
    for group in progress("explaining", list(groups(x, photos)), unit=" batches"):
        scores[group.photos[:, None], group.present] = shapley(model, group, exact_up_to)
    return scores


def score_table(model: Classifier, x: Tensor, scores: Tensor) -> pd.DataFrame:
    """A row per category that is present, or per box, with the `photo`'s row and the `score`."""
    if model.takes_boxes:
        table = box_table(x.numpy(), model.vocabulary.names)
        return table.assign(score=scores.numpy()[table.photo, table.slot]).drop(columns="slot")
    photos, columns = (index.numpy() for index in x.any(2).nonzero(as_tuple=True))
    count, confidence = x[photos, columns].T.numpy()
    table = pd.DataFrame({"photo": photos, "category": np.array(model.vocabulary.names)[columns]})
    return table.assign(
        count=count.astype(int), confidence=confidence, score=scores[photos, columns].numpy()
    )
