"""Chooses the numbers of `scan`'s rule on DIPA2, and scores that way of choosing.

Each fold is judged by the numbers that did best on the other four. The grid holds only values that
suit an everyday album, which DIPA2 is not.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import DATA

from privlens.core.files import file_digest
from privlens.datasets import dipa2
from privlens.datasets.base import Context, Dataset
from privlens.features.splits import assign
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import Rule
from privlens.scanning.judges import RuleJudge
from privlens.scanning.results import highest, reaches
from privlens.scanning.verdicts import scan_all
from privlens.scoring.metrics import scores
from privlens.scoring.uncertainty import Chance, interval
from privlens.settings.datasets import Dipa2Dataset
from privlens.vision.concepts.prompts import read_prompts

NEVER = 2.0
GRID = {
    "small": (0.03, 0.04, 0.05),
    "close_up": (0.1, 0.15, 0.2),
    "setting": (0.1, 0.3, 0.5, NEVER),
    "sensitive": (0.5, 0.7, 0.8, 0.9),
}
SETTINGS = Dipa2Dataset(kind="dipa2", root=str(DATA / "dipa2"), part="results")


def load_dipa2() -> Dataset:
    return dipa2.load(SETTINGS, Context())


def with_folds(dataset: Dataset) -> pd.DataFrame:
    """The folds of docs/results.md."""
    photos = pd.DataFrame(dataset.photos)
    photos["sha256"] = [file_digest(Path(path)) for path in photos.path]
    return assign(photos, SETTINGS.folds, SETTINGS.split_seed, may_grow=False)


def fit(photos: pd.DataFrame, evidence: list[Evidence]) -> None:
    roles = {name: concept.role for name, concept in read_prompts().concepts.items()}
    rules = [
        Rule(roles, **dict(zip(GRID, values, strict=True))) for values in product(*GRID.values())
    ]
    # (rules, photos)
    private = np.array([[reaches(highest(r.grade(each))) for each in evidence] for r in rules])
    labels = photos.label.to_numpy()

    def best_on(rows: np.ndarray) -> int:
        return np.argmax([scores(labels[rows], p[rows])["balanced_accuracy"] for p in private])

    held_out = np.zeros(len(labels), bool)
    for fold in range(SETTINGS.folds):
        test = (photos.fold == fold).to_numpy()
        chosen = best_on(~test)
        held_out[test] = private[chosen, test]
        print(f"fold {fold + 1}: {rules[chosen]}")
    low, high = interval(labels, held_out == labels, Chance(is_cross_validated=True))
    print(
        f"held out: {scores(labels, held_out)['balanced_accuracy']:.1f} ({low:.1f} to {high:.1f}); "
        f"called private: {held_out[labels == 1].sum()} of {labels.sum()} private photos and "
        f"{held_out[labels == 0].sum()} of {(labels == 0).sum()} public ones"
    )
    best, shipped = best_on(np.ones(len(labels), bool)), rules.index(Rule(roles))
    for name, rule in (("the best on all folds", best), ("shipped", shipped)):
        print(f"{name}: {scores(labels, private[rule])['balanced_accuracy']:.1f}, {rules[rule]}")


if __name__ == "__main__":
    listed = with_folds(load_dipa2())
    fit(listed, [each.shown.evidence for each in scan_all(RuleJudge(), map(Path, listed.path))])
