"""Explains one trained model. Under cross-validation, each photo by the fold that held it out.

Integrated Gradients covers every photo. Shapley values and counterfactuals cover the test photos
for a model's first seed. The other explainers, and all checks, cover a fixed sample of them.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from privlens.explain import checks
from privlens.explain.groups import Group, groups
from privlens.explain.record import Record
from privlens.feature_set import FeatureSet
from privlens.models.cpu import prepare_cpu
from privlens.models.store import load_model
from privlens.pipeline.job import Job
from privlens.progress import progress


def explain_model(job: Job) -> None:
    prepare_cpu()
    torch.manual_seed(0)
    settings = job.settings.explain
    data = FeatureSet.read(job.input("features.parquet"))
    models = load_model(job.input("weights.safetensors")).folds
    inputs = models[0].settings.inputs
    record = Record(data, settings)
    if inputs != "embedding":  # its dimensions have no names to attribute to
        x = torch.from_numpy(data.matrix(inputs))
        test = (data.photos.split == "test").to_numpy()
        checked = _sample(data, settings.checked_photos)
        is_first = job.run == job.settings.runs(job.model)[0]
        for fold, model in enumerate(models):
            own = (data.photos.fold == fold).to_numpy()
            stranger = checks.randomised(model.requires_grad_(False))
            record.empty.append(model.predict(torch.zeros_like(x[:1])).item())
            if model.has_gradients:
                for group in progress("explaining", list(_groups(x, own)), unit=" batches"):
                    record.integrate(model, group)
            if is_first:
                for group in _groups(x, own & test):
                    record.enumerate(model, group)
            for group in _groups(x, own & checked):
                record.check(model, stranger, group)
    record.write(job)


def _sample(data: FeatureSet, size: int) -> np.ndarray:
    """The same test photos for every model, each with at least two objects to put in order."""
    objects = data.features.id[data.features.category.isin(data.vocabulary.objects)].value_counts()
    eligible = data.photos[(data.photos.split == "test") & (data.photos.id.map(objects) >= 2)]
    return data.photos.index.isin(eligible.sample(min(size, len(eligible)), random_state=0).index)


def _groups(x: Tensor, mask: np.ndarray) -> Iterator[Group]:
    return groups(x, torch.from_numpy(np.flatnonzero(mask)))
