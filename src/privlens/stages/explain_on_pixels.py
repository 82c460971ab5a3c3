"""Tests the explanations of the headline's model, in its first seed, on the photos themselves."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from privlens.core.files import source_digest
from privlens.core.progress import progress
from privlens.models.fast import code_of_row
from privlens.settings.study import Settings
from privlens.settings.vision import InferenceSettings
from privlens.stages.job import Code, Job, Stage, chosen, no_effect

if TYPE_CHECKING:
    import pandas as pd

    from privlens.explain.on_pixels import Scored
    from privlens.features.feature_set import FeatureSet
    from privlens.models.store import Trained
    from privlens.vision.finder import Finder

COLUMNS = ["id", "probability"] + [
    f"{which}_{fact}"
    for which in ("named", "other")
    for fact in ("category", "score", "probability", "is_still_seen")
]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    run: str
    row: str
    photos: int
    code: list[Code]
    detector_kind: str
    precision: str
    inference: InferenceSettings = no_effect()


def reads(settings: Settings) -> Reads | None:
    row = settings.headline
    if not (settings.explains_on_pixels and row and settings.detector):
        return None
    return Reads(
        run=settings.runs(row)[0],
        row=row,
        photos=settings.explain.on_pixels,
        code=chosen(code_of_row(settings.models, row, fast=False)),
        detector_kind=settings.detector.kind,
        precision=settings.inference.precision,
        inference=settings.inference.for_a_study(),
    )


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_about, read_table, write_table
    from privlens.features.feature_set import FeatureSet
    from privlens.models.store import load_model
    from privlens.scanning.trained.inputs import ModelFinder, own_detector
    from privlens.vision.runner import Runner

    given, rows = job.reads, []
    data = FeatureSet.read(job.input("features"))
    weights, predictions = job.input("weights"), job.input("predictions")
    photos = data.photos.join(read_table(predictions).drop(columns="id"))
    reason = read_about(predictions).get("skipped", "")
    if not reason:
        named_code = {given.detector_kind, *(code.kind for code in given.code)}
        trained = load_model(weights, named_code, fast=False)
        pairs = list(islice(_pairs(job, data, photos), given.photos))
        if trained.folds[0].vocabulary.own or trained.folds[0].vocabulary.tags:
            reason = "the model is given tags or features of your own, which no photo yields"
        elif not pairs:
            reason = "no test photo on this machine has two separate objects of like size"
        else:
            detector = own_detector(trained, weights, named_code)
            runner = Runner(partial(ModelFinder, trained, detector), given.inference, job.threads)
            removed = runner.map(partial(_removals, trained, detector.confidence), pairs)
            rows = list(progress("removing", removed, total=len(pairs)))
    log.info("objects were removed from %d photos", len(rows))
    table = pd.DataFrame(rows, columns=COLUMNS)
    write_table(job.outputs["removals"], table, model=given.row, skipped=reason)


def _pairs(
    job: Job[Reads], data: "FeatureSet", photos: "pd.DataFrame"
) -> Iterator[tuple[Any, ...]]:
    """Test photos in a fixed random order, each with its two objects."""
    from privlens.core.storage import read_table
    from privlens.explain.on_pixels import named_and_other, scored_objects
    from privlens.features.boxes import box_table

    if path := job.optional("box_scores"):
        boxes = read_table(path)
        boxes["object"] = range(len(boxes))
    else:
        boxes = box_table(data.matrix("boxes"), data.vocabulary.objects)
        boxes = boxes.assign(id=photos.id.to_numpy()[boxes.photo], object=boxes.category)
        scores = read_table(job.input("attributions")).query("explainer == 'shapley'")
        boxes = boxes.merge(scores, on=["id", "category"])
    rows_of = boxes.groupby("id").indices
    tested = photos[(photos.split == "test") & (photos.left_out == "") & photos.id.isin(rows_of)]
    for photo in tested.sample(frac=1, random_state=0).itertuples():
        pair = named_and_other(list(scored_objects(boxes.iloc[rows_of[photo.id]])))
        if pair and source_digest(Path(photo.path)) == photo.sha256:
            yield photo, *pair


def _removals(
    trained: "Trained", least: float, finder: "Finder", batch: list[tuple[Any, "Scored", "Scored"]]
) -> list[list[Any]]:
    """A row of `COLUMNS` for each. Objects count from the `least` confidence."""
    import torch

    from privlens.explain.on_pixels import is_still_seen, without
    from privlens.images.photos import read_for_text
    from privlens.scanning.trained.inputs import model_input
    from privlens.vision.finder import observe

    rows = []
    for photo, *pair in batch:
        whole, row = read_for_text(Path(photo.path)), [photo.id, photo.probability]
        seen = observe(finder, [without(whole, removed) for removed in pair])
        for removed, found in zip(pair, seen, strict=True):
            x = torch.tensor(model_input(trained, found, least))
            objects = [region for region in found.objects if region.confidence >= least]
            row += [removed.category, removed.score, trained.folds[photo.fold].predict(x).item()]
            row.append(is_still_seen(removed, objects, whole.size))
        rows.append(row)
    return rows


STAGE = Stage(reads, run)
