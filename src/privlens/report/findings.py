"""The findings as sentences, each computed from the tables."""

from collections.abc import Iterator

import pandas as pd

from privlens.download.losses import reasons
from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.report import claims
from privlens.report.analysis.attribution import beats_chance, leading_shares
from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.results import IG, Results
from privlens.report.analysis.table1 import highest
from privlens.report.group_findings import balanced_rows, hidden_groups
from privlens.report.subgroup_findings import missed_kinds, shortcuts
from privlens.report.words import ablation_in_words
from privlens.scoring.interval import Interval
from privlens.scoring.uncertainty import ALPHA, tiny_class

NAMED = 8  # in a list within a sentence


def findings(results: Results, analysis: Analysis) -> list[str]:
    """The main ones, the first of which says what decides."""
    parts = (
        _what_decides,
        shortcuts,
        _ranking_of_models,
        hidden_groups,
        balanced_rows,
        _ablations,
        on_pixels,
        missed_kinds,
        _annotators,
    )
    return [sentence for part in parts for sentence in part(results, analysis)]


def further_findings(results: Results, analysis: Analysis) -> list[str]:
    parts = (_choices, _where_it_fails, _trust_in_explanations)
    return [sentence for part in parts for sentence in part(results, analysis)]


def cautions(results: Results, analysis: Analysis) -> Iterator[str]:
    """What a reader must know before trusting the scores."""
    if warning := few_photos(results):
        yield warning
    if lost := losses_in_words(results):
        yield lost
    if uneven := results.data.about["uneven_splits"]:
        yield uneven
    for name, runs in results.runs.items():
        if remark := analysis.table.remark[name]:
            yield f"{results.title(name)}: {remark}."
        if overlap := runs[0].training.get("overlap"):
            yield f"{results.title(name)} was trained elsewhere: {overlap}."
    for what, used in precisions(results).items():
        if len(used) > 1:
            yield f"The {what} were computed in more than one precision: {' and '.join(used)}."
    if len(results.data.vocabulary.own) > MANY_CATEGORIES:
        yield f"With over {MANY_CATEGORIES} features, only a sample of photos is explained."
    boxed = [name for name in results.runs if results.models[name].inputs == "boxes"]
    photos = results.data.photos
    if boxed and (unknown := ((photos.photo_width == 0) & photos.id.isin(results.boxes.id)).sum()):
        yield (
            f"The size of {unknown:,} photos is unknown. For {', '.join(boxed)}, all photos are "
            "therefore taken to be as large as the boxes reach."
        )
    for reason in dict.fromkeys(results.skipped.values()):
        rows = ", ".join(row for row, why in results.skipped.items() if why == reason)
        yield f"Skipped, as {reason}: {rows}."


def few_photos(results: Results) -> str:
    return tiny_class(results.labels[results.test], results.chance(results.test))


def losses_in_words(results: Results) -> str:
    lost = results.data.lost
    listed = len(lost) + len(results.data.photos)
    return (
        f"{len(lost):,} of {listed:,} photos are lost or left out: {reasons(lost)}."
        if len(lost)
        else ""
    )


def precisions(results: Results) -> dict[str, list[str]]:
    concepts = results.data.about["concepts"] or {}
    return {
        "detections": sorted(set(results.data.photos.precision) - {""}),
        "embeddings": sorted(concepts.get("precision", [])),
    }


def _what_decides(results: Results, analysis: Analysis) -> Iterator[str]:
    ranking, person, name = analysis.ranking, results.data.vocabulary.person, results.headline
    if name is None or name not in results.runs:
        yield "Nothing is said of what decides: that needs a fitted model on named features."
        return
    title = results.title(name)
    if not beats_chance(analysis.table, name):
        score = Interval.of(analysis.table.loc[name], "balanced_accuracy")
        yield claims.not_above_chance(title, score)
    elif ranking.empty:
        yield f"No category explains any verdict of {title}."
    else:
        shares = leading_shares(ranking)
        yield claims.what_decides(title, shares)
        if person in ranking.index[3:]:
            place = ranking.index.get_loc(person) + 1
            yield f"“{person}” is in place {place}, with {shares[person].short(0, '%')}."


def _ranking_of_models(results: Results, analysis: Analysis) -> Iterator[str]:
    table = analysis.table
    if first := highest(results, table.balanced_accuracy):
        scores = {
            results.title(name): Interval.of(table.loc[name], "balanced_accuracy")
            for name in results.comparable
        }
        level = [results.title(name) for name in analysis.level_with_the_highest]
        among = "" if len(results.comparable) == len(table) else " of the rows scored on all photos"
        sentence = claims.highest(scores, level, among)
        chosen = highest(results, table.val_balanced_accuracy.dropna())
        if chosen not in (None, first) and pd.notna(table.val_balanced_accuracy[first]):
            sentence += f" Validation, by which to choose, puts {results.title(str(chosen))} first."
        if results.headline in results.runs and results.headline != first:
            headline = results.title(str(results.headline))
            sentence += f" This report explains {headline}, which was named before any result."
        yield sentence
    if gains := gains_over_the_baseline(results, table):
        yield claims.against_the_baseline(results.baseline_in_words, gains)


def gains_over_the_baseline(results: Results, table: pd.DataFrame) -> dict[str, claims.Gain]:
    """By title."""
    return {
        results.title(str(name)): claims.Gain(
            Interval.of(row, "difference"), row.p_value_holm < ALPHA
        )
        for name, row in table.dropna(subset="difference").iterrows()
    }


def _ablations(results: Results, analysis: Analysis) -> Iterator[str]:
    for name, (full, change) in analysis.ablations.items():
        how = ablation_in_words(results.models[name])
        sentence = claims.retrained(results.title(full), how, {results.dataset: change.interval})
        yield sentence + _dropped(results, name)


