"""Every table of the report, computed once."""

from dataclasses import dataclass

import pandas as pd

from privlens.report import claims, studies
from privlens.report.annotators import Annotators, annotators
from privlens.report.explainer_checks import explainer_checks, mean_curves
from privlens.report.results import Results
from privlens.report.subgroups import subgroups
from privlens.report.table1 import ablations, lost_photos, table_1
from privlens.scoring.uncertainty import Comparison


@dataclass(frozen=True)
class Analysis:
    table: pd.DataFrame
    lost: pd.DataFrame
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
    calibration: pd.DataFrame
    subgroups: pd.DataFrame
    annotators: Annotators | None


def analyse(results: Results) -> Analysis:
    table = table_1(results)
    learners = claims.learners(results, table)
    # A model that is denied a category cannot say how much that category matters.
    whole = [name for name in learners if not results.models[name].drop]
    on_objects = [name for name in whole if results.models[name].inputs == "objects"]
    return Analysis(
        table=table,
        lost=lost_photos(results),
        learners=learners,
        ranking=claims.ranking(results, on_objects or whole or learners),
        behaviour=claims.behaviour(results),
        by_people=claims.by_people(results),
        errors=claims.errors(results),
        flagged_recall=claims.recall_by_flagged_kind(results),
        pointing=claims.pointing(results, learners),
        explainers=explainer_checks(results),
        curves=mean_curves(results, learners),
        ablations=ablations(results),
        tried=studies.tried(results),
        losses=studies.losses(results),
        precision_recall=studies.precision_recall(results, learners),
        calibration=studies.calibration(results, learners),
        subgroups=subgroups(results),
        annotators=annotators(results),
    )
