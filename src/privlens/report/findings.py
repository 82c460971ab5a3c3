"""The findings as sentences, each computed from the tables."""

from collections.abc import Iterator

import pandas as pd

from privlens.report.analysis import Analysis
from privlens.report.results import IG, Results
from privlens.scoring.uncertainty import tiny_class

VERDICTS = {
    "better": "Better than",
    "not distinguishable": "Not distinguishable from",
    "worse": "Worse than",
}


def findings(results: Results, analysis: Analysis) -> list[str]:
    parts = (
        _what_decides,
        _ranking_of_models,
        _where_it_fails,
        _trust_in_explanations,
        _data_problems,
    )
    return [sentence for part in parts for sentence in part(results, analysis)]


def _what_decides(results: Results, analysis: Analysis) -> Iterator[str]:
    ranking, person = analysis.ranking, results.data.vocabulary.person
    if ranking.empty:
        yield "No category explains any verdict: no fitted model responds to its input."
        return
    (first, share), *others = ranking.head(3).items()
    sentence = f"“{first}” decides most: it gets {share:.0f}% of the fitted models' attribution"
    if others:
        sentence += ", ahead of " + " and ".join(
            f"“{name}” ({value:.0f}%)" for name, value in others
        )
    yield sentence + "."
    if person in ranking and person not in ranking.index[:3]:
        place = ranking.index.get_loc(person) + 1
        yield f"“{person}” gets {ranking[person]:.0f}%, in place {place}."


def _ranking_of_models(results: Results, analysis: Analysis) -> Iterator[str]:
    table = analysis.table
    best = table.loc[table.balanced_accuracy.idxmax()]
    yield (
        f"{best.name} has the highest balanced accuracy, {best.balanced_accuracy:.1f} "
        f"(95% interval {best.balanced_accuracy_low:.1f}–{best.balanced_accuracy_high:.1f})."
    )
    for verdict, words in VERDICTS.items():
        if len(rows := table[table.against_strategy_2 == verdict]):
            names = ", ".join(f"{name} ({gain:+.1f})" for name, gain in rows.difference.items())
            yield f"{words} Strategy 2, the rule “one or two people”: {names}."
    for mark, rows in table[table.collapsed != ""].groupby("collapsed"):
        yield f"{mark.capitalize()}: {', '.join(rows.index)}."


def _where_it_fails(results: Results, analysis: Analysis) -> Iterator[str]:
    if analysis.errors.empty or not analysis.learners:
        return
    name = "ga_mlp" if "ga_mlp" in analysis.learners else analysis.learners[0]
    no_person, few, crowds, rest = analysis.errors.loc[name]
    agreement = analysis.behaviour.loc[name, "Agrees with strategy_2"]
    yield (
        f"{name} agrees with Strategy 2 on {agreement:.0f}% of photos. Its errors by group: "
        f"private with no person, {no_person:.0f}; public with one or two, {few:.0f}; "
        f"crowds, {crowds:.0f}; others, {rest:.0f}."
    )
    if name in analysis.pointing.index:
        photos, hits, chance = analysis.pointing.loc[name]
        yield (
            f"The object that {name} scores most towards private is one that people flagged in "
            f"{hits:.0f}% of {photos:.0f} photos, against {chance:.0f}% by chance."
        )


def _trust_in_explanations(results: Results, analysis: Analysis) -> Iterator[str]:
    checks = analysis.explainers[analysis.explainers.model.isin(analysis.learners)]
    agreement = checks[checks.explainer == IG].set_index("model").agreement.dropna()
    if len(agreement):
        yield (
            f"Integrated Gradients correlates with the Shapley values at {agreement.median():.2f} "
            f"for the median model, and least for {agreement.idxmin()}, at {agreement.min():.2f}."
        )
    if wide := sum((run.explained.gap > run.about["max_gap"]).sum() for run in results.all_runs()):
        yield f"{wide:,} explanations miss the completeness bound even at the most steps allowed."
    exact = pd.concat(
        run.explained.set_index("id").shapley_is_exact.dropna() for run in results.all_runs()
    )
    if sampled := exact.index[~exact.to_numpy(bool)].nunique():
        limit = next(results.all_runs()).about["exact_up_to"]
        yield f"Shapley values are sampled for the {sampled:,} photos with over {limit} categories."


def _data_problems(results: Results, analysis: Analysis) -> Iterator[str]:
    if warning := tiny_class(results.labels[results.test]):
        yield warning
    if lost := len(results.data.lost):
        yield f"{lost:,} of {lost + len(results.data.photos):,} photos were lost and are left out."
    photos = results.data.photos
    copies = photos[(photos.sha256 != "") & photos.sha256.duplicated(keep=False)]
    if len(copies):
        across = (copies.groupby("sha256")[["split", "fold"]].nunique().max(axis=1) > 1).sum()
        yield f"{len(copies):,} photos have identical bytes under other ids; " + (
            f"{across:,} such groups lie across splits, which inflates the scores."
            if across
            else "each such group shares one split."
        )
