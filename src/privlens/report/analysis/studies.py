"""The tables behind a study's charts: values that were tried, losses, and thresholds."""

import numpy as np
import pandas as pd

from privlens.features.groups import groups_of
from privlens.report.analysis.results import Results
from privlens.scoring import recalls, uncertainty
from privlens.scoring.interval import Interval

RECALLS = np.linspace(0.05, 1, 20)
FALSE_ALARMS = np.arange(0, 101, 2)  # percent of the public photos
CALIBRATION_BINS = 10


def tried(results: Results) -> pd.DataFrame:
    """A row per value of `vary`: its mean scores over seeds and folds, and how often it was chosen.
    A row with `balance` is scored by its worst group."""
    rows = []
    for name, runs in results.runs.items():
        settings = results.models[name]
        tables = [table for run in runs if (table := run.detail("tried")) is not None]
        measure = "worst_group" if settings.balance else "balanced_accuracy"
        for number, variant in enumerate(settings.variants() if tables else ()):
            by_seed = [table[table.variant == number] for table in tables]
            own = pd.concat(by_seed)
            rows.append(
                {
                    "model": name,
                    "setting": ", ".join(variant),
                    "value": ", ".join(map(str, variant.values())),
                    **_score(results, name, by_seed, "val").columns(f"val_{measure}"),
                    **_score(results, name, by_seed, "test").columns(measure),
                    "times_chosen": own.chosen.sum(),
                    "fits": len(own),
                }
            )
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["model", "times_chosen"])


def _score(results: Results, name: str, by_seed: list[pd.DataFrame], split: str) -> Interval:
    """The interval pools the folds, and so may just miss the mean over them."""
    mean = float(pd.concat(by_seed)[split].mean())
    right = np.array([pd.DataFrame(np.stack(own[f"{split}_right"])).mean() for own in by_seed])
    photos = ~np.isnan(right[0])
    chance = results.chance(photos, name)
    if np.isnan(mean):
        return Interval(mean, mean, mean)
    if attribute := results.models[name].balance:
        groups = groups_of(results.data, attribute).numbers[photos]
        _, low, high = recalls.worst(recalls.recalls(groups, right[:, photos], chance))
    else:
        low, high = uncertainty.interval(results.labels[photos], right[:, photos], chance)
    return Interval(mean, min(low, mean), max(high, mean))


def losses(results: Results) -> pd.DataFrame:
    """A row per network, seed, fold and epoch."""
    tables = [
        table.assign(model=run.model, seed=run.seed)
        for run in results.all_runs()
        if (table := run.detail("losses")) is not None
    ]
    columns = ["model", "seed", "fold", "epoch", "train", "val"]
    return pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)


def precision_recall(results: Results, models: list[str]) -> pd.DataFrame:
    """On the test photos, as a mean over seeds: the precision at the highest threshold that
    reaches each recall. Choosing a threshold from these would be tuning on the test."""
    rows = []
    for name in models:
        scored = results.scored(name)
        labels = results.labels[scored]
        for run in results.runs[name]:
            probability = run.probability[scored]
            private = np.sort(probability[labels == 1])[::-1]
            for recall in RECALLS:
                threshold = private[int(np.ceil(recall * len(private) - 1e-9)) - 1]
                rows.append(
                    (name, round(100 * recall), 100 * labels[probability >= threshold].mean())
                )
    table = pd.DataFrame(rows, columns=["model", "recall", "precision"])
    return table.groupby(["model", "recall"], as_index=False, sort=False).mean()


def roc(results: Results, models: list[str]) -> pd.DataFrame:
    """On the test photos, as a mean over seeds: the recall at each rate of false alarms."""
    tables = [pd.DataFrame(columns=["model", "false_alarms", "recall"])]
    for name in models:
        scored = results.scored(name)
        curves = [
            _roc(results.labels[scored], run.probability[scored]) for run in results.runs[name]
        ]
        points = {"false_alarms": FALSE_ALARMS, "recall": np.mean(curves, axis=0)}
        tables.append(pd.DataFrame({"model": name, **points}))
    return pd.concat(tables[1:] or tables)


def _roc(labels: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Photos of one probability pass the threshold together, which gives a straight stretch."""
    _, steps = np.unique(-probability.round(6), return_inverse=True)
    alarms, found = (np.bincount(steps, labels == label).cumsum() for label in (0, 1))
    return np.interp(
        FALSE_ALARMS, np.r_[0, 100 * alarms / alarms[-1]], np.r_[0, 100 * found / found[-1]]
    )


def calibration(results: Results, models: list[str]) -> pd.DataFrame:
    """Test photos in equal groups by their probability, with the share that is really private."""
    rows = []
    for name in models:
        scored = results.scored(name)
        labels = results.labels[scored]
        bins = max(2, min(CALIBRATION_BINS, len(labels) // 15))
        for run in results.runs[name]:
            probability = run.probability[scored]
            for number, own in enumerate(np.array_split(probability.argsort(kind="stable"), bins)):
                rows.append((name, number, 100 * probability[own].mean(), 100 * labels[own].mean()))
    table = pd.DataFrame(rows, columns=["model", "bin", "probability", "private"])
    return table.groupby(["model", "bin"], as_index=False, sort=False).mean()
