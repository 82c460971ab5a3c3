"""The gated graph network that GPA and GIP share (Wang et al., 2018).

States are laid out as (width, nodes, photos). With a width of 3 or 4, that turns each map into
one matrix product for the whole batch, and leaves long rows for the element-wise steps.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

STEPS = 3
OUTPUTS = 2


class Step(NamedTuple):
    edges: Tensor  # (2 × nodes after, nodes before): the rows of L, then those of U
    kept: Tensor | None  # the nodes after, as positions among those before; None for all


class Plan(NamedTuple):
    """Which nodes each step must compute for the wanted nodes' final states to be right."""

    first: Tensor
    steps: list[Step]
    wanted: Tensor


def plan(lower: Tensor, wanted: Tensor) -> Plan:
    after = wanted
    steps: list[Step] = []
    for _ in range(STEPS):
        edges = torch.cat([lower[after], lower.T[after]])
        before = torch.cat([after, edges.any(0).nonzero()[:, 0]]).unique()
        kept = None if len(before) == len(after) else torch.searchsorted(before, after)
        steps.insert(0, Step(edges[:, before], kept))
        after = before
    return Plan(after, steps, wanted)


def affine(layer: nn.Linear, states: Tensor) -> Tensor:
    """(inputs, nodes, photos) to (outputs, nodes, photos)."""
    return _map(layer.weight, layer.bias, states)


def _map(weight: Tensor, bias: Tensor, states: Tensor) -> Tensor:
    return torch.addmm(bias[:, None], weight, states.flatten(1)).view(-1, *states.shape[1:])


class Propagation(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.update_message, self.update_state = (
            nn.Linear(2 * width, width),
            nn.Linear(width, width),
        )
        self.reset_message = nn.Linear(2 * width, width)
        # Never used: the published reset gate takes `update_state` instead.
        self.reset_state = nn.Linear(width, width)
        self.new_message, self.new_state = nn.Linear(2 * width, width), nn.Linear(width, width)
        self.output = nn.Linear(2 * width, OUTPUTS)

    def forward(self, initial: Tensor, route: Plan) -> tuple[Tensor, Tensor]:
        """The wanted nodes' final states and their outputs (OUTPUTS, wanted, photos)."""
        width, _, photos = initial.shape
        # Both gates in one product over [messages; state], and the candidate in another.
        state_part = self.update_state.weight
        gates_weight = torch.cat(
            [
                torch.cat([self.update_message.weight, self.reset_message.weight]),
                torch.cat([state_part, state_part]),
            ],
            dim=1,
        )
        gates_bias = torch.cat([self.update_message.bias, self.reset_message.bias])
        gates_bias = gates_bias + self.update_state.bias.repeat(2)
        new_weight = torch.cat([self.new_message.weight, self.new_state.weight], dim=1)
        new_bias = self.new_message.bias + self.new_state.bias

        state = _take(initial, route.first)
        for edges, kept in route.steps:
            heard = torch.bmm(edges.expand(width, -1, -1), state).view(width, 2, -1, photos)
            from_lower, from_upper = heard.unbind(1)
            state = state if kept is None else state.index_select(1, kept)
            gates = _map(gates_weight, gates_bias, torch.cat([from_lower, from_upper, state]))
            update, reset = gates.sigmoid().chunk(2)
            new = _map(new_weight, new_bias, torch.cat([from_lower, from_upper, reset * state]))
            state = torch.lerp(state, new.tanh(), update)
        return state, affine(self.output, torch.cat([state, _take(initial, route.wanted)])).tanh()


def _take(states: Tensor, nodes: Tensor) -> Tensor:
    return states if len(nodes) == states.shape[1] else states.index_select(1, nodes)
