"""Strategy 2, or a sensitive concept; a public setting may excuse the people."""

from itertools import product
from typing import Any

import torch
from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.examples import Examples, joined
from privlens.models.rules import PersonRule

NEVER = 2.0  # no score reaches it
# Simplest rule first, since the first of equally good ones is kept.
MOST_PEOPLE = (2.0, float("inf"))
SETTING_THRESHOLDS = (NEVER, 0.9, 0.7, 0.5, 0.3)
SENSITIVE_THRESHOLDS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)


class PeopleOrSensitive(PersonRule):
    rule: Tensor  # the most people; the score of a public setting; that of a sensitive concept

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.register_buffer("rule", torch.tensor([2.0, NEVER, 0.5]))
        roles = [vocabulary.concepts.get(name) for name in vocabulary.names]
        self._is_setting = torch.tensor([role == "setting" for role in roles])
        self._is_sensitive = torch.tensor([role == "sensitive" for role in roles])

    def evidence(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Few people (photos,); public settings and sensitive concepts (photos, categories)."""
        most_people, setting_from, sensitive_from = self.rule
        return (
            (self.people(x) >= 1) & (self.people(x) <= most_people),
            self._is_setting & (x[..., 1] >= setting_from),
            self._is_sensitive & (x[..., 1] >= sensitive_from),
        )

    def probability(self, x: Tensor) -> Tensor:
        few_people, settings, sensitive = self.evidence(x)
        return ((few_people & ~settings.any(1)) | sensitive.any(1)).float()

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        both = joined(train, val)

        def accuracy(rule: tuple[float, ...]) -> float:
            self.rule = torch.tensor(rule)
            return both.score(self.probability(both.x))

        best = max(product(MOST_PEOPLE, SETTING_THRESHOLDS, SENSITIVE_THRESHOLDS), key=accuracy)
        self.rule = torch.tensor(best)
        return dict(zip(("most_people", "setting_from", "sensitive_from"), best, strict=True))
