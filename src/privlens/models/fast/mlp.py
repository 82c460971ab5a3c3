"""The MLP, whose plain forward pass is as fast as any. Only its optimiser is tuned."""

from privlens.models.fast.one_vector import OneVector
from privlens.models.mlp import Mlp


class FastMlp(OneVector, Mlp):
    pass
