"""Every table of the report, computed once."""

from dataclasses import dataclass

import pandas as pd

from privlens.report import claims
from privlens.report.explainer_checks import explainer_checks, mean_curves
from privlens.report.results import Results
from privlens.report.table1 import lost_photos, table_1


@dataclass(frozen=True)
class Analysis:
    table: pd.DataFrame
    lost: pd.DataFrame
    learners: list[str]
    ranking: pd.Series
    behaviour: pd.DataFrame
    by_people: pd.DataFrame
    errors: pd.DataFrame
    flagged_recall: pd.DataFrame
    pointing: pd.DataFrame
    explainers: pd.DataFrame
    curves: pd.DataFrame


def analyse(results: Results) -> Analysis:
    table = table_1(results)
    learners = claims.learners(results, table)
    on_objects = [name for name in learners if results.models[name].inputs == "objects"]
    return Analysis(
        table=table,
        lost=lost_photos(results),
        learners=learners,
        ranking=claims.ranking(results, on_objects or learners),
        behaviour=claims.behaviour(results),
        by_people=claims.by_people(results),
        errors=claims.errors(results),
        flagged_recall=claims.recall_by_flagged_kind(results),
        pointing=claims.pointing(results, learners),
        explainers=explainer_checks(results),
        curves=mean_curves(results, learners),
    )
