"""One model with one seed: fitted on each fold, then applied to every photo."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from privlens.core.errors import PrivlensError
from privlens.core.plugins import is_import_path
from privlens.models.fast import code_of_row, model_code
from privlens.settings.models import ModelSettings, PredictionsSettings, TrainedSettings
from privlens.settings.study import Settings, seed_of, weights_of
from privlens.stages.job import Code, Job, Stage, chosen, if_set

if TYPE_CHECKING:
    import pandas as pd

    from privlens.features.feature_set import FeatureSet
    from privlens.models.training import Training, Transfer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    row: str
    seed: int | None
    model: ModelSettings
    code: list[Code]
    fast: bool
    # For a row of ready predictions: whether the dataset's own labels write private as 0.
    has_private_as_0: bool
    # For a row of `kind: trained`: whether its weights' dataset is related to this by `like`.
    is_related: bool
    # And their file, if it is one that this study trains.
    trained: str | None
    frozen_from: str | None = if_set()


def reads(settings: Settings, model: str, run: str) -> Reads | None:
    if not settings.has_run(model, run):
        return None
    row = settings.models[model]
    code = model_code(row.kind, settings.fast_models)
    return Reads(
        row=model,
        seed=seed_of(run),
        model=row,
        code=chosen(
            code_of_row(settings.models, model, settings.fast_models, settings.source.is_frozen)
        ),
        fast=code != model_code(row.kind, fast=False),
        has_private_as_0=row.kind == "predictions" and settings.source.has_private_as_0,
        trained=settings.trained_here(model, run),
        frozen_from=settings.frozen_from,
        is_related=any(
            Path("data/train", name) in weights_of(row).parents
            for name in settings.datasets
            if settings.origin(name) == settings.origin(settings.dataset)
        ),
    )


def check(given: Reads) -> None:
    from privlens.models.store import checked_settings

    for variant in given.model.variants():
        checked_settings(given.model.varied(variant))


def run(job: Job[Reads]) -> None:
    import numpy as np

    from privlens.core.storage import write_table
    from privlens.core.version import loaded_versions
    from privlens.features.feature_set import FeatureSet
    from privlens.models.adapted import dropped
    from privlens.models.cpu import prepare_cpu
    from privlens.models.store import SkippedRow, files_named, save_model, save_skipped
    from privlens.models.training import learns, left_out, own_predictions, reason_to_skip, train
    from privlens.scoring.metrics import is_private

    prepare_cpu()
    given = job.reads
    data = FeatureSet.read(job.input("features"))
    if isinstance(given.model, PredictionsSettings):
        return _take_predictions(job, given.model, data)
    predictions = data.photos[["id"]]
    about: dict[str, Any] = {"model": given.row, "seed": given.seed}
    for file in files_named(given.model):
        job.sources.watch_contents(file)
    try:
        row, transfer = _row_with_its_weights(job, data)
        reason = reason_to_skip(row, data, transfer)
    except SkippedRow as error:
        if not given.frozen_from:
            raise
        reason = error.reason
    if reason:
        save_skipped(job.outputs["weights"], reason)
        return write_table(job.outputs["predictions"], predictions[:0], skipped=reason)
    training = train(data, row, given.seed or 0, given.fast, transfer)
    probability = own_predictions(training.trained, data)
    thresholds = [model.private_above for model in training.trained.folds]
    predictions = predictions.assign(
        probability=probability,
        prediction=is_private(probability, np.array(thresholds)[data.photos.fold]),
        left_out=left_out(row, data, transfer),
        validated=training.validated(),
    )
    save_model(job.outputs["weights"], training.trained)
    if is_import_path(row.kind):
        _require_same_when_loaded(job, data, predictions.probability)
    shown = data.vocabulary.seen_by(given.model.inputs)
    about |= {
        "validation": training.validation(),
        "thresholds": thresholds,
        "learns": learns(row) or training.trained.follows_folds,
        "may_have_seen_the_photos": bool(transfer and not transfer.source.seen),
        "dropped": [shown.names[index] for index in dropped(given.model.drop, shown)],
        "versions": loaded_versions(),
    }
    about |= _write_details(job, row, data, training)
    write_table(job.outputs["predictions"], predictions, **about)


def _row_with_its_weights(
    job: Job[Reads], data: "FeatureSet"
) -> tuple[ModelSettings, "Transfer | None"]:
    """In a frozen dataset, a row that would learn becomes one of `kind: trained`."""
    from privlens.models.store import WEIGHTS, load_model
    from privlens.models.training import Transfer, learns

    given = job.reads
    row, is_related = given.model, given.is_related
    if given.frozen_from and given.trained and learns(row):
        row = TrainedSettings(kind="trained", weights=given.trained, inputs=row.inputs)
        is_related = True
    if not isinstance(row, TrainedSettings):
        return row, None
    path = Path(row.weights).expanduser()
    if not path.exists():
        raise PrivlensError(f"{path}: not found. Run or `dvc pull` the dataset that trains it")
    path = job.optional("trained") or job.sources.watch(path / WEIGHTS if path.is_dir() else path)
    source = load_model(path, [code.kind for code in given.code])
    return row, Transfer.to(data, source, is_related)


def _take_predictions(job: Job[Reads], settings: PredictionsSettings, data: "FeatureSet") -> None:
    from privlens.core.storage import write_table
    from privlens.models.ready_predictions import as_a_row
    from privlens.models.store import save_skipped

    path = job.sources.watch(Path(settings.file).expanduser())
    predictions, about = as_a_row(path, settings, data, job.reads.has_private_as_0)
    save_skipped(job.outputs["weights"], "it has only ready predictions")
    which = {"model": job.reads.row, "seed": None}
    write_table(job.outputs["predictions"], predictions, **which, **about)


def _write_details(
    job: Job[Reads], settings: ModelSettings, data: "FeatureSet", training: "Training"
) -> dict[str, Any]:
    """The tables that only some rows have. Returns further facts for the report."""
    import pandas as pd
    import torch

    from privlens.core.storage import write_table
    from privlens.models.adapted import unwrapped
    from privlens.models.personal_scores import judged, what_people_mind

    if len(losses := training.losses()):
        write_table(job.extra("losses.parquet"), losses)
    if settings.vary:
        write_table(job.extra("tried.parquet"), training.tried)
    if settings.kind not in ("personal", "trained"):
        return {}
    x = torch.from_numpy(data.matrix(settings.inputs))
    if settings.kind == "personal":
        tables = []
        for fold, test in data.photos[data.photos.split == "test"].groupby("fold").groups.items():
            fit = training.fits[fold]
            tables.append(judged(fit.model, data, x, fit.photos, test.to_numpy()))
        write_table(job.extra("judged.parquet"), pd.concat(tables).sort_index())
        return {"minded": what_people_mind(training.trained.folds, x)}
    transferred: Any = unwrapped(training.trained.folds[0])
    words, is_poor = transferred.overlap(x)
    if is_poor:
        log.warning("%s: a poor overlap: only %s", job.reads.row, words)
    if job.reads.frozen_from and not is_poor:
        return {}
    return {"overlap": f"a poor overlap: only {words}" if is_poor else words}


def _require_same_when_loaded(
    job: Job[Reads], data: "FeatureSet", probability: "pd.Series"
) -> None:
    import numpy as np

    from privlens.models.store import load_model
    from privlens.models.training import own_predictions

    again = own_predictions(load_model(job.folder, [job.reads.model.kind]), data)
    if not np.allclose(again, probability, atol=1e-5):
        raise PrivlensError(
            f"{job.reads.model.kind}: predicts differently once saved and loaded. Keep all that it "
            "learns in parameters and buffers, and draw nothing at random when it predicts"
        )


STAGE = Stage(reads, run, check)
