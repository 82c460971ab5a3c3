"""`graph.Propagation`, on only the nodes that are needed.

States are laid out as (width, nodes, photos). With a width of 3 or 4, that turns each map into
one matrix product for the whole batch, and leaves long rows for the element-wise steps.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from privlens.models.fast.gated_update import GatedUpdate, tanh
from privlens.models.fast.sparse_edges import SparseEdges
from privlens.models.graph import Propagation
from privlens.models.priors import CLASSES

# With fewer nodes, or a greater share of edges, a dense product is faster.
FEW_NODES, SPARSE = 150, 0.2


class Step(NamedTuple):
    # Applied in turn, they give (2 × nodes after, nodes before): the rows of L, then those of U.
    factors: list[Tensor | SparseEdges]
    kept: Tensor | None  # the nodes after, as positions among those before; None for all


class Plan(NamedTuple):
    """Which nodes each step must compute for the wanted nodes' final states to be right."""

    first: Tensor
    steps: list[Step]
    wanted: Tensor


def plan(lower: Tensor, wanted: Tensor, depth: int) -> Plan:
    after = wanted
    steps: list[Step] = []
    for _ in range(depth):
        edges = torch.cat([lower[after], lower.T[after]])
        before = torch.cat([after, edges.any(0).nonzero()[:, 0]]).unique()
        kept = None if len(before) == len(after) else torch.searchsorted(before, after)
        steps.insert(0, Step(_factors(edges[:, before]), kept))
        after = before
    return Plan(after, steps, wanted)


def _factors(edges: Tensor) -> list[Tensor | SparseEdges]:
    """Two thin matrices in place of a wide one, where every edge touches a few hubs, as in GIP.
    Among many categories, most pairs never meet, and only the edges are kept."""
    rows, columns = edges.shape
    if columns > FEW_NODES and edges.count_nonzero() < SPARSE * edges.numel():
        return [SparseEdges(edges)]
    is_hub_row = edges.count_nonzero(1) > CLASSES
    others = edges * ~is_hub_row[:, None]
    is_hub_column = others.any(0)
    gather = torch.cat([edges[is_hub_row], torch.eye(columns).to(edges)[is_hub_column]])
    spread = torch.cat([torch.eye(rows).to(edges)[:, is_hub_row], others[:, is_hub_column]], dim=1)
    return [gather, spread] if 0 < gather.numel() + spread.numel() < edges.numel() else [edges]


def affine(layer: nn.Linear, states: Tensor) -> Tensor:
    """(inputs, nodes, photos) to (outputs, nodes, photos)."""
    flat = torch.addmm(layer.bias[:, None], layer.weight, states.flatten(1))
    return flat.view(-1, *states.shape[1:])


def propagate(cell: Propagation, initial: Tensor, route: Plan) -> tuple[Tensor, Tensor]:
    """The wanted nodes' final states and their outputs (OUTPUTS, wanted, photos)."""
    width, _, photos = initial.shape
    weights = _fused_weights(cell)
    state = _take(initial, route.first)
    for factors, kept in route.steps:
        messages = state
        for factor in factors:
            if isinstance(factor, SparseEdges):
                messages = factor.times(messages)
            else:
                messages = torch.bmm(factor.expand(width, -1, -1), messages)
        state = state if kept is None else state.index_select(1, kept)
        state = GatedUpdate.apply(messages.view(2 * width, -1), state.flatten(1), *weights)
        state = state.view(width, -1, photos)
    return state, tanh(affine(cell.output, torch.cat([state, _take(initial, route.wanted)])))


def _fused_weights(cell: Propagation) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    messages = cell.update_message, cell.reset_message, cell.new_message
    states = cell.update_state, cell.update_state, cell.new_state
    bias = torch.cat([m.bias for m in messages]) + torch.cat([s.bias for s in states])
    # The layers expect all of L's message, then all of U's. They arrive interleaved.
    from_messages = torch.cat([m.weight for m in messages]).unflatten(1, (2, -1)).mT.flatten(1)
    return bias[:, None], from_messages, cell.update_state.weight, cell.new_state.weight


def _take(states: Tensor, nodes: Tensor) -> Tensor:
    return states if len(nodes) == states.shape[1] else states.index_select(1, nodes)
