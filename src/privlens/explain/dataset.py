"""Explains a trained model on its dataset: under cross-validation, each photo by the fold that
held it out.

Integrated Gradients covers every photo. Shapley values and counterfactuals cover the test photos,
where they are wanted. The other explainers, and all checks, cover a fixed sample of those.
With very many features of the user's own, every explainer covers only that sample.
A model that is given boxes gets Shapley values alone, one for each box.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from privlens.core.progress import progress
from privlens.explain import checks
from privlens.explain.groups import Group, groups
from privlens.explain.record import Record
from privlens.features.feature_set import FeatureSet
from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.models.store import Trained
from privlens.settings.sections import ExplainSettings


def explain_dataset(
    trained: Trained, data: FeatureSet, settings: ExplainSettings, every_test_photo: bool = True
) -> Record:
    torch.manual_seed(0)
    record, inputs = Record(data, settings), trained.folds[0].settings.inputs
    if inputs == "embedding":  # its dimensions have no names to attribute to
        return record
    x = torch.from_numpy(data.matrix(inputs))
    test = (data.photos.split == "test").to_numpy()
    checked = _sample(data, settings.checked_photos)
    covered = checked if len(data.vocabulary.seen_by(inputs).own) > MANY_CATEGORIES else True
    for fold, model in enumerate(trained.folds):
        own = (data.photos.fold == fold).to_numpy() & covered
        untrained = checks.randomised(model.requires_grad_(False))
        record.empty.append(model.predict(torch.zeros_like(x[:1])).item())
        if model.takes_boxes:
            if every_test_photo:
                record.score_boxes(model, x, np.flatnonzero(own & test))
            continue
        if model.has_gradients:
            record.integrate(model, list(_groups(x, own)))
        if every_test_photo:
            for group in progress("explaining", list(_groups(x, own & test)), unit=" batches"):
                record.enumerate(model, group)
        for group in _groups(x, own & checked):
            record.check(model, untrained, group)
    return record


def _sample(data: FeatureSet, size: int) -> np.ndarray:
    """The same test photos for every model, each with at least two objects to put in order."""
    names = data.vocabulary.seen_by("objects").names
    objects = data.features.id[data.features.category.isin(names)].value_counts()
    eligible = data.photos[(data.photos.split == "test") & (data.photos.id.map(objects) >= 2)]
    return data.photos.index.isin(eligible.sample(min(size, len(eligible)), random_state=0).index)


def _groups(x: Tensor, mask: np.ndarray) -> Iterator[Group]:
    return groups(x, torch.from_numpy(np.flatnonzero(mask)))