def _dropped(results: Results, name: str) -> str:
    """Which columns `drop` took, where its own words do not say all."""
    settings, own = results.models[name], results.data.vocabulary.own
    taken = results.runs[name][0].training["dropped"]
    kept = [column for column in own if column not in taken]
    if not settings.drop or (taken == settings.drop and not kept):
        return ""
    words = f" Dropped: {claims.some_of(taken, NAMED)}."
    return (
        f"{words} Your own features stay, whatever they measure: {claims.some_of(kept, NAMED)}."
        if kept
        else words
    )


def on_pixels(results: Results, analysis: Analysis) -> Iterator[str]:
    if isinstance(found := analysis.removals, str):
        if found:
            yield f"The explanations were not tested on the pixels, as {found}."
        return
    difference = Interval.of(vars(found), "difference")
    answer = "hold" if difference.sign > 0 else "cannot be shown to hold"
    yield (
        f"The explanations of {results.title(found.model)} {answer} on the pixels. In "
        f"{found.photos:,} photos, removing the object that speaks most for private lowers the "
        f"probability by {found.fall:z.1f} points, and removing another of like size by "
        f"{found.other_fall:z.1f}: a difference of {difference.as_a_change()}, "
        "where the scores promise "
        f"{found.expected_difference:+z.1f}. The detector still saw the removed object in "
        f"{found.still_seen:.0f}% of them."
    )


def _annotators(results: Results, analysis: Analysis) -> Iterator[str]:
    if not (found := analysis.annotators):
        return
    if ceiling := found.ceiling:
        yield (
            f"One annotator predicts the others at {found.agreement:.1f}. From the photo alone, no "
            f"model can be expected to pass {ceiling.interval.in_words()}."
        )
    if found.gain:
        personal, other, gain = found.gain
        scores = found.judgements.balanced_accuracy
        yield (
            f"On single judgements, {results.title(personal)} knows who is asking and scores "
            f"{scores[personal]:.1f}. The best model that does not, {results.title(other)}, scores "
            f"{scores[other]:.1f}: {gain.as_a_change()}."
        )


def _choices(results: Results, analysis: Analysis) -> Iterator[str]:
    table = analysis.table
    for name, own in analysis.tried[analysis.tried.times_chosen > 0].groupby("model", sort=False):
        counts = (
            f"{row.value} in {row.times_chosen} of {row.fits} fits" for row in own.itertuples()
        )
        setting = claims.listed(own.setting.iloc[0].split(", "))
        title = results.title(str(name))
        yield f"For {title}, validation chose the {setting} as {'; '.join(counts)}."
    for name, runs in results.runs.items():
        if wanted := results.models[name].recall:
            threshold = pd.Series(
                value for run in runs for value in run.training["thresholds"]
            ).mean()
            yield (
                f"{results.title(name)} reaches a recall of {wanted:.0%} on validation at a mean "
                f"threshold of {threshold:.2f}. On the test, its recall is "
                f"{table.recall_private[name]:.0f}% and its precision "
                f"{table.precision_private[name]:.0f}%."
            )
        if (allowed := results.models[name].false_alarms) is not None:
            yield (
                f"{results.title(name)} raises false alarms for at most {100 * allowed:g}% of the "
                f"public photos on validation. On the test, it does for "
                f"{100 - table.recall_public[name]:.0f}%, and finds "
                f"{table.recall_private[name]:.0f}% of the private ones."
            )
    for mark, rows in table[table.collapsed != ""].groupby("collapsed"):
        yield f"{str(mark).capitalize()}: {claims.listed(map(results.title, rows.index))}."


def _where_it_fails(results: Results, analysis: Analysis) -> Iterator[str]:
    if analysis.errors.empty or not analysis.learners:
        return
    name = results.opened if results.opened in analysis.learners else analysis.learners[0]
    if results.left_out(name):
        return
    no_person, few, crowds, rest = analysis.errors.loc[name]
    agreement = analysis.behaviour.loc[name, "Agrees with Strategy 2"]
    yield (
        f"{results.title(name)} agrees with Strategy 2 on {agreement:.0f}% of photos. "
        f"Its errors by group{', as a mean over seeds' if results.runs[name][1:] else ''}: "
        f"private with no person, {no_person:.0f}; public with one or two, {few:.0f}; "
        f"crowds, {crowds:.0f}; others, {rest:.0f}."
    )
    if name in analysis.pointing.index:
        photos, hits, chance = analysis.pointing.loc[name]
        yield (
            f"The object that {results.title(name)} scores most towards private is one that "
            "people flagged in "
            f"{hits:.0f}% of {photos:.0f} photos, against {chance:.0f}% by chance."
        )


def _trust_in_explanations(results: Results, analysis: Analysis) -> Iterator[str]:
    checks = analysis.explainers[analysis.explainers.model.isin(analysis.learners)]
    agreement = checks[checks.explainer == IG].set_index("model").agreement.dropna()
    if len(agreement):
        yield (
            "The two ways of scoring a category, Integrated Gradients and Shapley values, "
            f"correlate at {agreement.median():.2f} "
            f"for the median model, and least for "
            f"{results.title(agreement.idxmin())}, at {agreement.min():.2f}."
        )
    if wide := sum((run.explained.gap > run.about["max_gap"]).sum() for run in results.all_runs()):
        yield f"{wide:,} explanations miss the completeness bound even at the most steps allowed."
    exact = pd.concat(
        run.explained.set_index("id").shapley_is_exact.dropna() for run in results.all_runs()
    )
    if sampled := exact.index[~exact.to_numpy(bool)].nunique():
        limit = next(results.all_runs()).about["exact_up_to"]
        yield f"Shapley values are sampled for the {sampled:,} photos with over {limit} categories."
