"""Other ways to reach the DIPA2 targets that were tried and are not part of the pipeline.

Run it like concept_recall.py. Every fit and penalty stays inside the training folds.
"""

from pathlib import Path

import numpy as np
from concept_recall import FALSE_ALARMS
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from privlens.core.storage import read_table
from privlens.features.feature_set import FeatureSet
from privlens.vision.concepts.embedding import stored_views


def held_out(x: np.ndarray, y: np.ndarray, folds: np.ndarray, sparse: bool) -> np.ndarray:
    regression = LogisticRegression(
        l1_ratio=float(sparse), solver="liblinear", class_weight="balanced", random_state=0
    )
    penalties = {"logisticregression__C": np.logspace(-3, 0, 7)}
    search = GridSearchCV(make_pipeline(StandardScaler(), regression), penalties, scoring="roc_auc")
    return cross_val_predict(search, x, y, cv=PredefinedSplit(folds), method="decision_function")


def main() -> None:
    data = FeatureSet.read(Path("data/features/dipa2/features.parquet"))
    photos, folds = data.photos, data.photos.fold.to_numpy()
    objects = data.matrix("objects").reshape(len(photos), -1)
    scored = read_table(Path("data/detect/dipa2/concepts/concepts.parquet")).set_index("id")
    concepts = np.stack(scored.scores[photos.id])
    people = read_table(data.folder / "boxes.parquet").query("counted and category == 'person'")
    largest = (people.width * people.height).groupby(people.id).max().reindex(photos.id).fillna(0)
    size = np.sqrt(largest.to_numpy() / (photos.photo_width * photos.photo_height).to_numpy())
    logs = np.log(concepts + 1e-4)
    attempts = {
        "objects and concept scores with no floor": [objects, concepts],
        "objects and the scores' logarithms": [objects, logs],
        "the same, and the largest person's size": [objects, logs, size],
    }
    for name, columns in attempts.items():
        private = held_out(np.column_stack(columns), photos.label.to_numpy(), folds, True) > 0
        print(f"sparse linear, {name}: {100 * balanced_accuracy_score(photos.label, private):.1f}")

    marks = read_table(data.folder / "flagged.parquet").query("kind == 'Printed Material'")
    flagged = photos.id.isin(marks.id).to_numpy()
    views = dict(stored_views(Path("data/detect/dipa2/embeddings/embedded.parquet")))
    pooled = np.stack([views[sha256].astype(float).mean(0) for sha256 in photos.sha256])
    scores = held_out(pooled, flagged, folds, False)
    # The threshold is set on the scored photos, which flatters this attempt.
    found = (scores[flagged] > np.quantile(scores[~flagged], 1 - FALSE_ALARMS)).sum()
    area = (marks.width * marks.height).groupby(marks.id).max().median()
    print(f"printed matter, a probe fitted on the flags: {found} of {flagged.sum()} found")
    print(f"its AUC: {roc_auc_score(flagged, scores):.2f}; median largest flagged box: {area:.1%}")


if __name__ == "__main__":
    main()
