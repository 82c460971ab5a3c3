"""The graph models on only the nodes that reach the output, with one product for a whole batch."""

import torch
from torch import Tensor, nn

from privlens.models import graph
from privlens.models.fast.gated_update import tanh
from privlens.models.fast.one_vector import OneVector
from privlens.models.fast.propagation import Plan, affine, plan, propagate
from privlens.models.graph import OUTPUTS
from privlens.models.priors import CLASSES


class FastGraph(OneVector, graph.GraphModel):
    _planned_for = torch.empty(0)

    def read_nodes(self) -> Tensor:
        return torch.arange(self.nodes)

    def propagate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """As (width or OUTPUTS, nodes read, photos)."""
        if self.lower.dtype != self._planned_for.dtype or not self.lower.equal(self._planned_for):
            with torch.inference_mode(False):
                self.route: Plan = plan(self.lower, self.read_nodes(), self.propagation.steps)
                self._planned_for = self.lower.clone()
        features = nn.functional.pad(x.permute(2, 1, 0), (0, 0, CLASSES, 0))  # classes start at 0
        markers = self.node_markers.T[..., None].expand(-1, -1, len(x))
        return propagate(self.propagation, torch.cat([markers, features]), self.route)


class FastAttention(FastGraph, graph.AttentionModel):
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
            attended = ((match * mask)[:, None] * of_objects).flatten(1, 2)
            columns = weight.index_select(1, objects - 1).transpose(1, 2).flatten(1)
            hidden = hidden + (columns.expand(CLASSES, -1, -1) @ attended).transpose(1, 2)
        return self.rest(hidden)[..., 0].T


class FastGpa(FastAttention, graph.Gpa):
    pass


class FastCorrectedGpa(FastAttention, graph.CorrectedGpa):
    pass


class FastGip(FastAttention, graph.Gip):
    pass


class FastRepairedGip(FastAttention, graph.RepairedGip):
    pass


class FastRepairedGpa(FastGraph, graph.RepairedGpa):
    def forward(self, x: Tensor) -> Tensor:
        return self.readout(self.propagate(x)[1].flatten(0, 1).T)
