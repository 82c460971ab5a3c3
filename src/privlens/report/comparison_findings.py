"""A comparison's answer to "does the finding hold?", as sentences."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from privlens.report.analysis.comparison import Study
from privlens.report.analysis.table1 import CONSTANT_KINDS
from privlens.report.subgroup_findings import shortcut_in_words
from privlens.report.words import ablation_in_words

EFFECTS = {-1: "does worse", 0: "shows no clear change", 1: "does better"}
UNPAIRED = {"worse": "harder", "better": "easier"}


class Finding(NamedTuple):
    holds_everywhere: bool
    sentence: str


def findings(study: Study) -> list[Finding]:
    parts = (_what_decides, _against_the_baseline, _ablations)
    return [finding for part in parts for finding in part(study)]


def differences(study: Study) -> Iterator[str]:
    """A sentence for each dataset but the reference."""
    compared = study.scores.dropna(subset="difference")
    for dataset, rows in compared.groupby("dataset", sort=False):
        rows = rows[~rows.model.map(study.results[str(dataset)].kind).isin(CONSTANT_KINDS)]
        how = (
            "paired"
            if rows.paired.all()
            else "unpaired"
            if not rows.paired.any()
            else "partly paired"
        )
        changes = [
            f"{verdict if rows.paired.all() else UNPAIRED[verdict]} for "
            + _listed(f"{study.title(r.model)} ({r.difference:+.1f})" for r in own.itertuples())
            for verdict in ("worse", "better")
            if len(own := rows[rows.against_reference == verdict])
        ]
        start = f"Against {study.reference} ({how}), {dataset}"
        if not changes:
            yield f"{start} changes no model's score by more than chance would explain."
        else:
            same = (rows.against_reference == "not distinguishable").sum()
            rest = f" The other {same} cannot be told apart." if same > 1 else ""
            yield f"{start} is {', and '.join(changes)}.{rest}"


def cautions(study: Study) -> Iterator[str]:
    """What a reader must know before setting the datasets side by side."""
    for dataset, results in study.results.items():
        table = study.tables[dataset]
        for shortcut in study.shortcuts[dataset]:
            yield f"{dataset}: {shortcut_in_words(results, table, shortcut)}"
        for model, remark in table.remark[table.remark != ""].items():
            yield f"{dataset}, {results.title(str(model))}: {remark}."
    paired = {study.reference, *study.scores.dataset[study.scores.paired.eq(True)]}
    for (first, second), count in study.shared.items():
        if count and not {first, second} <= paired:
            yield f"{first} and {second} share {count:,} photos, so they are not independent."
    if study.scores.paired.eq(False).any():
        yield (
            "An unpaired difference is between other photos. It shows how hard each dataset is, "
            "and not that a detector or a setting is better."
        )


def notes(study: Study) -> Iterator[str]:
    """The datasets' own, each only once."""
    by_note: dict[str, list[str]] = {}
    for dataset, results in study.results.items():
        by_note.setdefault(results.data.about["note"], []).append(dataset)
    return (f"{_listed(names)}: {note}" for note, names in by_note.items() if note)


def _what_decides(study: Study) -> Iterator[Finding]:
    model = study.results[study.reference].headline
    first = study.goes_by.query("model == @model and place == 1")
    if model is None or first.empty:
        return
    holds = len(first) == len(study.results) and first.category.nunique() == 1
    each = [
        f"{'' if holds else f'“{row.category}” with '}{row.share:.0f}% ({row.share_low:.0f}–"
        f"{row.share_high:.0f}%) in {row.dataset}"
        for row in first.itertuples()
    ]
    if holds:
        start = f"“{first.category.iloc[0]}” gets the largest share of {study.title(model)}'s"
        sentence = f"{start} attribution: {_listed(each)}."
    else:
        sentence = (
            f"The largest share of {study.title(model)}'s attribution goes to {_listed(each)}."
        )
    if silent := [dataset for dataset in study.results if dataset not in set(first.dataset)]:
        sentence += f" In {_listed(silent)} it does not beat chance, or does not run."
    yield Finding(holds, sentence)


def _against_the_baseline(study: Study) -> Iterator[Finding]:
    reference = study.results[study.reference]
    baseline = reference.title(reference.settings.baseline)
    by_outcome: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for model in study.models:
        said = {d: t.against_baseline.dropna().get(model) for d, t in study.tables.items()}
        verdicts = {dataset: verdict for dataset, verdict in said.items() if verdict}
        if len(verdicts) > 1 and "better" in verdicts.values():
            by_outcome.setdefault(tuple(verdicts.items()), []).append(study.title(model))
    for outcome, titles in by_outcome.items():
        verb = "beats" if len(titles) == 1 else "beat"
        where = {said: _listed(d for d, own in outcome if own == said) for _, said in outcome}
        sentence = f"{_listed(titles)} {verb} {baseline} in {where['better']}."
        if "not distinguishable" in where:
            sentence += f" In {where['not distinguishable']}, the difference may be chance."
        if "worse" in where:
            sentence += f" In {where['worse']}, {baseline} is better."
        if len(outcome) < len(study.results):
            sentence += " The other datasets have no such row."
        yield Finding(len(where) == 1, sentence)


def _ablations(study: Study) -> Iterator[Finding]:
    for model in study.models:
        changes = {d: found[model] for d, found in study.ablations.items() if model in found}
        if len(changes) < 2:
            continue
        dataset, (whole, _) = next(iter(changes.items()))
        how = ablation_in_words(study.results[dataset].models[model])
        each = (
            f"{by.difference:+z.1f} points ({by.low:+z.1f} to {by.high:+z.1f}) in {name}"
            for name, (_, by) in changes.items()
        )
        effects = {name: EFFECTS[(by.low > 0) - (by.high < 0)] for name, (_, by) in changes.items()}
        holds = len(set(effects.values())) == 1
        where = (
            f"{effect} in {_listed(name for name in effects if effects[name] == effect)}"
            for effect in dict.fromkeys(effects.values())
        )
        summary = effects[dataset] if holds else ", but ".join(where)
        yield Finding(holds, f"Retrained {how}, {study.title(whole)} {summary}: {_listed(each)}.")


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    separator = "; " if any("," in part for part in (*first, last)) else ", "
    return f"{separator.join(first)} and {last}" if first else last
