"""Recall at 5% false alarms for what people flagged in DIPA2. Run it in a workspace, after
`snakemake features --config dataset=dipa2`.

Each fold's threshold is set on the other folds' unflagged photos, so the false alarms on the
held-out photos are near 5%, not exactly 5%.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from privlens.core.storage import read_table
from privlens.features.feature_set import FeatureSet
from privlens.settings.vision import ConceptSettings
from privlens.vision.concepts.embedding import stored_views
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer

FALSE_ALARMS = 0.05
CONCEPTS = {
    "Vehicle Plate": ["number plate"],
    "Screen": ["screen or chat"],
    "Identity": ["identity document", "bank card"],
    "Printed Material": ["letter or receipt", "form or document", "books or posters"],
}
VIEWS = {
    "whole photo": lambda scores: scores[0],
    "with tiles": lambda scores: scores[:5].max(),
    "with tiles and crops (default)": lambda scores: scores.max(),
}


def alarms(scores: np.ndarray, flagged: np.ndarray, folds: np.ndarray) -> np.ndarray:
    limits = {f: np.quantile(scores[(folds != f) & ~flagged], 1 - FALSE_ALARMS) for f in set(folds)}
    return scores > np.array([limits[fold] for fold in folds])


def main() -> None:
    data = FeatureSet.read(Path("data/features/dipa2/features.parquet"))
    stored = data.about["concepts"]
    scorer = Scorer(ConceptSettings(**stored["settings"]), PromptSet(**stored["prompts"]))
    views = dict(stored_views(Path("data/detect/dipa2/embeddings/embedded.parquet")))
    by_view = [scorer.by_view(views[sha256]) for sha256 in data.photos.sha256]
    marks, rows = read_table(data.folder / "flagged.parquet"), []
    for kind, names in CONCEPTS.items():
        flagged = data.photos.id.isin(marks.id[marks.kind == kind]).to_numpy()
        columns = [scorer.names.index(name) for name in names]
        for looks, combine in VIEWS.items():
            scores = np.array([combine(photo[:, columns].sum(1)) for photo in by_view])
            alarm = alarms(scores, flagged, data.photos.fold.to_numpy())
            low, high = binomtest(alarm[flagged].sum(), flagged.sum()).proportion_ci()
            rows.append(
                {
                    "flagged": kind,
                    "views": looks,
                    "found": f"{alarm[flagged].sum()} of {flagged.sum()}",
                    "recall": f"{alarm[flagged].mean():.0%} ({low:.0%} to {high:.0%})",
                    "false alarms": f"{alarm[~flagged].mean():.1%}",
                    "AUC": f"{roc_auc_score(flagged, scores):.2f}",
                }
            )
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
