"""What a row does around its model: leaves inputs out, scales own features, sets the threshold.

It all happens inside the model, so that explanations and scans follow it.
"""

import math
from typing import Any

import torch
from torch import Tensor

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.spreadsheets import fold
from privlens.features import boxes
from privlens.features.matrix import FEATURES
from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier
from privlens.models.examples import Examples
from privlens.scoring.metrics import SUREST


def is_needed(settings: Any, vocabulary: Vocabulary) -> bool:
    has_own = vocabulary.own and settings.inputs not in ("embedding", "boxes")
    scales = has_own and settings.kind != "trained"
    return bool(settings.drop or settings.features or settings.sets_threshold or scales)


class Adapted(Classifier):
    keep: Tensor  # (categories, 2): 0 for what the model is not shown
    centre: Tensor
    spread: Tensor
    shift: Tensor  # what a verdict adds to the private logit. Probabilities stay as they are

    def __init__(self, inner: Classifier) -> None:
        super().__init__(inner.settings, inner.vocabulary)
        self.inner, vocabulary = inner, inner.vocabulary
        self._is_own = torch.tensor([name in vocabulary.own for name in vocabulary.names])
        shown = [name in (self.settings.features or FEATURES) for name in FEATURES]
        keep = (torch.tensor(shown) | self._is_own[:, None]).float()
        keep[dropped(self.settings.drop, vocabulary)] = 0
        self.register_buffer("keep", keep)
        self.register_buffer("centre", torch.zeros_like(keep))
        self.register_buffer("spread", torch.ones_like(keep))
        self.register_buffer("shift", torch.zeros(()))

    @property
    def has_gradients(self) -> bool:
        return self.inner.has_gradients

    @property
    def gives_logits(self) -> bool:
        return self.inner.gives_logits

    @property
    def private_above(self) -> float:
        if self.settings.sets_threshold:
            return (-self.shift).double().sigmoid().item()
        return self.inner.private_above

    def seen(self, x: Tensor) -> Tensor:
        """What the inner model is given."""
        if self.takes_boxes:
            return _boxes_seen(
                x, dropped(self.settings.drop, self.vocabulary), self.settings.features
            )
        is_embedding = self.settings.inputs == "embedding"
        return x if is_embedding else (x - self.centre) / self.spread * self.keep

    def forward(self, x: Tensor) -> Tensor:
        return self.inner.logits(self.seen(x))

    def probability(self, x: Tensor) -> Tensor:
        if self.gives_logits:
            return super().probability(x)
        return self.inner.probability(self.seen(x)).float()

    def probability_of_parts(self, values: Tensor, keep: Tensor) -> Tensor | None:
        return self.inner.probability_of_parts(self.seen(values[None])[0], keep)

    def standardise(self, x: Tensor) -> None:
        """Own features get mean 0 and spread 1 over these photos. Counts stay as they are."""
        if self._is_own.any() and self.settings.kind != "trained" and x.dim() == 3 and len(x):
            spread, self.centre[self._is_own] = torch.std_mean(x[:, self._is_own], 0, correction=0)
            self.spread[self._is_own] = spread.where(spread > 0, 1)

    def reach_recall(self, val: Examples, recall: float) -> None:
        """Move the threshold to the highest that finds this share of these private photos."""
        logits = self.inner.predict(self.seen(val.x)).logit(SUREST)
        private = logits[val.labels == 1].sort(descending=True).values
        needed = private[math.ceil(recall * len(private) - 1e-9) - 1]
        below = logits[logits < needed - 1e-3]
        threshold = (needed + below.max()) / 2 if len(below) else needed - 1
        self.shift = -threshold

    def limit_false_alarms(self, val: Examples, share: float) -> None:
        """Move it to the lowest that calls at most this share of these public photos private."""
        logits = self.inner.predict(self.seen(val.x)).logit(SUREST)
        public = logits[val.labels == 0].sort(descending=True).values
        spared = public[math.floor(share * len(public) + 1e-9)]  # the highest that stays public
        above = logits[logits > spared + 1e-3]
        threshold = (spared + above.min()) / 2 if len(above) else spared + 1
        self.shift = -threshold


def _boxes_seen(x: Tensor, categories: list[int], features: list[str] | None) -> Tensor:
    """Without the boxes of these categories. What `features` leaves out is the same for all."""
    x, number = x.clone(), x[..., boxes.CATEGORY]
    alike = {
        "confidence": (boxes.CONFIDENCE, 1.0),
        "position": (boxes.CENTRE, 0.5),
        "size": (boxes.SIZE, 0.25),
    }
    for feature, (columns, value) in alike.items():
        if features and feature not in features:
            x[..., columns] = value  # type: ignore[index]
    is_shown = (number > 0) & ~torch.isin(number - 1, torch.tensor(categories))
    return x * is_shown[..., None]


def dropped(names: list[str], vocabulary: Vocabulary) -> list[int]:
    """The categories that `drop` names. "person" means the dataset's own word for one.

    If none of the names is known, the row is skipped. If only some are, one is misspelt.
    """
    known = {fold(name): [name] for name in vocabulary.names}
    known.setdefault("person", [vocabulary.person] if vocabulary.has_person else [])
    known |= {"all objects": vocabulary.objects, "all own features": vocabulary.own}
    known |= {"all concepts": [*vocabulary.concepts], "all text": vocabulary.text}
    known |= {"all tags": vocabulary.tags}
    chosen = {category for name in names for category in known.get(fold(name), ())}
    if chosen and (unknown := [name for name in names if fold(name) not in known]):
        raise PrivlensError(
            f"drop: there is no category '{unknown[0]}'; {suggestion(unknown[0], known)}"
        )
    return [index for index, name in enumerate(vocabulary.names) if name in chosen]


def unwrapped(model: Classifier) -> Classifier:
    return model.inner if isinstance(model, Adapted) else model


def seen_by(model: Classifier, x: Tensor) -> Tensor:
    """What `unwrapped(model)` is given for these features."""
    return model.seen(x) if isinstance(model, Adapted) else x
