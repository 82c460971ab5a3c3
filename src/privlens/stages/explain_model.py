"""Explains one trained model. Its first seed gets Shapley values for every test photo."""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.core import plugins
from privlens.models.fast import code_of_row, model_code
from privlens.settings.kinds import EXPLAINERS
from privlens.settings.loading import Settings, seed_of
from privlens.settings.sections import ExplainSettings
from privlens.stages.job import Code, Job

FOLDER = "data/explain/{dataset}/{model}/{run}"
OUTPUTS = ("attributions.parquet", "explained.parquet")
LOG = "explain/{model}.{run}"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    features: list[Path]
    weights: Path
    row: str
    seed: int | None
    is_first_seed: bool
    explain: ExplainSettings
    model_code: list[Code]
    fast: bool
    explainer_code: list[Code]


def reads(settings: Settings, model: str, run: str) -> Reads:
    features, kind = Path("data/features", settings.dataset), settings.models[model].kind
    code = model_code(kind, settings.fast_models)
    return Reads(
        features=[features / f"{name}.parquet" for name in ("features", "photos")],
        weights=Path("data/train", settings.dataset, model, run, "weights.safetensors"),
        row=model,
        seed=seed_of(run),
        is_first_seed=run == settings.runs(model)[0],
        explain=settings.explain,
        model_code=[
            Code(name) for name in code_of_row(settings.models, model, settings.fast_models)
        ],
        fast=code != model_code(kind, fast=False),
        explainer_code=[Code(EXPLAINERS[name].code) for name in settings.explain.explainer_kinds],
    )


def check(given: Reads) -> None:
    from privlens.explain.explainers import load_explainers

    load_explainers(given.explain.explainers)


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import write_table
    from privlens.explain.dataset import explain_dataset
    from privlens.features.feature_set import FeatureSet
    from privlens.models.cpu import prepare_cpu
    from privlens.models.store import SkippedRow, load_model

    prepare_cpu()
    given = job.reads
    try:
        trained = load_model(given.weights, given.model_code, given.fast)
    except SkippedRow:
        for name in OUTPUTS:
            write_table(job.folder / name, pd.DataFrame({"id": []}))
        return
    data = FeatureSet.read(given.features[0])
    with plugins.blamed_on(given.model_code[0]):
        record = explain_dataset(trained, data, given.explain, given.is_first_seed)
    which = {"model": given.row, "seed": given.seed}
    photos, about = record.facts()
    write_table(job.folder / "attributions.parquet", record.attributions(), **which)
    write_table(job.folder / "explained.parquet", photos, **which, **about)
    if wide := (photos.gap > given.explain.max_gap).sum():
        log.warning("%s: %d photos keep a gap above %g", given.row, wide, given.explain.max_gap)
