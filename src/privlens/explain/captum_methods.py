"""Captum's other explainers. Each gives (photos, k): one score per category present."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from captum.attr import DeepLift, KernelShap, Lime, Occlusion
from torch import Tensor, nn

from privlens.explain.groups import Group
from privlens.models.base import Classifier

SAMPLES = 200
DEEPLIFT_GAP = 0.01


def occlusion(model: Classifier, group: Group) -> Tensor:
    scores = Occlusion(model.probability_of_present).attribute(
        group.values, (1, 2), additional_forward_args=group.present, perturbations_per_eval=group.k
    )
    return scores[..., 0]  # both features of a category get the window's score


class _Probability(nn.Module):
    """DeepLift's rules apply to modules, so the softmax over two logits is a sigmoid module."""

    def __init__(self, model: Classifier) -> None:
        super().__init__()
        self.model, self.sigmoid = model, nn.Sigmoid()

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        return self.sigmoid(self.model.logits_of_present(values, present).diff())[:, 0]


def deeplift(model: Classifier, group: Group) -> Tensor | None:
    # Its rules do not cover the products in a graph network's gates.
    if not model.has_gradients or any(getattr(m, "has_gates", 0) for m in model.modules()):
        return None
    # Nor do we know that they cover a user's layers, unless the scores add up as they must.
    with suppress(RuntimeError), warnings.catch_warnings(action="ignore", category=UserWarning):
        scores, gaps = DeepLift(_Probability(model)).attribute(
            group.values.clone().requires_grad_(),
            additional_forward_args=group.present,
            return_convergence_delta=True,
        )
        if gaps.abs().max() < DEEPLIFT_GAP:
            return scores.detach().sum(2)
    return None


class _Ridge:
    """A surrogate in the form that Captum's `Lime` asks for. Its own are in a private module."""

    def fit(self, samples: Any) -> None:
        from sklearn.linear_model import Ridge

        x, y, weights = (torch.cat(part).numpy() for part in zip(*samples, strict=True))
        self._scores = torch.tensor(Ridge(alpha=0.01).fit(x, y.ravel(), weights.ravel()).coef_)

    def representation(self) -> Tensor:
        return self._scores[None].float()


def lime(model: Classifier, group: Group) -> Tensor:
    # Ridge, as in the original LIME. Captum's default lasso zeroes scores of this size.
    return _surrogate(partial(Lime, interpretable_model=_Ridge()), model, group)


def kernel_shap(model: Classifier, group: Group) -> Tensor:
    if group.k == 1:  # Captum needs two players; one gets the whole difference
        return occlusion(model, group)
    return _surrogate(KernelShap, model, group)


def _surrogate(method: Callable[..., Lime], model: Classifier, group: Group) -> Tensor:
    """These fit a linear model to each photo."""

    def explain(values: Tensor, present: Tensor) -> Tensor:
        explainer = method(lambda x: model.probability_of_present(x, present.expand(len(x), -1)))
        return explainer.attribute(
            values[None],
            feature_mask=torch.arange(group.k).view(1, -1, 1),
            n_samples=SAMPLES,
            perturbations_per_eval=SAMPLES,
            return_input_shape=False,
        )

    return torch.cat(list(map(explain, group.values, group.present)))
