"""What tests and benchmarks need to set a tuned network beside its plain form."""

import torch
from torch import nn

from privlens.models.store import build


def plain(model: nn.Module) -> nn.Module:
    """The plain form of a tuned model, with copies of its parameters."""
    network = build(model.settings, model.vocabulary, fast=False)
    assert type(network) is not type(model), "the model is not a tuned one: run `make tuned`"
    network.to(next(model.parameters()).dtype).load_state_dict(model.state_dict())
    return network.train(model.training)


def shaken(model: nn.Module) -> nn.Module:
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model


def enlivened(model: nn.Module) -> nn.Module:
    """Shake the weights for a comparison: a collapsed model would agree with anything."""
    for name, parameter in shaken(model).named_parameters():
        if name.endswith("_message.weight") and model.lower.sum(1).max() > 2:
            parameter.data /= 30  # sums over many neighbours would saturate the gates
        if name.startswith("rest") and name.endswith("bias"):
            parameter.data += 10  # keeps the two ReLU units alive
    return model
