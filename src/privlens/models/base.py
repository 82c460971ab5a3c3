"""What every classifier offers, from the constant rules to the graph networks."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from privlens.core.errors import PrivlensError
from privlens.core.plugins import is_import_path
from privlens.features.vocabulary import Vocabulary
from privlens.models.examples import Examples

PHOTOS_AT_ONCE = 500


class Classifier(nn.Module):
    """The base of a model that fits itself, or needs no fitting. For gradient descent as in the
    paper, derive from `Network` instead.

    Define `forward`, from features (photos, categories, 2) to logits (photos, 2) for public and
    private. A model without gradients defines `probability` instead, and gets every explainer
    that needs none. Keep all that `fit` learns in parameters and buffers: only they are saved.

    `settings` is the model's row of params.yaml. `vocabulary.names` names the categories, and
    `categories` is their number.

    With `inputs: boxes` in its row, it is given (photos, boxes, 6) instead: each box's category
    (from 1; 0 is no box), confidence, centre x and y, width and height, as shares of the photo.

    Example:
        >>> class Crowds(privlens.Classifier):
        ...     def probability(self, x):
        ...         return (x[:, self.vocabulary.person_index, 0] >= 3).float()
    """

    # Whether activations are multiplied together. DeepLift has no rule for that.
    has_gates: ClassVar[bool] = False

    def __init__(self, settings: Any, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.categories = len(vocabulary.names)

    @property
    def takes_boxes(self) -> bool:
        return self.settings.inputs == "boxes"

    @property
    def gives_logits(self) -> bool:
        return type(self).forward is not nn.Module.forward

    @property
    def has_gradients(self) -> bool:
        """With respect to its input. A user's network may round that, or leave torch."""
        if self.takes_boxes:  # a category's number has none
            return False
        if not self.gives_logits or not is_import_path(self.settings.kind):
            return self.gives_logits
        x = torch.ones(2, self.categories, 2, requires_grad=True)
        try:
            with torch.enable_grad():
                torch.autograd.grad(self.probability(x.clone()).sum(), x)
        except RuntimeError:
            return False
        return True

    @property
    def private_above(self) -> float:
        """The probability above which it calls a photo private."""
        return 0.5

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        """Learn from `x` and `labels` of the examples, and return a few facts for the log.

        With `balance`, the photos of small groups are repeated in them."""
        return {}

    def logits(self, x: Tensor) -> Tensor:
        """`forward`, with its result's shape checked. It may edit its input, so it gets a copy."""
        return self._checked("forward", self(x.clone()), (len(x), 2))

    def probability(self, x: Tensor) -> Tensor:
        """Of private, (photos,)."""
        return self.logits(x).softmax(1)[:, 1]

    @torch.no_grad()
    def predict(self, x: Tensor) -> Tensor:
        """`probability` for any number of photos, without gradients."""
        if not len(x):
            return torch.empty(0)
        parts = x.split(PHOTOS_AT_ONCE)
        result = torch.cat(
            [self._checked("probability", self.probability(p.clone()), (len(p),)) for p in parts]
        )
        if not ((result >= 0) & (result <= 1)).all():  # NaN would read as public
            raise PrivlensError(f"{self.settings.kind}: a probability is NaN or outside 0 to 1")
        return result

    # Explainers pass only the categories that are present. A model may make use of that.

    def logits_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        """From the values (photos, k, 2) of only the categories `present` (photos, k)."""
        return self.logits(self.dense(values, present))

    def probability_of_present(self, values: Tensor, present: Tensor) -> Tensor:
        if type(self).probability is Classifier.probability:
            return self.logits_of_present(values, present).softmax(1)[:, 1]
        return self.probability(self.dense(values, present)).float()

    def probability_of_parts(self, values: Tensor, keep: Tensor) -> Tensor | None:
        """(m,): for one photo's many boxes (k, 6), with only those that `keep` (m, k) keeps. None
        unless the model has a quicker way than to take each part as a photo."""
        return None

    def dense(self, values: Tensor, present: Tensor) -> Tensor:
        """(photos, categories, 2), with zeros for the categories that are absent."""
        if self.takes_boxes:  # they have no fixed places. A photo with none still gets one row
            return nn.functional.pad(values, (0, 0, 0, int(not values.shape[1])))
        x = values.new_zeros(len(values), self.categories, 2)
        return x.scatter_add_(1, present[..., None].expand_as(values), values)

    def _checked(self, method: str, result: Any, shape: tuple[int, ...]) -> Tensor:
        found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
        if found != shape:
            raise PrivlensError(
                f"{self.settings.kind}: {method} must give a tensor of shape {shape} for "
                f"{shape[0]} photos, but gave {found}"
            )
        return result.float()
