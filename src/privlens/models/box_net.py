"""`box_net`: a network over a photo's boxes, which knows their sizes, places and overlaps.

For each box i, with the category cᵢ and the confidence sᵢ:

gᵢ = sᵢ, its centre, width, height, and the root and the logarithm of its area
rᵢ = Σⱼ (share of i inside j) Aᶜʲ + (share of j inside i) Bᶜʲ + (nearness of i and j) Cᶜʲ,  j ≠ i
hᵢ = ReLU(W₂ ReLU(Eᶜⁱ + W₁ gᵢ + rᵢ))
logit = b + w · [Σᵢ hᵢ / 10, maxᵢ hᵢ] + D · (each category's highest s)

A, B, C, D and E have a row per category. Boxes meet only in sums and a maximum, so their order does
not matter. The last term is a logistic regression. It is fitted first, and the rest learns to
correct it: on a few hundred photos, a network alone would learn less than that.
The correction is often too sure of itself, so it is scaled down as far as that lowers the
validation loss, if need be to nothing.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy

from privlens.features.boxes import CATEGORY, CENTRE, CONFIDENCE, SIZE
from privlens.features.vocabulary import Vocabulary
from privlens.models.examples import Examples
from privlens.models.linear import fit_logistic
from privlens.models.network import Network
from privlens.settings.models import BoxNetSettings

RELATIONS, GEOMETRY = 3, 7
SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)  # of the correction
MAX_PAIRS = 2**18  # of boxes, in the photos that go through the network together
VALUES_IN_THE_CACHE = 2**18
NEAR = 0.2  # of the photo: the distance between centres at which nearness has fallen to 1 / e


class BoxNet(Network):
    direct: Tensor

    def __init__(self, settings: BoxNetSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        rows, width = self.categories + 1, settings.width  # the first row stands for no box
        # Rows start at zero, so that a category that training never showed adds nothing.
        self.category = nn.Parameter(torch.zeros(rows, width))
        self.neighbour = nn.Parameter(torch.zeros(rows, RELATIONS * width))
        self.register_buffer("direct", torch.zeros(rows))
        self.geometry = nn.Linear(GEOMETRY, width)
        self.hidden = nn.Linear(width, width)
        self.out = nn.Linear(2 * width, 1)

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        regression = fit_logistic(self._confidences(train.x), train)
        self.direct = torch.tensor(regression.coef_[0]).float()
        intercept = float(regression.intercept_[0])
        self.out.weight.data.zero_()
        self.out.bias.data.fill_(intercept)
        facts = super().fit(train, val)
        weight, bias, losses = self.out.weight.data, self.out.bias.data, {}

        def keep(share: float) -> None:
            self.out.weight.data = share * weight
            self.out.bias.data = intercept + share * (bias - intercept)

        for share in SHARES:
            keep(share)
            losses[share] = self._loss(val)
        keep(best := min(losses, key=losses.__getitem__))
        return facts | {"share_of_the_correction": best}

    def forward(self, x: Tensor) -> Tensor:
        """`x` is (photos, boxes, 6). Below, all photos' boxes are in one list."""
        if len(x) > (at_once := max(1, MAX_PAIRS // x.shape[1] ** 2)):
            return torch.cat([self.forward(part) for part in x.split(at_once)])
        is_box = x[..., CATEGORY] > 0
        photo, boxes = is_box.nonzero()[:, 0], x[is_box]
        category = boxes[:, CATEGORY].long()

        i, j = pairs(is_box)
        weights = relations(boxes[i], boxes[j])  # (pairs, RELATIONS)
        messages = self.neighbour.index_select(0, category[j]).unflatten(1, (RELATIONS, -1))
        h = self.category[category] + self.geometry(geometry(boxes))
        h = h.index_add(0, i, (weights[..., None] * messages).sum(1))
        h = self.hidden(h.relu()).relu()  # (boxes, width)

        none = h.new_zeros(len(x), h.shape[1])
        total = none.index_add(0, photo, h) / 10
        greatest = none.scatter_reduce(0, photo[:, None].expand_as(h), h, "amax")
        logit = self.out(torch.cat([total, greatest], dim=1))[:, 0]
        logit = logit + self._confidences(x) @ self.direct
        return nn.functional.pad(logit[:, None], (1, 0))

    def probability_of_parts(self, values: Tensor, keep: Tensor) -> Tensor:
        """`forward`, tuned: what each box tells each other one is the same in every part of the
        photo, so summing those messages is one matrix product. A test holds the two equal."""
        category, k = values[:, CATEGORY].long(), len(values)
        keep = keep * (category > 0)
        i, j = torch.cartesian_prod(torch.arange(k), torch.arange(k)).view(-1, 2).T
        weights = relations(values[i], values[j]).view(k, k, -1) * (1 - torch.eye(k))[..., None]
        told = self.neighbour[category].unflatten(1, (RELATIONS, -1))
        messages = torch.einsum("ijr,jrw->jiw", weights, told).flatten(1)  # (k, k × width)
        alone = (self.category[category] + self.geometry(geometry(values))).flatten()
        kinds, kind_of = category.unique(return_inverse=True)
        logits = []
        for part in keep.split(max(1, VALUES_IN_THE_CACHE // len(alone))):
            h = torch.addmm(alone, part, messages).relu_().view(len(part), k, -1)
            h = self.hidden(h).relu_().mul_(part[..., None])  # (parts, k, width)
            highest = part.new_zeros(len(part), len(kinds)).scatter_reduce(
                1, kind_of.expand_as(part), part * values[:, CONFIDENCE], "amax"
            )
            pooled = torch.cat([h.sum(1) / 10, h.amax(1)], dim=1)
            logits.append(self.out(pooled)[:, 0] + highest @ self.direct[kinds])
        return torch.cat(logits).sigmoid()

    def _loss(self, val: Examples) -> float:
        """With both classes weighted equally, or all groups."""
        losses = binary_cross_entropy(self.predict(val.x), val.labels.float(), reduction="none")
        return (val.weights * losses).mean().item()

    def _confidences(self, x: Tensor) -> Tensor:
        """(photos, 1 + categories): the highest of each category."""
        none = x.new_zeros(len(x), self.categories + 1)
        return none.scatter_reduce(1, x[..., CATEGORY].long(), x[..., CONFIDENCE], "amax")


def pairs(is_box: Tensor) -> tuple[Tensor, Tensor]:
    """Each two different boxes of one photo, both ways round, by their places in the list."""
    place = is_box.flatten().cumsum(0).view_as(is_box) - 1
    are_different = ~torch.eye(is_box.shape[1], dtype=torch.bool)
    photo, first, second = (is_box[:, :, None] & is_box[:, None] & are_different).nonzero().T
    return place[photo, first], place[photo, second]


def geometry(boxes: Tensor) -> Tensor:
    """(boxes, GEOMETRY), each roughly between -1 and 1."""
    area = boxes[:, SIZE].prod(1, keepdim=True)
    return torch.cat(
        [2 * boxes[:, 1:] - 1, 4 * area.sqrt() - 1, (area + 1e-4).log() / 3 + 1], dim=1
    )


def relations(first: Tensor, second: Tensor) -> Tensor:
    """(pairs, RELATIONS): the share of each box that lies inside the other, and their nearness."""
    apart = (first[:, CENTRE] - second[:, CENTRE]).abs()
    reach = (first[:, SIZE] + second[:, SIZE]) / 2 - apart
    shared = reach.minimum(first[:, SIZE]).minimum(second[:, SIZE]).clamp(min=0).prod(1)
    inside = (shared / box[:, SIZE].prod(1).clamp(min=1e-9) for box in (first, second))
    return torch.stack([*inside, (-apart.square().sum(1) / NEAR**2).exp()], dim=1)
