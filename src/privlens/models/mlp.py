"""The paper's MLP (its section 3), over the flattened features.

h₀ = flatten(x)                    (photos, 2 × categories)
hₗ = ReLU(BatchNorm(Wₗ hₗ₋₁ + bₗ))  (photos, 16), three times
logits = W h₃ + b                  (photos, 2)

Those are the paper's `width` and `depth`.
"""

from itertools import pairwise

from torch import Tensor, nn

from privlens.features.vocabulary import Vocabulary
from privlens.models.network import Network
from privlens.settings.models import MlpSettings


class Mlp(Network):
    def __init__(self, settings: MlpSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        layers: list[nn.Module] = []
        for before, after in pairwise([2 * self.categories] + [settings.width] * settings.depth):
            layers += [nn.Linear(before, after), nn.BatchNorm1d(after), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Linear(settings.width, 2))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.flatten(1))
