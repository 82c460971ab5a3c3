"""`kind: trained`: weights from another dataset, with categories matched by name."""

from typing import Any

import torch
from torch import Tensor, nn

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.features.boxes import CATEGORY
from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier

POOR_OVERLAP = 0.8


class Transferred(Classifier):
    """The mean of the given folds. A category that this dataset lacks is absent."""

    def __init__(self, settings: Any, vocabulary: Vocabulary, folds: list[Classifier]) -> None:
        super().__init__(settings, vocabulary)
        self.folds, theirs = nn.ModuleList(folds), folds[0].vocabulary
        self._theirs, self._first = theirs, (folds[0],)  # in a tuple, it is not saved twice
        inputs = {folds[0].settings.inputs, settings.inputs}
        if len(inputs) > 1 and inputs & {"embedding", "boxes"}:
            raise PrivlensError(f"{settings.weights}: needs `inputs: {folds[0].settings.inputs}`")
        ours = {fold(name): index for index, name in enumerate(vocabulary.names)}
        if vocabulary.has_person:
            ours[fold(theirs.person)] = vocabulary.person_index
        # One past the last is a category that is always absent.
        self._columns = torch.tensor([ours.get(fold(n), self.categories) for n in theirs.names])
        # By our category, its number among theirs, or -1.
        self._their_numbers = torch.full((self.categories + 1,), -1)
        self._their_numbers[self._columns] = torch.arange(len(self._columns))

    @property
    def has_gradients(self) -> bool:
        return self._first[0].has_gradients

    @property
    def gives_logits(self) -> bool:
        return self._first[0].gives_logits

    @property
    def private_above(self) -> float:
        folds: Any = self.folds
        return sum(model.private_above for model in folds) / len(folds)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.pad(self.probability(x).logit(1e-7)[:, None], (1, 0))

    def probability(self, x: Tensor) -> Tensor:
        if self.takes_boxes:
            x = self._renumbered(x)
        elif self.settings.inputs != "embedding":
            x = nn.functional.pad(x, (0, 0, 0, 1))[:, self._columns]
        folds: Any = self.folds
        return torch.stack([model.probability(x) for model in folds]).mean(0)

    def probability_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        """Explaining then costs what it does for the model itself."""
        if self.takes_boxes or len(self.folds) > 1:
            return super().probability_of_present(values, present)
        numbers = self._their_numbers[present]
        known = values * (numbers >= 0)[..., None]
        model: Any = self.folds[0]
        return model.probability_of_present(known, numbers.clamp(min=0))

    def probability_of_parts(self, values: Tensor, keep: Tensor) -> Tensor | None:
        folds: Any = self.folds
        parts = [model.probability_of_parts(self._renumbered(values), keep) for model in folds]
        return None if parts[0] is None else torch.stack(parts).mean(0)

    def _renumbered(self, x: Tensor) -> Tensor:
        """Boxes by their numbers for our categories. Those that they do not know become no box."""
        theirs = torch.zeros(self.categories + 2)
        theirs[self._columns + 1] = torch.arange(len(self._columns)) + 1.0
        number = theirs[x[..., CATEGORY].long()][..., None]
        return torch.cat([number, x[..., 1:]], dim=2) * (number > 0)

    def overlap(self, x: Tensor) -> tuple[str, bool]:
        """How well the two vocabularies match on these photos, in words, and whether poorly."""
        if self.settings.inputs == "embedding":
            return "", False
        matched = self._columns[self._columns < self.categories].unique()
        if not len(matched):
            raise PrivlensError(f"{self.settings.weights}: shares no category with this dataset")
        found = x.any(2).sum(0)
        if self.takes_boxes:
            found = x[..., CATEGORY].long().flatten().bincount(minlength=self.categories + 1)[1:]
        seen = (found[matched].sum() / found.sum().clamp(min=1)).item()
        words = (
            f"{len(matched)} of its {len(self._columns)} categories occur by name in this dataset, "
            f"and they are {seen:.0%} of what is found in these photos"
        )
        if self._theirs.concepts and not self.vocabulary.concepts:
            words += "; its concepts need `inputs: objects_and_concepts`"
        if self._theirs.text and not self.vocabulary.text:
            words += "; its text needs `inputs: objects_concepts_and_text`"
        return words, min(seen, len(matched) / len(self._columns)) < POOR_OVERLAP
