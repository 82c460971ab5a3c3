"""A matrix of edges that is mostly zeros. Its product with the states costs what its edges do."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Rows(NamedTuple):
    """Compressed sparse rows. `embedding_bag` sums over them faster than torch's sparse tensors."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: Tensor) -> "Rows":
        counts = matrix.count_nonzero(1)
        return cls(
            matrix.nonzero()[:, 1].contiguous(), counts.cumsum(0) - counts, matrix[matrix != 0]
        )

    def times(self, states: Tensor) -> Tensor:
        """From (width, columns, photos) to (width, rows, photos)."""
        options: Any = {"mode": "sum", "per_sample_weights": self.values}
        return torch.stack(
            [
                embedding_bag(self.columns, own, self.starts, **options)
                for own in states.contiguous()
            ]
        )


class SparseEdges:
    def __init__(self, matrix: Tensor) -> None:
        self.forward, self.backward = Rows.of(matrix), Rows.of(matrix.T)

    def times(self, states: Tensor) -> Tensor:
        return _Product.apply(self, states)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, edges: SparseEdges, states: Tensor) -> Tensor:
        ctx.edges = edges
        return edges.forward.times(states.detach())

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor]:
        return None, ctx.edges.backward.times(upstream)
