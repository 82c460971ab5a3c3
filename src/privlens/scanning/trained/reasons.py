"""A trained model's reasons, in words."""

import torch
from torch import Tensor

from privlens.core.regions import Region
from privlens.explain.scores import score_table, shapley_matrix
from privlens.models.base import Classifier
from privlens.models.strategy_3 import PeopleOrSensitive
from privlens.scanning.grading import count_of_people
from privlens.scoring.metrics import is_private
from privlens.settings.sections import ExplainSettings

CLOSE_UP_SHARE = 0.25  # of the photo, covered by the largest person
MOST_REASONS = 4
SMALLEST_SCORE = 0.005


def reasons(
    models: list[Classifier], x: Tensor, private: bool, objects: list[Region], size: tuple[int, int]
) -> tuple[list[str], list[str]]:
    """The words, and the categories among them that speak for private. `x` is of one photo."""
    first = models[0]
    if first.settings.inputs == "embedding":
        return ["this model gives no readable reasons"], []
    people = [region for region in objects if region.kind == first.vocabulary.person]
    if isinstance(first, PeopleOrSensitive):
        rule = next(
            m for m in models if is_private(m.predict(x).item(), m.private_above) == private
        )
        assert isinstance(rule, PeopleOrSensitive)
        return _by_rule(rule, x, _people_in_words(people, size))
    return _by_attribution(models, x, private, _people_in_words(people, size))


def _people_in_words(people: list[Region], size: tuple[int, int]) -> str:
    words = count_of_people(len(people))
    close = any(person.area >= CLOSE_UP_SHARE * size[0] * size[1] for person in people)
    return f"{words}, close up" if close else words


def _by_rule(rule: PeopleOrSensitive, x: Tensor, people: str) -> tuple[list[str], list[str]]:
    few_people, settings, sensitive = rule.evidence(x)

    def named(found: Tensor) -> list[str]:
        strongest_first = x[0, :, 1].argsort(descending=True, stable=True).tolist()
        return [rule.vocabulary.names[index] for index in strongest_first if found[0, index]]

    if few_people and not settings.any():
        return [people, *named(sensitive)], [rule.vocabulary.person, *named(sensitive)]
    if sensitive.any():
        return named(sensitive), named(sensitive)
    if few_people:
        people = f"{people}, in a public setting ({named(settings)[0]})"
    elif rule.people(x) > 0:
        people = f"a group or crowd ({people})"
    return [people, "nothing sensitive found"], []


def _by_attribution(
    models: list[Classifier], x: Tensor, private: bool, people: str
) -> tuple[list[str], list[str]]:
    limit, vocabulary = ExplainSettings().exact_up_to, models[0].vocabulary
    by_fold = torch.stack([shapley_matrix(model, x, torch.tensor([0]), limit) for model in models])
    table = score_table(models[0], x, by_fold.mean(0))
    scores = table.groupby("category", sort=False).score.sum()
    found, towards_private = [], []
    for name, score in scores.sort_values(key=abs, ascending=False).head(MOST_REASONS).items():
        if abs(score) >= SMALLEST_SCORE:
            side = "private" if score > 0 else "public"
            if score > 0:
                towards_private.append(name)
            found.append(
                f"{people if name == vocabulary.person else name}: {score:+.2f} towards {side}"
            )
    verdict = "private" if private else "public"
    if not any(reason.endswith(verdict) for reason in found):
        found.append(f"nothing found speaks for it: the model starts from {verdict}")
    return found, towards_private
