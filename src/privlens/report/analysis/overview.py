"""Every table of the report, computed once."""

from dataclasses import dataclass

import pandas as pd

from privlens.report.analysis import attribution, behaviour, studies
from privlens.report.analysis.annotators import Annotators, annotators
from privlens.report.analysis.explainer_checks import explainer_checks, mean_curves
from privlens.report.analysis.groups import Balanced, balanced_rows, group_recalls
from privlens.report.analysis.removals import Removals, removals
from privlens.report.analysis.results import Results
from privlens.report.analysis.shortcuts import Shortcut, shortcuts
from privlens.report.analysis.subgroups import many_valued, subgroups
from privlens.report.analysis.table1 import (
    ablations,
    baseline_score,
    level_with_the_highest,
    lost_photos,
    table_1,
)
from privlens.scoring.uncertainty import Comparison


@dataclass(frozen=True)
class Analysis:
    table: pd.DataFrame
    level_with_the_highest: list[str]
    groups: pd.DataFrame
    balanced: dict[str, Balanced]
    lost: pd.DataFrame
    baseline_score: float | None
    learners: list[str]
    ranking: pd.DataFrame
    behaviour: pd.DataFrame
    by_people: pd.DataFrame
    errors: pd.DataFrame
    flagged_recall: pd.DataFrame
    pointing: pd.DataFrame
    explainers: pd.DataFrame
    curves: pd.DataFrame
    ablations: dict[str, tuple[str, Comparison]]
    tried: pd.DataFrame
    losses: pd.DataFrame
    precision_recall: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    subgroups: pd.DataFrame
    shortcuts: list[Shortcut]
    many_valued: list[str]  # the subgroup columns with several values for a photo
    annotators: Annotators | None
    removals: Removals | str


def analyse(results: Results) -> Analysis:
    groups = group_recalls(results)
    table = table_1(results, groups)
    learners = behaviour.learners(results, table)
    above_chance = [name for name in learners if attribution.beats_chance(table, name)]
    return Analysis(
        table=table,
        level_with_the_highest=level_with_the_highest(results, table),
        groups=groups,
        balanced=balanced_rows(results, table),
        lost=lost_photos(results),
        baseline_score=baseline_score(results),
        learners=learners,
        ranking=attribution.ranking(results, table, results.headline),
        behaviour=behaviour.behaviour(results, table),
        by_people=behaviour.by_people(results),
        errors=behaviour.errors(results),
        flagged_recall=behaviour.recall_by_flagged_kind(results),
        pointing=behaviour.pointing(results, above_chance),
        explainers=explainer_checks(results),
        curves=mean_curves(results, learners),
        ablations=ablations(results),
        tried=studies.tried(results),
        losses=studies.losses(results),
        precision_recall=studies.precision_recall(results, learners),
        roc=studies.roc(results, learners),
        calibration=studies.calibration(results, learners),
        subgroups=subgroups(results),
        shortcuts=shortcuts(results, table),
        many_valued=many_valued(results),
        annotators=annotators(results),
        removals=removals(results),
    )
