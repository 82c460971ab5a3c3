"""GPA and GIP as the paper adapts them, and a variant of each that can learn (docs/method.md)."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import torch
from torch import Tensor, nn

from privlens.models import priors
from privlens.models.base import Examples
from privlens.models.gated_update import tanh
from privlens.models.network import Network
from privlens.models.priors import CLASSES
from privlens.models.propagation import OUTPUTS, Plan, Propagation, affine, plan
from privlens.settings.sections import NetworkSettings
from privlens.vocabulary import Vocabulary

# What a node's state starts with, for the classes and for the objects.
GPA_MARKERS = ((0.0,), (1.0,))
GIP_MARKERS = ((1.0, 0.0), (0.0, 1.0))


class GraphModel(Network):
    has_gates = True
    markers: ClassVar[tuple[tuple[float, ...], ...]]
    prior: Callable[[Examples], Tensor]
    lower: Tensor  # L, (nodes, nodes). In every variant U is its transpose.

    def __init__(self, settings: NetworkSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.nodes, self.width = self.categories + CLASSES, len(self.markers[0]) + 2
        self.register_buffer("lower", torch.zeros(self.nodes, self.nodes))
        self.propagation = Propagation(self.width)
        of_class, of_object = self.markers
        self._markers = torch.tensor([of_class] * CLASSES + [of_object] * self.categories).T

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        self.lower = self.prior(train)
        return super().fit(train, val)

    def read_nodes(self) -> Tensor:
        return torch.arange(self.nodes)

    @cached_property
    def route(self) -> Plan:
        with torch.inference_mode(False):
            return plan(self.lower, self.read_nodes())

    def propagate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = nn.functional.pad(x.permute(2, 1, 0), (0, 0, CLASSES, 0))  # classes start at 0
        markers = self._markers[..., None].expand(-1, -1, len(x))
        return self.propagation(torch.cat([markers, features]), self.route)


class AttentionModel(GraphModel):
    """Each class attends to the objects that hear from it. One classifier scores both classes."""

    def __init__(self, settings: NetworkSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.from_class, self.from_object = (
            nn.Linear(self.width, OUTPUTS),
            nn.Linear(self.width, OUTPUTS),
        )
        self.attention = nn.Linear(OUTPUTS, 1)
        for layer in (self.from_class, self.from_object, self.attention):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.first, self.rest = self.classifier(OUTPUTS * (1 + self.categories))

    def classifier(self, inputs: int) -> tuple[nn.Linear, nn.Module]:
        """Its first affine map, and all that follows."""
        raise NotImplementedError

    def read_nodes(self) -> Tensor:
        attended = self.lower[CLASSES:, :CLASSES].any(1).nonzero()[:, 0] + CLASSES
        return torch.cat([torch.arange(CLASSES), attended])

    def forward(self, x: Tensor) -> Tensor:
        states, outputs = self.propagate(x)
        objects = self.route.wanted[CLASSES:]
        # The classifier's input is the class's output, then each object's. Most are masked to 0.
        weight = self.first.weight.view(self.first.out_features, -1, OUTPUTS)
        own, of_objects = outputs.split([CLASSES, len(objects)], dim=1)
        hidden = nn.functional.linear(own.permute(1, 2, 0), weight[:, 0], self.first.bias)
        if len(objects):
            class_states, object_states = states.split([CLASSES, len(objects)], dim=1)
            asks = affine(self.from_class, class_states).tanh()[:, :, None]
            offers = tanh(affine(self.from_object, object_states))[:, None]
            match = affine(self.attention, asks * offers)[0].sigmoid()  # (classes, objects, photos)
            mask = (self.lower[objects, :CLASSES] > 0).T[..., None]
            heeded = ((match * mask)[:, None] * of_objects).flatten(1, 2)
            columns = weight.index_select(1, objects - 1).transpose(1, 2).flatten(1)
            hidden = hidden + (columns.expand(CLASSES, -1, -1) @ heeded).transpose(1, 2)
        return self.rest(hidden)[..., 0].T


def _near_zero(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.001)
    nn.init.zeros_(layer.bias)
    return layer


def _last_layers() -> list[nn.Module]:
    return [nn.ReLU(), nn.Dropout(0.5), _near_zero(2, 1)]


class Gpa(AttentionModel):
    markers = GPA_MARKERS
    prior = staticmethod(priors.object_to_object_misplaced)

    def classifier(self, inputs: int) -> tuple[nn.Linear, nn.Module]:
        rest = nn.Sequential(nn.Dropout(0.5), _near_zero(inputs // 2, 2), *_last_layers())
        return nn.Linear(inputs, inputs // 2), rest


class CorrectedGpa(Gpa):
    """Its two class nodes are identical and isolated, so its logits are always tied."""

    prior = staticmethod(priors.object_to_object)


class Gip(AttentionModel):
    markers = GIP_MARKERS
    prior = staticmethod(priors.class_to_object)

    def classifier(self, inputs: int) -> tuple[nn.Linear, nn.Module]:
        return _near_zero(inputs, 2), nn.Sequential(*_last_layers())


class RepairedGip(Gip):
    """Without the two ReLU units, which die early."""

    def classifier(self, inputs: int) -> tuple[nn.Linear, nn.Module]:
        return nn.Linear(inputs, 1), nn.Identity()


class RepairedGpa(GraphModel):
    """Reads every node's output, since no edge brings the objects to the class nodes."""

    markers = GPA_MARKERS
    prior = staticmethod(priors.object_to_object)

    def __init__(self, settings: NetworkSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.readout = nn.Linear(OUTPUTS * self.nodes, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        return self.readout(self.propagate(x)[1].flatten(0, 1).T)
