"""The networks written plainly and densely, straight from their equations.

They borrow a tuned model's parameters. Tests compare the two; benchmarks race them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from privlens.models.base import Examples
from privlens.models.ga_mlp import GaMlp
from privlens.models.graph import GraphModel, RepairedGpa


class PlainGaMlp(nn.Module):
    def __init__(self, model: GaMlp) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        model = self.model
        nodes, empty = self._embed(x), self._embed(torch.zeros_like(x[:1]))  # (photos, nodes, 32)
        for block in model.blocks:
            nodes, empty = block.affine(nodes), block.affine(empty)
            mean, var = block.running_mean[:, None], block.running_var[:, None]
            if self.training:  # the empty image is normalised by the batch, but is no part of it
                var, mean = torch.var_mean(nodes, (0, 2), correction=0, keepdim=True)
            empty = (
                (empty - mean) / (var + 1e-5).sqrt() * block.scale[:, None] + block.shift[:, None]
            ).relu()
            nodes = functional.batch_norm(
                nodes,
                block.running_mean,
                block.running_var,
                block.scale,
                block.shift,
                self.training,
            ).relu()
        return model.classifier((nodes - empty if model.settings.subtract_empty else nodes).sum(1))

    def _embed(self, x: Tensor) -> Tensor:
        return torch.cat(
            [self.model.embed_count(x[..., :1]), self.model.embed_confidence(x[..., 1:])], 2
        )


class PlainGraph(nn.Module):
    def __init__(self, model: GraphModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        model, cell, lower = self.model, self.model.propagation, self.model.lower
        markers = torch.tensor([model.markers[0]] * 2 + [model.markers[1]] * x.shape[1]).to(x)
        features = torch.cat([torch.zeros_like(x[:, :2]), x], 1)
        h = initial = torch.cat([markers.expand(len(x), -1, -1), features], 2)  # (photos, nodes, d)
        for _ in range(3):
            a = torch.cat([lower @ h, lower.T @ h], 2)
            z = torch.sigmoid(cell.update_message(a) + cell.update_state(h))
            r = torch.sigmoid(cell.reset_message(a) + cell.update_state(h))
            g = torch.tanh(cell.new_message(a) + cell.new_state(r * h))
            h = (1 - z) * h + z * g
        o = torch.tanh(cell.output(torch.cat([h, initial], 2)))
        if isinstance(model, RepairedGpa):
            return model.readout(o.transpose(1, 2).flatten(1))
        logits = []
        for y in range(2):
            match = torch.tanh(model.from_class(h[:, y : y + 1])) * torch.tanh(
                model.from_object(h[:, 2:])
            )
            alpha = torch.sigmoid(model.attention(match)) * (lower[2:, y, None] > 0)
            logits.append(
                model.rest(model.first(torch.cat([o[:, y], (alpha * o[:, 2:]).flatten(1)], 1)))
            )
        return torch.cat(logits, 1)


def plain(model: GaMlp | GraphModel) -> nn.Module:
    network = PlainGaMlp(model) if isinstance(model, GaMlp) else PlainGraph(model)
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


def plain_epoch(network: nn.Module, train: Examples, optimiser: torch.optim.Optimizer) -> None:
    network.train()
    for batch in torch.randperm(len(train.labels)).split(100):
        optimiser.zero_grad()
        functional.cross_entropy(network(train.x[batch]), train.labels[batch]).backward()
        optimiser.step()
