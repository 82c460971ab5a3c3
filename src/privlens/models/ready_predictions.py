"""`kind: predictions`: a row of Table 1 from someone else's file."""

from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.joining import Manifest
from privlens.core.storage import About
from privlens.features.feature_set import FeatureSet
from privlens.models.trainer import VALIDATION_SCORES
from privlens.scoring.metrics import is_private
from privlens.scoring.predictions import LABEL, PredictionFile, learnt_from
from privlens.settings.models import PredictionsSettings


def as_a_row(
    path: Path, settings: PredictionsSettings, data: FeatureSet, has_private_as_0: bool
) -> tuple[pd.DataFrame, About]:
    """The predictions as training would give them, and the facts that go with them."""
    listed = pd.concat([data.photos, data.lost]).set_index("id").path.to_dict()
    file = PredictionFile(path, Manifest(listed, (), settings.match_by, "the row's `match_by`"))
    _require_clear(file, settings, has_private_as_0)
    private_value = 1 if settings.private_value is None else settings.private_value
    photos = data.photos.set_index("id")
    probability = file.probabilities(private_value).iloc[:, 0].reindex(photos.index)
    is_test = photos.split == "test"
    skips = settings.missing == "skip"
    setting = "" if skips else "The row's `missing: skip`"
    probability[learnt_from(file, photos.index[is_test], "test", setting)] = np.nan
    is_lacking = probability.isna()
    if photos.label[is_test & ~is_lacking].nunique() < 2 and (skips or is_lacking[is_test].all()):
        count = (is_test & ~is_lacking).sum()
        about: About = {"skipped": f"{path.name} has only {count:,} of this dataset's test photos"}
        return data.photos[["id"]][:0], about
    # A model could otherwise gain by leaving out what it finds hard.
    counts_as_wrong = is_lacking & is_test & (not skips)
    probability = probability.fillna(1 - photos.label).to_numpy(np.float32)
    predictions = data.photos[["id"]].assign(
        probability=probability,
        prediction=is_private(probability),
        left_out=np.where(is_lacking & ~counts_as_wrong, f"not in {path.name}", ""),
        validated=np.nan,  # its maker may have trained on our validation photos
    )
    return predictions, {
        "validation": dict.fromkeys(VALIDATION_SCORES, np.nan),
        "thresholds": [0.5] * (data.about["folds"] or 1),
        "learns": file.is_cross_validated,
        "may_have_seen_the_photos": False,
        "lacking": int((is_lacking & is_test).sum()),
        "counted_wrong": int(counts_as_wrong.sum()),
        "surplus": len(file.unlisted),
        "versions": {},
    }


def _require_clear(
    file: PredictionFile, settings: PredictionsSettings, has_private_as_0: bool
) -> None:
    if file.column in LABEL:
        raise PrivlensError(
            f"{file.path}: its column '{file.column}' may hold the truth. If it holds predictions, "
            "name it 'prediction'"
        )
    if file.seeds > 1:
        raise PrivlensError(f"{file.path}: holds several seeds. Keep the rows of one")
    if settings.private_value is None and has_private_as_0 and file.has_numbers:
        raise PrivlensError(
            f"{file.path}: 0 means private in the dataset's labels, but what does it mean here? "
            "Set the row's 'private_value'"
        )
