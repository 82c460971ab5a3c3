"""Adam over all of a network's parameters as one vector, so that a step is one update."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam

from privlens.models.network import Network


class OneVector(Network):
    def new_optimiser(self) -> Any:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return _VectorAdam(list(self.parameters()), rate, decay)

    def descend(self, loss: Tensor, optimiser: Any) -> None:
        optimiser.descend(loss)


class _VectorAdam:
    """Holds the state for PyTorch's public `adam` function. Its `Adam` class imports the compiler,
    which takes longer than training most of these models, and its steps take twice as long."""

    def __init__(self, parameters: list[torch.nn.Parameter], rate: float, decay: float) -> None:
        self.param_groups = [{"lr": rate, "weight_decay": decay}]
        self._parameters = parameters
        self._vector = parameters_to_vector(parameters).detach()
        vector_to_parameters(self._vector, parameters)  # they become views of it
        self._mean, self._square = torch.zeros_like(self._vector), torch.zeros_like(self._vector)
        self._steps = torch.zeros(())

    def descend(self, loss: Tensor) -> None:
        # Some of a graph model's parameters never reach the output. Their gradient is zero.
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        (group,) = self.param_groups
        adam(
            [self._vector], [torch.cat([g.flatten() for g in gradients])], [self._mean],
            [self._square], [], [self._steps], fused=True, amsgrad=False, beta1=0.9, beta2=0.999,
            lr=group["lr"], weight_decay=group["weight_decay"], eps=1e-8, maximize=False,
        )  # fmt: skip
