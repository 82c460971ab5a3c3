"""A set transformer (Lee et al., 2019): a photo's objects attend to each other, and are pooled.

models:
  set_transformer: {kind: "set_transformer:SetTransformer", width: 32}
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

import privlens


class SetTransformer(privlens.Network):
    class Settings:
        width: PositiveInt = 32
        heads: PositiveInt = 2

    def __init__(self, settings, vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width, heads = settings.width, settings.heads
        self.identity = nn.Parameter(torch.randn(self.categories, width))
        self.amount = nn.Linear(2, width)
        self.among_objects = nn.MultiheadAttention(width, heads, batch_first=True)
        self.question = nn.Parameter(torch.randn(1, 1, width))
        self.pool = nn.MultiheadAttention(width, heads, batch_first=True)
        self.out = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))

    def forward(self, x: Tensor) -> Tensor:
        # Only categories that some photo of the batch holds: (photos, objects, 2).
        held = x.detach().any(0).any(1).nonzero()[:, 0]
        x = x[:, held]
        # An object fades in with its confidence, which keeps Integrated Gradients' path smooth.
        objects = (self.identity[held] + self.amount(x)) * x[..., 1:]
        # One more member, so that an empty photo has something to attend to.
        question = self.question.expand(len(x), -1, -1)
        members = torch.cat([question, objects], dim=1)  # (photos, 1 + objects, width)
        absent = nn.functional.pad(x[..., 1].clamp(min=1e-20).log(), (1, 0))
        members = members + self.among_objects(members, members, members, absent)[0]
        return self.out(self.pool(question, members, members, absent)[0][:, 0])
