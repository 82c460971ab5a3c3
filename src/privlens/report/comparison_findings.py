"""A comparison's answer to "does the finding hold?", as sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from privlens.report import claims
from privlens.report.analysis.comparison import Study
from privlens.report.claims import listed
from privlens.report.findings import gains_over_the_baseline
from privlens.report.subgroup_findings import shortcut_in_words
from privlens.report.words import ablation_in_words
from privlens.scoring.interval import Interval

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
        rows = rows[(rows.difference_low != 0) | (rows.difference_high != 0) | (rows.flipped != 0)]
        how = (
            "paired"
            if rows.paired.all()
            else "unpaired"
            if not rows.paired.any()
            else "partly paired"
        )
        changes = [
            f"{verdict if rows.paired.all() else UNPAIRED[verdict]} for "
            + listed(f"{study.title(r.model)} ({r.difference:+.1f})" for r in own.itertuples())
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


def survivals(study: Study) -> Iterator[str]:
    """For one model, in each dataset that has the reference's photos."""
    model = study.results[study.reference].opened
    for _, row in study.scores[study.scores.model == model].dropna(subset="flipped").iterrows():
        same = None if pd.isna(row.same_reason) else Interval.of(row, "same_reason")
        yield claims.survival(study.title(model), row.dataset, Interval.of(row, "flipped"), same)


def how_it_differs(study: Study, dataset: str) -> str:
    """From the reference. A file's name could say too much, so only its setting is named."""
    if dataset not in study.differences:
        return (
            ""
            if dataset == study.reference
            else f"It has other photos or labels than {study.reference}."
        )
    changes = [
        f"{key} is {value:g}" if type(value) in (int, float) else f"its {key} is another"
        for key, (_, value) in study.differences[dataset].items()
    ]
    but = f", but {listed(changes)}" if changes else ""
    origin = study.results[dataset].data.about.get("frozen_from")
    models = f"uses the models that were trained on {origin}" if origin else "trains its own models"
    return f"It is like {study.reference}{but}. It {models}."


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
    """The datasets' own, with each sentence only once."""
    datasets_by_sentence: dict[str, list[str]] = {}
    for dataset, results in study.results.items():
        for sentence in re.split(r"(?<=\.) (?=[A-Z])", results.data.about["note"]):
            datasets_by_sentence.setdefault(sentence, []).append(dataset)
    by_datasets: dict[str, list[str]] = {}
    for sentence, datasets in datasets_by_sentence.items():
        if sentence:
            by_datasets.setdefault(listed(datasets), []).append(sentence)
    return (f"{datasets}: {' '.join(sentences)}" for datasets, sentences in by_datasets.items())


def _what_decides(study: Study) -> Iterator[Finding]:
    model = study.results[study.reference].headline
    if model is None or not study.leading:
        return
    leaders = {claims.leader(shares) for shares in study.leading.values()}
    silent = [dataset for dataset in study.results if dataset not in study.leading]
    holds = len(leaders) == 1 and not silent
    title = study.title(model)
    if len(leaders) == 1 and (first := leaders.pop()):
        each = (f"{own[first].short(0, '%')} in {name}" for name, own in study.leading.items())
        sentence = f"“{first}” decides most. Its share of what moves {title} is {listed(each)}."
    else:
        sentence = " ".join(
            f"In {name}: {claims.what_decides(title, own)}" for name, own in study.leading.items()
        )
    if silent:
        sentence += f" In {listed(silent)}, {title} does not beat chance, or does not run."
    yield Finding(holds, sentence)


def _against_the_baseline(study: Study) -> Iterator[Finding]:
    baseline = study.results[study.reference].baseline_in_words
    by_dataset = {
        dataset: gains
        for dataset, results in study.results.items()
        if (gains := gains_over_the_baseline(results, study.tables[dataset]))
    }
    winners = [model for own in by_dataset.values() for model, gain in own.items() if gain.sign > 0]
    if by_dataset and not winners:
        sentence = claims.against_the_baseline(baseline, {}, f" in {listed(by_dataset)}")
        yield Finding(len(by_dataset) == len(study.results), sentence)
    by_outcome: dict[tuple[tuple[str, int], ...], list[str]] = {}
    for model in dict.fromkeys(winners):
        signs = tuple((name, own[model].sign) for name, own in by_dataset.items() if model in own)
        by_outcome.setdefault(signs, []).append(model)
    for outcome, titles in by_outcome.items():
        verb = "beats" if len(titles) == 1 else "beat"
        where = {sign: listed(d for d, own in outcome if own == sign) for _, sign in outcome}
        sentence = f"{listed(titles)} {verb} {baseline} in {where[1]}."
        if 0 in where:
            sentence += f" In {where[0]}, the difference may be chance."
        if -1 in where:
            sentence += f" In {where[-1]}, {baseline} is better."
        if len(outcome) < len(study.results):
            sentence += " The other datasets have no such row."
        yield Finding(len(where) == 1 and len(outcome) == len(study.results), sentence)


def _ablations(study: Study) -> Iterator[Finding]:
    for model in study.models:
        found = {name: own[model] for name, own in study.ablations.items() if model in own}
        if len(found) > 1:
            dataset, (whole, _) = next(iter(found.items()))
            how = ablation_in_words(study.results[dataset].models[model])
            changes = {name: change.interval for name, (_, change) in found.items()}
            holds = len({change.sign for change in changes.values()}) == 1
            yield Finding(holds, claims.retrained(study.title(whole), how, changes))
