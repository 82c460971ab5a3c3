"""One model with one seed, fitted on each fold."""

import logging

import numpy as np
import torch

from privlens.core import plugins
from privlens.features.feature_set import FeatureSet
from privlens.features.splits import partitions
from privlens.models.base import Examples
from privlens.models.fast import model_code
from privlens.models.store import Trained, build
from privlens.settings.models import ModelSettings

log = logging.getLogger(__name__)


def train(data: FeatureSet, settings: ModelSettings, seed: int = 0, fast: bool = True) -> Trained:
    x = torch.from_numpy(data.matrix(settings.inputs))
    labels = torch.tensor(data.photos.label.to_numpy())
    models = []
    for fold, (fitted_on, val, _) in enumerate(partitions(data.photos, data.about["folds"])):
        torch.manual_seed(seed + fold * 1_000_003)
        model = build(settings, data.vocabulary, fast)
        examples = (Examples(x[rows], labels[rows]) for rows in map(torch.tensor, (fitted_on, val)))
        with plugins.blamed_on(model_code(settings.kind)):
            log.info("fold %d: %s", fold + 1, model.fit(*examples))
        models.append(model.eval())
    return Trained(models, data.about)


def own_predictions(trained: Trained, data: FeatureSet) -> np.ndarray:
    """Each photo's private probability. Under cross-validation it comes from the fold that held
    the photo out."""
    settings = trained.folds[0].settings
    x = torch.from_numpy(data.matrix(settings.inputs))
    probability = torch.empty(len(x))
    for fold, model in enumerate(trained.folds):
        own = torch.tensor((data.photos.fold == fold).to_numpy())
        with plugins.blamed_on(model_code(settings.kind)):
            probability[own] = model.predict(x[own])
    return probability.numpy()
