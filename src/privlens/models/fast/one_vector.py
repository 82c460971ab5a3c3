"""Adam over all of a network's parameters as one vector, so that a step is one update."""

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim import Adam, Optimizer

from privlens.models.network import Network


class OneVector(Network):
    def new_optimiser(self) -> Optimizer:
        self._parts = list(self.parameters())
        vector = parameters_to_vector(self._parts).detach()
        vector_to_parameters(vector, self._parts)  # they become views of it
        return Adam([vector], self.settings.learning_rate, fused=True)

    def descend(self, loss: Tensor, optimiser: Optimizer) -> None:
        # Some of a graph model's parameters never reach the output. Their gradient is zero.
        gradients = torch.autograd.grad(loss, self._parts, materialize_grads=True)
        (vector,) = optimiser.param_groups[0]["params"]
        vector.grad = torch.cat([gradient.flatten() for gradient in gradients])
        optimiser.step()
