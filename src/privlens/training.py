"""One model with one seed: fitted on each fold, then applied to every photo."""

import logging

import torch

from privlens.feature_set import FeatureSet
from privlens.models.base import Examples
from privlens.models.cpu import prepare_cpu
from privlens.models.store import Trained, build, save_model
from privlens.pipeline.job import Job
from privlens.splits import partitions
from privlens.storage import write_table

log = logging.getLogger(__name__)


def train_model(job: Job) -> None:
    prepare_cpu()
    settings = job.settings.models[job.model]
    data = FeatureSet.read(job.input("features.parquet"))
    x, labels = (
        torch.from_numpy(data.matrix(settings.inputs)),
        torch.tensor(data.photos.label.to_numpy()),
    )
    models, probability = [], torch.empty(len(x))
    for fold, (train, val, _) in enumerate(partitions(data.photos, data.about["folds"])):
        torch.manual_seed((job.seed or 0) + fold * 1_000_003)
        model = build(settings, data.vocabulary)
        facts = model.fit(
            *(Examples(x[rows], labels[rows]) for rows in map(torch.tensor, (train, val)))
        )
        log.info("fold %d: %s", fold + 1, facts)
        # Under cross-validation, the photos that this model has not seen. Otherwise all.
        own = torch.tensor((data.photos.fold == fold).to_numpy())
        probability[own] = model.predict(x[own])
        models.append(model)
    save_model(job.folder / "weights.safetensors", Trained(models, data.about))
    predictions = data.photos[["id"]].assign(probability=probability.numpy())
    write_table(job.folder / "predictions.parquet", predictions, model=job.model, seed=job.seed)
