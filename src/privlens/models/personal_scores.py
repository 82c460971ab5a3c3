"""How the `personal` model judges held-out photos: for people it knows, and for newcomers."""

import copy
from typing import Any

import numpy as np
import pandas as pd
import torch

from privlens.features.feature_set import FeatureSet
from privlens.features.groups import groups_of
from privlens.models.adapted import seen_by, unwrapped
from privlens.models.base import Classifier
from privlens.models.personal import Judgements, Personal, person_key, personal_inputs

ANSWERS = (0, 1, 3, 5)
GROUPS_OF_PEOPLE = 5


def judgements_of(
    data: FeatureSet, x: torch.Tensor, photos: np.ndarray, balance: str | None
) -> Judgements:
    """Of these rows of `data.photos`."""
    assert data.judgements is not None
    table = data.judgements[data.judgements.photo.isin(photos)]
    rows = table.photo.to_numpy()
    who, names = pd.factorize(table.annotator)
    people = np.array([person_key(name) for name in names], dtype=np.int64)[who]
    together = data.photos["rank"].to_numpy()[rows]  # related photos have the same
    attribute = groups_of(data, balance).attribute[rows] if balance else np.zeros_like(rows)
    return Judgements(x.numpy()[rows], table.label.to_numpy(), people, together, attribute)


def judged(
    model: Classifier, data: FeatureSet, x: torch.Tensor, fitted_on: np.ndarray, test: np.ndarray
) -> pd.DataFrame:
    """A row per judgement of the `test` photos, with its logit's two parts: `crowd` and `personal`.

    `after_0` and so on are its logit for a model that has never met the person, after that many
    of their answers about training photos. They are NaN for people with too few of those.
    """
    personal, x = unwrapped(model), seen_by(model, x)
    assert isinstance(personal, Personal) and data.judgements is not None
    balance = model.settings.balance
    known, held_out = (judgements_of(data, x, photos, balance) for photos in (fitted_on, test))
    shift = float(getattr(model, "shift", 0))
    table = data.judgements[data.judgements.photo.isin(test)][["id", "annotator"]].assign(
        crowd=personal.crowd_logits(held_out.x) + shift,
        personal=(personal.additions_of(held_out.people) * personal_inputs(held_out.x)).sum(1),
    )
    table[[f"after_{count}" for count in ANSWERS]] = (
        _as_newcomers(personal, known, held_out) + shift
    )
    return table


def _as_newcomers(model: Personal, known: Judgements, held_out: Judgements) -> np.ndarray:
    logits = np.full((len(held_out.labels), len(ANSWERS)), np.nan)
    known = known.take(np.random.default_rng(0).permutation(len(known.labels)))
    answers_of, asked_of = (
        pd.Series(each.people).groupby(each.people).indices for each in (known, held_out)
    )
    for group in range(GROUPS_OF_PEOPLE):
        is_new = known.people % GROUPS_OF_PEOPLE == group
        if is_new.all() or not is_new.any():
            continue
        others = copy.deepcopy(model)
        others.fit_judgements(known.take(~is_new), model.widths)
        for person in np.intersect1d(known.people[is_new], held_out.people):
            answers, asked = answers_of[person][: max(ANSWERS)], asked_of[person]
            if len(answers) < max(ANSWERS):  # the same people at every count, to compare the scores
                continue
            crowd, inputs = (
                others.crowd_logits(held_out.x[asked]),
                personal_inputs(held_out.x[asked]),
            )
            for column, count in enumerate(ANSWERS):
                addition = others.adapt(known.x[answers[:count]], known.labels[answers[:count]])
                logits[asked, column] = crowd + inputs @ addition
    return logits


def what_people_mind(folds: list[Classifier], x: torch.Tensor, most: int = 12) -> list[list[Any]]:
    """The categories that move the crowd most. For each: its name, the photos with it, what
    it adds to their logit for the crowd, and the spread of what single people add."""
    crowd, people = [], []
    is_present = x.any(2).numpy()
    photos = is_present.sum(0)
    for model in folds:
        personal: Any = unwrapped(model)
        typical = (seen_by(model, x).numpy() * is_present[..., None]).sum(0) / photos.clip(min=1)[
            :, None
        ]
        crowd.append((personal.weight.detach().numpy().reshape(-1, 2) * typical).sum(1))
        people.append(personal.additions.numpy()[:, 1:].std(0) * np.abs(typical[:, 1]))
    shared, spread = np.mean(crowd, 0), np.mean(people, 0)
    strongest = np.argsort(-np.abs(shared) * np.sqrt(photos))[: min(most, (photos > 0).sum())]
    names = folds[0].vocabulary.names
    return [[names[n], int(photos[n]), float(shared[n]), float(spread[n])] for n in strongest]


def has_met(model: Classifier, name: str) -> bool:
    personal: Any = unwrapped(model)
    return person_key(name) in personal.people


def logit_parts(
    model: Classifier,
    x: torch.Tensor,
    name: str | None,
    answers: tuple[torch.Tensor, np.ndarray] | None,
) -> np.ndarray:
    """(photos, 1 + categories, 2): what any photo starts with and what each category adds, for the
    crowd and for one person: an annotator of this name, or a newcomer with these answers."""
    personal: Any = unwrapped(model)
    if answers is not None:
        addition = personal.adapt(seen_by(model, answers[0]).numpy(), answers[1])
    elif has_met(model, name or ""):
        (addition,) = personal.additions_of(np.array([person_key(name or "")]))
    else:  # all of their photos were held out from this fold
        addition = np.zeros(1 + personal.categories)
    empty = seen_by(model, 0 * x[:1]).numpy()
    change = seen_by(model, x).numpy() - empty
    crowd = (change * personal.weight.detach().numpy().reshape(-1, 2)).sum(2)
    parts = np.stack([crowd, change[..., 1] * addition[1:]], axis=2)
    start = (
        personal.crowd_logits(empty) + float(getattr(model, "shift", 0)),
        personal_inputs(empty) @ addition,
    )
    return np.concatenate([np.tile(np.stack(start, 1), (len(x), 1, 1)), parts], axis=1)
