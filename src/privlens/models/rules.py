"""Table 1's constants, and the paper's two person-centric strategies (its section 4)."""

from typing import Any

from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier


class AllPrivate(Classifier):
    def probability(self, x: Tensor) -> Tensor:
        return x.new_ones(len(x))


class AllPublic(Classifier):
    def probability(self, x: Tensor) -> Tensor:
        return x.new_zeros(len(x))


class PersonRule(Classifier):
    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self._person = vocabulary.person_index

    def people(self, x: Tensor) -> Tensor:
        return x[:, self._person, 0]


class AnyPerson(PersonRule):
    def probability(self, x: Tensor) -> Tensor:
        return (self.people(x) >= 1).float()


class OneOrTwoPeople(PersonRule):
    def probability(self, x: Tensor) -> Tensor:
        return ((self.people(x) >= 1) & (self.people(x) <= 2)).float()
