"""The tables behind a study's charts: values that were tried, losses, and thresholds."""

import numpy as np
import pandas as pd

from privlens.report.analysis.results import Results

RECALLS = np.linspace(0.05, 1, 20)
CALIBRATION_BINS = 10


def tried(results: Results) -> pd.DataFrame:
    """A row per value of `vary`: mean scores over seeds and folds, and how often it was chosen."""
    rows = []
    for name, runs in results.runs.items():
        settings = results.models[name]
        for number, variant in enumerate(settings.variants() if settings.vary else ()):
            own = pd.concat(run.detail("tried") for run in runs)
            own = own[own.variant == number]
            value = ", ".join(map(str, variant.values()))
            scores = own.val.mean(), own.test.mean(), own.chosen.sum(), len(own)
            rows.append((name, ", ".join(variant), value, *scores))
    columns = ["model", "setting", "value", "val_balanced_accuracy", "balanced_accuracy"]
    return pd.DataFrame(rows, columns=[*columns, "times_chosen", "fits"])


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
