"""GPA and GIP as the paper adapts them, and a variant of each that can learn (docs/method.md).

The nodes are the two classes and the categories. L is the graph's edges (models/priors.py). A
node starts as h⁰: a marker of its type, its count and its confidence. Then, `depth` = 3 times:

    a = [L h, Lᵀ h]                       what each node hears
    z = sigmoid(W_z a + U_z h)            the update gate
    r = sigmoid(W_r a + U_z h)            the reset gate; U_z, as in the published code
    h = (1 − z) h + z tanh(W a + U (r h))

Each node's output is o = tanh(W_o [h, h⁰]). A class y attends to each object j that hears from it,

    α_yj = sigmoid(w · (tanh(W_c h_y) tanh(W_j h_j)))

and one classifier gives its logit from [o_y, α_y1 o_1, …, α_yK o_K].
"""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from privlens.features.vocabulary import Vocabulary
from privlens.models import priors
from privlens.models.examples import Examples
from privlens.models.network import Network
from privlens.models.priors import CLASSES
from privlens.settings.models import GraphSettings

OUTPUTS = 2
# What a node's state starts with, for the classes and for the objects.
GPA_MARKERS = ((0.0,), (1.0,))
GIP_MARKERS = ((1.0, 0.0), (0.0, 1.0))


class Propagation(nn.Module):
    """The gated graph network that GPA and GIP share (Wang et al., 2018)."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.update_message = nn.Linear(2 * width, width)
        self.update_state = nn.Linear(width, width)
        self.reset_message = nn.Linear(2 * width, width)
        self.reset_state = nn.Linear(width, width)  # never used, as in the published code
        self.new_message = nn.Linear(2 * width, width)
        self.new_state = nn.Linear(width, width)
        self.output = nn.Linear(2 * width, OUTPUTS)

    def forward(self, initial: Tensor, lower: Tensor) -> tuple[Tensor, Tensor]:
        """The final states (photos, nodes, width) and the outputs (photos, nodes, OUTPUTS)."""
        h = initial
        for _ in range(self.steps):
            a = torch.cat([lower @ h, lower.T @ h], dim=2)
            z = torch.sigmoid(self.update_message(a) + self.update_state(h))
            r = torch.sigmoid(self.reset_message(a) + self.update_state(h))
            g = torch.tanh(self.new_message(a) + self.new_state(r * h))
            h = (1 - z) * h + z * g
        return h, torch.tanh(self.output(torch.cat([h, initial], dim=2)))


class GraphModel(Network):
    has_gates = True
    markers: ClassVar[tuple[tuple[float, ...], ...]]
    prior: Callable[[Examples], Tensor]
    lower: Tensor  # L, (nodes, nodes)

    def __init__(self, settings: GraphSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.nodes, self.width = self.categories + CLASSES, len(self.markers[0]) + 2
        self.register_buffer("lower", torch.zeros(self.nodes, self.nodes))
        self.propagation = Propagation(self.width, settings.depth)
        of_class, of_object = self.markers
        self.node_markers = torch.tensor([of_class] * CLASSES + [of_object] * self.categories)

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        self.lower = self.prior(train)
        return super().fit(train, val)

    def propagate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = nn.functional.pad(x, (0, 0, CLASSES, 0))  # those of the classes are zero
        initial = torch.cat([self.node_markers.expand(len(x), -1, -1), features], dim=2)
        return self.propagation(initial, self.lower)


class AttentionModel(GraphModel):
    """Each class attends to the objects that hear from it. One classifier scores both classes."""

    def __init__(self, settings: GraphSettings, vocabulary: Vocabulary) -> None:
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

    def forward(self, x: Tensor) -> Tensor:
        h, o = self.propagate(x)
        logits = []
        for y in range(CLASSES):
            match = self.from_class(h[:, y, None]).tanh() * self.from_object(h[:, CLASSES:]).tanh()
            hears_from_class = self.lower[CLASSES:, y, None] > 0
            alpha = self.attention(match).sigmoid() * hears_from_class  # (photos, categories, 1)
            attended = torch.cat([o[:, y], (alpha * o[:, CLASSES:]).flatten(1)], dim=1)
            logits.append(self.rest(self.first(attended)))
        return torch.cat(logits, dim=1)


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

    is_always_tied = True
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

    def __init__(self, settings: GraphSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.readout = nn.Linear(OUTPUTS * self.nodes, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        return self.readout(self.propagate(x)[1].transpose(1, 2).flatten(1))
