"""The paper's MLP: three hidden layers of 16 over the flattened features."""

from itertools import pairwise

from torch import Tensor, nn

from privlens.models.network import Network
from privlens.settings.sections import NetworkSettings
from privlens.vocabulary import Vocabulary


class Mlp(Network):
    def __init__(self, settings: NetworkSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        layers: list[nn.Module] = []
        for before, after in pairwise((2 * self.categories, 16, 16, 16)):
            layers += [nn.Linear(before, after), nn.BatchNorm1d(after), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Linear(16, 2))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.flatten(1))
