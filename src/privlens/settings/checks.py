"""What no section of params.yaml can check alone: its names, and that the sections agree."""

import re
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.datasets import PhotoDataset
from privlens.settings.kinds import DATASETS, EXPLAINERS, Entry, Kinds
from privlens.settings.study import NAME, Settings


def check_name(where: str, name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise PrivlensError(f"{where}: a name may hold only letters, digits, '_' and '-'")


def look_up(table: Kinds, kind: str, where: str) -> Entry:
    try:
        return table[kind]
    except PrivlensError as error:
        raise PrivlensError(f"{where}: {error}") from None


def check_references(path: Path, settings: Settings) -> None:
    references: list[tuple[str, str, Any]] = [("dataset", settings.dataset, settings.datasets)]
    if settings.comparison:
        references.append(("comparison", settings.comparison, settings.comparisons))
    for name, members in settings.comparisons.items():
        _check_comparison(f"{path}: comparisons.{name}", name, members, settings)
        references += [(f"comparisons.{name}", member, settings.datasets) for member in members]
    for kind in settings.explain.explainer_kinds:
        look_up(EXPLAINERS, kind, f"{path}: explain.explainers")
    references += [
        (f"datasets.{name}.detector", dataset.detector, settings.detectors)
        for name, dataset in settings.datasets.items()
        if isinstance(dataset, PhotoDataset) and not dataset.has_ready_detections
    ]
    chosen = [settings.report.baseline] if "baseline" in settings.report.model_fields_set else []
    references += [("report.baseline", name, settings.models) for name in chosen]
    references += [
        ("report.figure_models", n, settings.models) for n in settings.report.figure_models
    ]
    if headline := settings.report.headline:
        references.append(("report.headline", headline, settings.models))
    references += [("report.names", name, settings.models) for name in settings.report.names]
    for key, value, known in references:
        if value not in known:
            known = {*known, *DATASETS.built_in} - {"own"} if known is settings.datasets else known
            raise PrivlensError(
                f"{path}: {key}: unknown name '{value}'; {suggestion(value, known)}"
            )
    for name, model in settings.models.items():
        if model.inputs == "embedding" and (model.drop or model.features):
            raise PrivlensError(f"{path}: models.{name}: an embedding has no parts to leave out")
    if len(set(settings.seeds)) < len(settings.seeds):
        raise PrivlensError(f"{path}: seeds: a seed is listed twice")
    for name in settings.selected:
        _check_dataset(f"{path}: datasets.{name}", settings.for_dataset(name))


def _check_comparison(where: str, name: str, members: list[str], settings: Settings) -> None:
    check_name(where, name)
    if name.casefold() in map(str.casefold, settings.datasets):
        raise PrivlensError(f"{where}: a dataset has this name, and reports/{name}/ is its folder")
    if len(set(members)) < len(members):
        raise PrivlensError(f"{where}: a dataset is listed twice")


def _check_frozen(where: str, settings: Settings) -> None:
    source = settings.source
    if source.alter and not settings.detector:
        raise PrivlensError(f"{where}.alter: needs photos and a `detector`, not ready detections")
    if source.is_frozen and not source.like:
        raise PrivlensError(
            f"{where}: a frozen dataset takes the weights of the one that it is `like`. Name that "
            "one, or set `frozen: false` to train on these photos"
        )
    origin = settings.datasets[settings.frozen_from or settings.dataset]
    for key in ("folds", "split_seed", "part"):
        if getattr(source, key, None) != getattr(origin, key, None):
            raise PrivlensError(
                f"{where}.{key}: a frozen dataset keeps the splits of {settings.frozen_from}"
            )


def _check_dataset(where: str, settings: Settings) -> None:
    if set(settings.seeds) <= set(settings.source.skip_seeds):
        raise PrivlensError(f"{where}.skip_seeds: leaves no seed")
    if settings.detector and settings.confidence < STORED_CONFIDENCE:
        raise PrivlensError(f"{where}.confidence: must be at least {STORED_CONFIDENCE}")
    _check_frozen(where, settings)
    if not settings.rows:
        raise PrivlensError(f"{where}: no model can run, as {min(settings.skipped.values())}")
