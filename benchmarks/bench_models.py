"""Training and Integrated Gradients against plain dense PyTorch, on one thread.

The features are made up, at the size of PrivacyAlert's training split.
"""

from functools import partial
from typing import Any

import torch
from captum.attr import IntegratedGradients
from comparing import enlivened, plain
from made_up import made_up_examples, new_model
from measuring import race, show
from threadpoolctl import threadpool_limits

from privlens.explain.groups import groups
from privlens.explain.integrated_gradients import integrate
from privlens.models.cpu import prepare_cpu
from privlens.models.examples import Examples
from privlens.models.graph import GraphModel

IG_PHOTOS, IG_STEPS = 600, 100


def untrained(row: str, train: Examples) -> Any:
    model = new_model(row)
    if isinstance(model, GraphModel):
        model.lower = model.prior(train)
    return model


def logit_error(row: str, train: Examples) -> float:
    model = enlivened(untrained(row, train)).eval()
    logits = model(train.x)
    # No photo reaches the class nodes of corrected GPA.
    assert (logits != logits[0]).any() or row == "gpa_corrected", "every photo has the same logits"
    return ((logits - plain(model)(train.x)).abs().max() / logits.abs().max()).item()


def epoch(row: str, train: Examples) -> None:
    model = untrained(row, train)
    reference = plain(model)
    slow, fast, _, _ = race(
        partial(reference.train_epoch, train, None, reference.new_optimiser()),
        partial(model.train_epoch, train, None, model.new_optimiser()),
        rounds=5,
    )
    agreement = f"logits within {logit_error(row, train):.0e}, relative"
    show(f"{row} epoch", 1000 * slow, 1000 * fast, "ms", agreement)


def integrated_gradients(data: dict[str, Examples]) -> None:
    model = new_model("ga_mlp", max_epochs=20)
    model.fit(data["train"], data["val"])
    x, dense = data["test"].x[:IG_PHOTOS], plain(model.requires_grad_(False)).requires_grad_(False)
    captum = IntegratedGradients(lambda x: dense(x).softmax(1))

    def baseline(photos_a_call: int, x: torch.Tensor = x) -> torch.Tensor:
        return torch.cat(
            [captum.attribute(part, target=1, n_steps=IG_STEPS) for part in x.split(photos_a_call)]
        )

    def ours() -> torch.Tensor:
        scores = torch.zeros_like(x)
        filled = [group for group in groups(x, torch.arange(len(x))) if group.k]
        for group, own in zip(filled, integrate(model, filled, IG_STEPS), strict=True):
            scores[group.photos] = model.dense(own, group.present)
        return scores

    # The baseline gets its best batch size.
    best = min((1, 2, 5, 20), key=lambda size: race(partial(baseline, size, x[:40]), int, 2)[0])
    slow, fast, expected, found = race(partial(baseline, best), ours, 2)
    agreement = (
        f"scores within {(expected - found).abs().max():.0e}; Captum at {best} photos a call"
    )
    show("IG on GA-MLP", 1000 * slow / len(x), 1000 * fast / len(x), "ms a photo", agreement)


def main() -> None:
    prepare_cpu()  # for both sides
    threadpool_limits(1)  # NumPy too, as in a job
    data = made_up_examples()
    for row in ("ga_mlp", "gpa", "gpa_corrected", "gip", "gpa_repaired", "gip_repaired"):
        epoch(row, data["train"])
    integrated_gradients(data)
