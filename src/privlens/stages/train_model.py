"""One model with one seed: fitted on each fold, then applied to every photo."""

from dataclasses import dataclass
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.plugins import is_import_path
from privlens.models.fast import model_code
from privlens.settings.loading import Settings, seed_of
from privlens.settings.models import ModelSettings
from privlens.stages.job import Code, Job

FOLDER = "data/train/{dataset}/{model}/{run}"
OUTPUTS = ("weights.safetensors", "predictions.parquet")
LOG = "train/{model}.{run}"


@dataclass(frozen=True)
class Reads:
    features: list[Path]
    row: str
    seed: int | None
    model: ModelSettings
    code: Code
    fast: bool


def reads(settings: Settings, model: str, run: str) -> Reads:
    features, row = Path("data/features", settings.dataset), settings.models[model]
    code = model_code(row.kind, settings.fast_models)
    return Reads(
        features=[features / f"{name}.parquet" for name in ("features", "photos", "embeddings")],
        row=model,
        seed=seed_of(run),
        model=row,
        code=Code(code),
        fast=code != model_code(row.kind, fast=False),
    )


def check(given: Reads) -> None:
    from privlens.models.store import checked_settings

    checked_settings(given.model)


def run(job: Job[Reads]) -> None:
    import numpy as np

    from privlens.core.storage import write_table
    from privlens.features.feature_set import FeatureSet
    from privlens.models.cpu import prepare_cpu
    from privlens.models.store import WEIGHTS, load_model, save_model
    from privlens.models.training import own_predictions, train

    prepare_cpu()
    given = job.reads
    data = FeatureSet.read(given.features[0])
    trained = train(data, given.model, given.seed or 0, given.fast)
    probability = own_predictions(trained, data)
    save_model(job.folder / WEIGHTS, trained)
    if is_import_path(kind := given.model.kind):
        again = own_predictions(load_model(job.folder, [kind]), data)
        if not np.allclose(again, probability, atol=1e-5):
            raise PrivlensError(
                f"{kind}: predicts differently once saved and loaded. Keep all that it learns in "
                "parameters and buffers, and draw nothing at random when it predicts"
            )
    predictions = data.photos[["id"]].assign(probability=probability)
    write_table(job.folder / "predictions.parquet", predictions, model=given.row, seed=given.seed)
