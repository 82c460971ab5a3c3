"""The paper's training: Adam, the rate halved on plateaus, and the best validation epoch kept."""

import copy
import math

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam

from privlens.errors import PrivlensError
from privlens.metrics import is_private, scores
from privlens.models.base import Classifier, Examples
from privlens.progress import progress
from privlens.settings.sections import NetworkSettings

MIN_IMPROVEMENT = 1e-4  # relative, in validation loss
VALIDATION_PHOTOS_AT_ONCE = 500


class Network(Classifier):
    settings: NetworkSettings

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        settings = self.settings
        weights = 1 - train.labels.bincount() / len(train.labels) if settings.weighted else None
        optimiser = Adam(list(self.parameters()), settings.learning_rate)
        best: dict[str, float] = {"val_balanced_accuracy": -1}
        best_state, lowest_loss, stalled = {}, math.inf, 0
        for epoch in progress("training", range(1, settings.max_epochs + 1), unit=" epochs"):
            self.train_epoch(train, weights, optimiser)
            loss, accuracy = self._validate(val, weights)
            if not math.isfinite(loss):
                raise PrivlensError(f"training diverged in epoch {epoch}. Lower its learning_rate")
            if accuracy >= best["val_balanced_accuracy"]:  # the latest on ties
                best = {"val_balanced_accuracy": accuracy, "best_epoch": epoch}
                best_state = copy.deepcopy(self.state_dict())
            stalled += 1
            if loss < lowest_loss * (1 - MIN_IMPROVEMENT):
                lowest_loss, stalled = loss, 0
            if stalled > settings.patience:
                optimiser.rate, stalled = optimiser.rate / 2, 0
                if optimiser.rate < settings.min_learning_rate:
                    break
        self.load_state_dict(best_state)
        return {**best, "epochs": epoch}

    def train_epoch(self, train: Examples, weights: Tensor | None, optimiser: "Adam") -> None:
        self.train()
        for batch in torch.randperm(len(train.labels)).split(self.settings.batch_size):
            if len(batch) > 1:  # batch norm needs two
                logits = self(train.x.index_select(0, batch))
                optimiser.step(cross_entropy(logits, train.labels[batch], weights))

    @torch.inference_mode()
    def _validate(self, val: Examples, weights: Tensor | None) -> tuple[float, float]:
        self.eval()
        logits = torch.cat([self(x) for x in val.x.split(VALIDATION_PHOTOS_AT_ONCE)])
        size = self.settings.batch_size
        batches = zip(logits.split(size), val.labels.split(size), strict=True)
        loss = torch.stack([cross_entropy(*batch, weights) for batch in batches]).mean()
        predicted = is_private(logits.softmax(1)[:, 1])
        return loss.item(), scores(val.labels, predicted)["balanced_accuracy"]


class Adam:
    """PyTorch's fused Adam step. Its optimiser class imports the compiler, which takes longer
    than training most of these models."""

    def __init__(self, parameters: list[torch.nn.Parameter], rate: float) -> None:
        self.rate = rate
        self._parameters = parameters
        # The parameters become views of one vector, so that a step is one update.
        self._vector = parameters_to_vector(parameters).detach()
        vector_to_parameters(self._vector, parameters)
        self._mean, self._square = torch.zeros_like(self._vector), torch.zeros_like(self._vector)
        self._steps = torch.zeros(())

    def step(self, loss: Tensor) -> None:
        # Some of a graph model's parameters never reach the output. Their gradient is zero.
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        adam(
            [self._vector], [torch.cat([g.flatten() for g in gradients])], [self._mean],
            [self._square], [], [self._steps], fused=True, amsgrad=False, beta1=0.9, beta2=0.999,
            lr=self.rate, weight_decay=0, eps=1e-8, maximize=False,
        )  # fmt: skip
