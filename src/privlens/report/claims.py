"""Each claim that a report makes, as one function from numbers to a sentence.

A dataset's page, a comparison's and the terminal all call these, so they cannot disagree.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from privlens.scoring.interval import LEVEL, Interval
from privlens.scoring.uncertainty import TINY_CLASS

MAX_NAMED = 4  # in a list within a sentence
# A score hides a group whose recall is below this, and at least that far below the score.
POOR_RECALL, HIDDEN_BY = 50, 15
EFFECTS = {-1: "does worse", 0: "shows no clear change", 1: "does better"}
Shares = Mapping[str, Interval]


class Gain(NamedTuple):
    """Over a baseline."""

    difference: Interval
    is_significant: bool  # after the correction for the number of comparisons

    @property
    def sign(self) -> int:
        return self.difference.sign if self.is_significant else 0


def listed(parts: Iterable[str]) -> str:
    *first, last = parts
    separator = "; " if any("," in part for part in (*first, last)) else ", "
    return f"{separator.join(first)} and {last}" if first else last


def some_of(names: list[str], most: int = MAX_NAMED) -> str:
    """A list that is cut short says by how much."""
    return listed(
        names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    )


def leader(shares: Shares) -> str | None:
    """The category that is clearly ahead of every other, if there is one."""
    first = max(shares, key=lambda name: shares[name].value)
    others = (share for name, share in shares.items() if name != first)
    return first if all(map(shares[first].is_clearly_above, others)) else None


def what_decides(model: str, shares: Shares) -> str:
    first, *others = sorted(shares, key=lambda name: -shares[name].value)[:3]
    rest = [f"“{name}” with {shares[name].short(0, '%')}" for name in others]
    top = shares[first].in_words(0, "%")
    if leader(shares) is None:
        each = listed([f"“{first}” with {top}", *rest])
        largest = f"The largest shares of what moves {model} go to {each}."
        return f"No single category clearly decides. {largest}"
    ahead = f", ahead of {listed(rest)}" if rest else ""
    return f"“{first}” decides most: it accounts for {top} of what moves {model}{ahead}."


def not_above_chance(model: str, score: Interval) -> str:
    return (
        f"Nothing is said of what decides, as {model} does not beat chance: it scores "
        f"{score.in_words()}."
    )


def highest(scores: Mapping[str, Interval], level_with_it: list[str], among: str = "") -> str:
    """`level_with_it` are the models that cannot be told from the one with the highest score."""
    top = max(scores.values(), key=lambda score: score.value)
    first = [name for name, score in scores.items() if f"{score.value:.1f}" == f"{top.value:.1f}"]
    if len(first) > 1:
        sentence = f"{some_of(first)} share the highest balanced accuracy{among}, {top.value:.1f}."
    else:
        sentence = f"{first[0]} has the highest balanced accuracy{among}, {top.in_words()}."
    if others := [name for name in level_with_it if name not in first]:
        sentence += f" That cannot be told from the score of {some_of(others)}."
    return sentence


def against_the_baseline(baseline: str, gains: Mapping[str, Gain], where: str = "") -> str:
    better = {name: gain.difference for name, gain in gains.items() if gain.sign > 0}
    if not better:
        return f"No model beats {baseline}{where} by more than chance would explain."
    first = max(better, key=lambda name: better[name].value)
    if len(better) == 1:
        return f"Only {first} beats {baseline}{where}, by {better[first].as_a_change()}."
    return (
        f"{len(better)} of {len(gains)} models beat {baseline}{where}. The largest gain is that of "
        f"{first}, {better[first].as_a_change()}."
    )


def retrained(model: str, how: str, changes: Mapping[str, Interval]) -> str:
    """`changes` are in balanced accuracy, by dataset. A single dataset needs no name."""
    if len(changes) == 1:
        (change,) = changes.values()
        return f"Retrained {how}, {model} {EFFECTS[change.sign]}: {change.as_a_change()}."
    signs = dict.fromkeys(change.sign for change in changes.values())
    effects = [
        EFFECTS[sign] + f" in {listed(n for n, change in changes.items() if change.sign == sign)}"
        for sign in signs
    ]
    summary = ", but ".join(effects) if len(signs) > 1 else EFFECTS[next(iter(signs))]
    each = (f"{change.as_a_change()} in {name}" for name, change in changes.items())
    return f"Retrained {how}, {model} {summary}: {listed(each)}."


def hidden_group(model: str, score: Interval, group: str, size: int, recall: Interval) -> str:
    """Empty unless a score above chance hides a group that it clearly does not speak for."""
    is_poor = recall.value < POOR_RECALL and recall.value <= score.value - HIDDEN_BY
    if size < TINY_CLASS or not (score.low > 50 and is_poor and recall.high < score.value):
        return ""
    return (
        f"{model} scores {score.value:.1f}, but that hides a group: it gets only "
        f"{recall.in_words(0, '%')} of the {size:,} {group} right."
    )


def balanced(
    model: str, twin: str, worst: tuple[float, float], gain: Interval, price: Interval
) -> str:
    """`worst` is the worst group's recall in the `twin`, and then in the balanced `model`."""
    effect = {1: "lifts", 0: "does not clearly change", -1: "lowers"}[gain.sign]
    return (
        f"Against {twin}, {model} {effect} the worst group: from {worst[0]:.1f} to {worst[1]:.1f}, "
        f"{gain.as_a_change()}. Balanced accuracy changes by {price.as_a_change()}."
    )


def share_changes(category: str, before: Interval, after: Interval) -> str:
    if before.is_clearly_above(after) or after.is_clearly_above(before):
        verb = "falls" if after.value < before.value else "rises"
    else:
        verb = "does not clearly change:"
    return (
        f"The share of “{category}” {verb} from {before.in_words(0, '%')} to {after.short(0, '%')}."
    )


def survival(model: str, dataset: str, flipped: Interval, same_reason: Interval | None) -> str:
    sentence = f"In {dataset}, {flipped.in_words(0, '%')} of the verdicts of {model} flip"
    if same_reason is None:
        return f"{sentence}."
    kept = same_reason.short(0, "%")
    return f"{sentence}, and {kept} of the photos keep their leading category."


def sample(shown: int, photos: int, model: str, errors_shown: int, errors: int) -> str:
    """What a gallery leaves out. Empty if it has every photo."""
    if shown == photos:
        return ""
    which = f"all {errors:,}" if errors_shown == errors else f"{errors_shown:,} of the {errors:,}"
    rest = ", and a random sample of the rest" if shown > errors_shown else ""
    return (
        f"This page has only {shown:,} of the {photos:,} test photos: {which} that {model} gets "
        f"wrong{rest}. Counts and shares among them are not those of the dataset."
    )


RANGES = f"Ranges in brackets are {LEVEL}s."
