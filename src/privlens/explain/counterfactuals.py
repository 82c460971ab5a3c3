"""The fewest objects to take away, or people to add, that flip a photo's verdict."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import torch
from torch import Tensor

from privlens.explain.groups import Group, probabilities, with_only
from privlens.features.boxes import CATEGORY
from privlens.features.vocabulary import AS_TAG
from privlens.models.base import Classifier
from privlens.scoring.metrics import is_private

MOST_PEOPLE_ADDED = 3
ADDED_CONFIDENCE = 0.9
MAX_CANDIDATES = 256  # removals tried per photo
# Category to objects added (positive) or removed. Empty if nothing flips the verdict;
# None if the search was cut short.
Change = dict[str, int] | None


def counterfactuals(
    model: Classifier, group: Group, most_added: int = MOST_PEOPLE_ADDED
) -> list[Change]:
    """Tries all changes of one object, then all of two, and so on: what it finds is minimal.

    Among equally small ones it takes that which moves the probability furthest. With a
    `most_added` of 1, a person is only a tag, which a photo has or lacks.
    """
    vocabulary = model.vocabulary
    present, values = group.present, group.values
    person = vocabulary.person_index if vocabulary.has_person else None
    # One more slot, for the people added to a photo that has none.
    present = torch.cat([present, torch.full((len(present), 1), person or 0)], dim=1)
    values = torch.nn.functional.pad(values, (0, 0, 0, 1))
    before = probabilities(model, values, present)
    threshold = model.private_above
    counts = [tuple(row) for row in values[..., 0].int().tolist()]
    slots = [None if person is None else row.index(person) for row in present.tolist()]

    results: list[Change] = [{} for _ in counts]
    budgets = dict.fromkeys(range(len(counts)), MAX_CANDIDATES)
    size = 0
    while budgets:
        size += 1
        candidates = {}
        for photo in list(budgets):
            removals = _removals(counts[photo], size)
            budgets[photo] -= len(removals)
            slot = slots[photo]
            if slot is not None and most_added == 1 and counts[photo][slot]:
                slot = None
            options = _with_addition(removals, slot if size <= most_added else None, size)
            if budgets[photo] < 0 or not len(options):
                results[photo] = None if budgets.pop(photo) < 0 else {}
            else:
                candidates[photo] = options
        if not candidates:
            break
        sizes = [len(options) for options in candidates.values()]
        owner = torch.tensor(list(candidates)).repeat_interleave(torch.tensor(sizes))
        changed = _apply(values[owner], torch.cat(list(candidates.values())))
        after = probabilities(model, changed, present[owner])
        flips = is_private(after, threshold) != is_private(before[owner], threshold)
        distance = ((after - before[owner]).abs() + 1) * flips
        for (photo, options), moved in zip(candidates.items(), distance.split(sizes), strict=True):
            if moved.any():
                pairs = zip(present[photo].tolist(), options[moved.argmax()].tolist(), strict=True)
                results[photo] = {vocabulary.names[category]: n for category, n in pairs if n}
                del budgets[photo]
    return results


def box_counterfactuals(model: Classifier, group: Group) -> list[Change]:
    """The same for a model that is given boxes. A person who is added would need a place."""
    names, threshold = model.vocabulary.names, model.private_above
    before = with_only(model, group, torch.ones(1, 1, group.k))
    results: list[Change] = [{} for _ in group.photos]
    waiting, budget = torch.arange(len(group.photos)), MAX_CANDIDATES
    for size in range(1, group.k + 1):
        removals = _removals((1,) * group.k, size)
        budget -= len(removals)
        if budget < 0:
            return [change or None for change in results]
        after = with_only(model, group.take(waiting), 1.0 + removals[None])
        flips = is_private(after, threshold) != is_private(before[waiting], threshold)
        distance = ((after - before[waiting]).abs() + 1) * flips
        for photo, moved in zip(waiting.tolist(), distance, strict=True):
            if moved.any():
                numbers = group.values[photo, removals[moved.argmax()] < 0, CATEGORY].long() - 1
                counts = Counter(names[number] for number in numbers.tolist())
                results[photo] = {name: -count for name, count in counts.items()}
        if not len(waiting := waiting[~distance.any(1)]):
            break
    return results


def _apply(values: Tensor, changes: Tensor) -> Tensor:
    """The least confident objects go first, so a category keeps its confidence to the last."""
    count = values[..., 0] + changes
    confidence = values[..., 1].where(values[..., 0] > 0, ADDED_CONFIDENCE) * (count > 0)
    # A user's own feature has a value but no count, and is never changed.
    return torch.stack([count, confidence.where(changes != 0, values[..., 1])], dim=2)


def _with_addition(removals: Tensor, slot: int | None, size: int) -> Tensor:
    if slot is None:
        return removals
    options = torch.nn.functional.pad(removals, (0, 0, 0, 1))
    options[-1, slot] = size
    return options


@lru_cache(maxsize=4096)
def _removals(counts: tuple[int, ...], size: int) -> Tensor:
    """(ways, slots): the ways to remove `size` objects, or just enough of them to be too many."""
    ways = list(islice(_ways(counts, size), MAX_CANDIDATES + 1))
    return -torch.tensor(ways, dtype=torch.int64).view(len(ways), len(counts))


def _ways(counts: tuple[int, ...], size: int) -> Iterator[list[int]]:
    """Each picks the first slot that loses anything, so the depth is at most `size`."""
    if size == 0:
        yield [0] * len(counts)
        return
    for slot, count in enumerate(counts):
        rest = counts[slot + 1 :]
        for taken in range(max(1, size - sum(rest)), min(count, size) + 1):
            for others in _ways(rest, size - taken):
                yield [0] * slot + [taken, *others]


def describe(
    change: Change, was_private: bool, most_added: int = MOST_PEOPLE_ADDED, are_tags: bool = False
) -> str:
    verdict = "public" if was_private else "private"
    if change is None:
        return f"no small change makes it {verdict}"
    if not change:  # more people than were tried may well flip it
        people = "a person" if most_added == 1 else f"up to {most_added} people"
        return f"no removal makes it {verdict}" + (
            f", nor does adding {people}" if most_added else ""
        )
    objects = " and ".join(
        f"the tag “{name.removesuffix(AS_TAG)}”"
        if are_tags or name.endswith(AS_TAG)
        else _counted(name, abs(n))
        for name, n in change.items()
    )
    return f"{verdict} if {objects} were {'added' if max(change.values()) > 0 else 'gone'}"


def _counted(name: str, count: int) -> str:
    """A category may be any word, so only people get a plural."""
    if name in ("person", "people"):
        return "one person" if count == 1 else f"{count} people"
    return f"one {name}" if count == 1 else f"{count} objects of the kind “{name}”"
