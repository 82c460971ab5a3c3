"""The paper's training: Adam, the rate halved on plateaus, and the best validation epoch kept."""

import copy
import math
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim import Adam, Optimizer

from privlens.core.errors import PrivlensError
from privlens.core.progress import progress
from privlens.models.base import PHOTOS_AT_ONCE, Classifier
from privlens.models.examples import Examples
from privlens.scoring.metrics import is_private
from privlens.settings.models import NetworkSettings

MIN_IMPROVEMENT = 1e-4  # relative, in validation loss
TIED_LOSS = math.log(2)
STEPS_TO_REST = 64  # after so many without a gradient, Adam's momentum is down to a thousandth


class Network(Classifier):
    """The base of a model that is trained as in the paper, once per seed.

    Define the layers and `forward`, from features (photos, categories, 2) to logits (photos, 2)
    for public and private. A nested class `Settings` declares further keys of the model's row.

    Example:
        >>> class SetNet(privlens.Network):
        ...     def __init__(self, settings, vocabulary):
        ...         super().__init__(settings, vocabulary)
        ...         self.out = torch.nn.Linear(2 * self.categories, 2)
        ...
        ...     def forward(self, x):
        ...         return self.out(x.flatten(1))
    """

    settings: NetworkSettings
    # Whether its two logits are equal whatever its weights, so that there is nothing to learn.
    is_always_tied: ClassVar[bool] = False
    losses: list[tuple[float, float]]  # of each epoch of `fit`: in training, and on validation

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        settings = self.settings
        weights = 1 - train.labels.bincount() / len(train.labels) if settings.weighted else None
        optimiser = self.new_optimiser()
        rate, self.losses = settings.learning_rate, []
        best: dict[str, float] = {"val_score": -1}
        best_state, lowest_loss, stalled = {}, math.inf, 0
        for epoch in progress("training", range(1, settings.max_epochs + 1), unit=" epochs"):
            train_loss = self.train_epoch(train, weights, optimiser)
            loss, score = self._validate(val, weights)
            self.losses.append((train_loss, loss))
            if not math.isfinite(loss):
                raise PrivlensError(f"training diverged in epoch {epoch}. Lower its learning_rate")
            if score >= best["val_score"]:  # the latest on ties
                best = {"val_score": score, "best_epoch": epoch}
                best_state = copy.deepcopy(self.state_dict())
            if self._cannot_change(train, val):
                break
            stalled += 1
            if loss < lowest_loss * (1 - MIN_IMPROVEMENT):
                lowest_loss, stalled = loss, 0
            if stalled > settings.patience:
                rate, stalled = rate / 2, 0
                if rate < settings.min_learning_rate:
                    break
                for group in optimiser.param_groups:
                    group["lr"] /= 2
        self.load_state_dict(best_state)
        return {**best, "epochs": epoch}

    def train_epoch(self, train: Examples, weights: Tensor | None, optimiser: Optimizer) -> float:
        """Returns the mean loss. `weights` are the classes', unless there are groups."""
        self.train()
        losses: list[float] = []
        of_photos = None if train.groups is None else train.weights.float()
        for batch in torch.randperm(len(train.labels)).split(self.settings.batch_size):
            if len(batch) > 1:  # batch norm needs two
                logits = self.logits(train.x.index_select(0, batch))
                if of_photos is None:
                    loss = cross_entropy(logits, train.labels[batch], weights)
                else:
                    loss = _weighted_loss(logits, train.labels[batch], of_photos[batch])
                if not loss.isfinite() and not losses and not self.losses:
                    raise PrivlensError("its output is NaN or infinite before any training")
                self.descend(loss, optimiser)
                losses.append(loss.item())
        return sum(losses) / len(losses)

    def _cannot_change(self, train: Examples, val: Examples) -> bool:
        """With all its last units dead, a network ties on every photo and gets no gradient. The
        paper's schedule would go on for 77 more epochs."""
        if self.is_always_tied:
            return True
        epochs = math.ceil(STEPS_TO_REST / math.ceil(len(train.labels) / self.settings.batch_size))
        recent = [loss for losses in self.losses[-epochs:] for loss in losses]
        if len(self.losses) < epochs or self.settings.weight_decay:
            return False
        if not all(math.isclose(loss, TIED_LOSS, abs_tol=1e-6) for loss in recent):
            return False
        return all(bool((self.predict(each.x) == 0.5).all()) for each in (train, val))

    def new_optimiser(self) -> Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return Adam(self.parameters(), rate, weight_decay=decay)

    def descend(self, loss: Tensor, optimiser: Optimizer) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    @torch.no_grad()
    def _validate(self, val: Examples, weights: Tensor | None) -> tuple[float, float]:
        self.eval()
        logits = torch.cat([self.logits(x) for x in val.x.split(PHOTOS_AT_ONCE)])
        if val.groups is None:
            size = self.settings.batch_size
            batches = zip(logits.split(size), val.labels.split(size), strict=True)
            loss = torch.stack([cross_entropy(*batch, weights) for batch in batches]).mean()
        else:
            loss = _weighted_loss(logits, val.labels, val.weights.float())
        return loss.item(), val.score(is_private(logits.softmax(1)[:, 1]))


def _weighted_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The weights are not scaled to each batch, where that would cost a rare group its share."""
    return (weights * cross_entropy(logits, labels, reduction="none")).mean()
