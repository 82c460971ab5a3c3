"""Explains one trained model. Shapley values cover every test photo for a row's first seed, and
for all seeds of the headline's row.
"""

import logging
from dataclasses import dataclass

from privlens.core import plugins
from privlens.models.fast import code_of_row, model_code
from privlens.settings.kinds import EXPLAINERS
from privlens.settings.sections import ExplainSettings
from privlens.settings.study import Settings, seed_of
from privlens.stages.job import Code, Job, Stage, chosen

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    row: str
    seed: int | None
    every_test_photo: bool
    explain: ExplainSettings
    model_code: list[Code]
    fast: bool
    explainer_code: list[Code]


def reads(settings: Settings, model: str, run: str) -> Reads | None:
    if not settings.has_run(model, run):
        return None
    kind = settings.models[model].kind
    code = model_code(kind, settings.fast_models)
    return Reads(
        row=model,
        seed=seed_of(run),
        every_test_photo=run == settings.runs(model)[0] or model == settings.headline,
        explain=settings.explain.model_copy(update={"on_pixels": 0}),  # a stage of its own
        model_code=chosen(
            code_of_row(settings.models, model, settings.fast_models, settings.source.is_frozen)
        ),
        fast=code != model_code(kind, fast=False),
        explainer_code=[Code(n, EXPLAINERS[n].code) for n in settings.explain.explainer_kinds],
    )


def check(given: Reads) -> None:
    from privlens.explain.explainers import load_explainers

    load_explainers(given.explain.explainers)


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import write_table
    from privlens.core.version import loaded_versions
    from privlens.explain.dataset import explain_dataset
    from privlens.explain.explainers import files_of
    from privlens.explain.record import Record
    from privlens.features.feature_set import FeatureSet
    from privlens.models.cpu import prepare_cpu
    from privlens.models.store import SkippedRow, files_named, load_model

    prepare_cpu()
    given = job.reads
    data = FeatureSet.read(job.input("features"))
    try:
        kinds = [code.kind for code in given.model_code]
        trained = load_model(job.input("weights"), kinds, given.fast)
    except SkippedRow:
        record = Record(data, given.explain)  # there is no model, so it stays empty
    else:
        assert trained.row
        for file in [*files_named(trained.row), *files_of(given.explain.explainers)]:
            job.sources.watch_contents(file)
        with plugins.blamed_on(given.model_code[0].path):
            record = explain_dataset(trained, data, given.explain, given.every_test_photo)
    which = {"model": given.row, "seed": given.seed}
    photos, about = record.facts()
    write_table(job.outputs["attributions"], record.attributions(), **which)
    write_table(job.outputs["explained"], photos, **which, **about, versions=loaded_versions())
    if (boxes := record.box_scores()) is not None:
        write_table(job.extra("box_scores.parquet"), boxes, **which)
    if wide := (photos.gap > given.explain.max_gap).sum():
        log.warning("%s: %d photos keep a gap above %g", given.row, wide, given.explain.max_gap)


STAGE = Stage(reads, run, check)
