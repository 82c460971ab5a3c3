"""Logistic regression, on the features or on the raw embedding."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier
from privlens.models.examples import Examples, joined

INVERSE_PENALTIES = np.logspace(-2, 2, 9)


class Logistic(Classifier):
    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.weight = nn.Parameter(torch.zeros(2 * self.categories))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.pad((x.flatten(1) @ self.weight + self.bias)[:, None], (1, 0))

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        """Nothing is stopped early here, so the validation photos join the inner folds."""
        both = joined(train, val)
        best = fit_logistic(both.x.flatten(1), both, getattr(self.settings, "sparse", False))
        self.weight.data = torch.tensor(best.coef_[0]).float()
        self.bias.data = torch.tensor(best.intercept_[0]).float()
        return {"C": best.C, "weights_used": int(self.weight.count_nonzero())}


class Probe(Logistic):
    """On the whole photo's embedding: what the encoder knows, with no readable reasons."""


def fit_logistic(x: Tensor, examples: Examples, sparse: bool = False) -> Any:
    """scikit-learn's regression on `x` (photos, features). Inner folds choose its penalty,
    and are scored with the same weights."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    regression = LogisticRegression(
        l1_ratio=float(sparse),
        solver="liblinear" if sparse else "lbfgs",
        class_weight="balanced" if examples.groups is None else None,
        max_iter=1000,
        random_state=0,
    )
    given = x.double().numpy(), examples.labels.numpy()
    weights = {} if examples.groups is None else {"sample_weight": examples.weights.numpy()}
    smaller = int(examples.labels.bincount().min())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if smaller < 2:  # too few to choose a penalty by
            return regression.fit(*given, **weights)
        folds = StratifiedKFold(min(5, smaller), shuffle=True, random_state=0)
        search = GridSearchCV(regression, {"C": INVERSE_PENALTIES}, scoring="roc_auc", cv=folds)
        return search.fit(*given, **weights).best_estimator_
