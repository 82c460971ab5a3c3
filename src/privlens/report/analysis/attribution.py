"""What decides: each category's share of one named model's Shapley values, on the test photos."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from privlens.report.analysis.results import Results
from privlens.scoring.interval import Interval
from privlens.scoring.uncertainty import interval_of_shares

COLUMNS = ["private", "public", "share", "share_low", "share_high"]
WITH_AN_INTERVAL = 20  # the first categories, and the one that means a person


def net_scores(scores: pd.DataFrame) -> pd.Series:
    """By id and category. Rounded as on the page's cards: smaller scores are mere noise."""
    return scores.groupby(["id", "category"]).score.sum().astype(float).round(3)


def signed_shares(net: pd.Series) -> pd.DataFrame:
    """Each category's share of the absolute attribution, in percent: `private` and `public`."""
    sides = pd.DataFrame({"private": net.clip(lower=0), "public": -net.clip(upper=0)})
    size = sides.groupby("category").sum()
    return 100 * size[size.sum(axis=1) > 0] / size.sum(axis=None)


def shares(scores: pd.DataFrame) -> pd.Series:
    """The largest first."""
    return signed_shares(net_scores(scores)).sum(axis=1).sort_values(ascending=False)


def beats_chance(table: pd.DataFrame, name: str | None) -> bool:
    """From Table 1. What a model goes by says something about the data only if it does."""
    return name in table.index and bool(table.balanced_accuracy_low[name] > 50)


def ranking(
    results: Results, table: pd.DataFrame, name: str | None, also: Collection[str] = ()
) -> pd.DataFrame:
    """Of one row, the largest `share` first; `also` names further categories that need an interval.
    Only the headline's row is explained on all test photos for more than its first seed."""
    if name is None or not beats_chance(table, name):
        return pd.DataFrame(columns=COLUMNS)
    scored = results.data.photos.id[results.scored(name)]
    runs = results.runs[name] if name == results.headline else results.runs[name][:1]
    by_seed = [net_scores(run.shapley[run.shapley.id.isin(scored)]) for run in runs]
    ranked = signed_shares(pd.concat(by_seed))
    if ranked.empty:
        return pd.DataFrame(columns=COLUMNS)
    ranked = ranked.assign(share=ranked.sum(axis=1)).sort_values("share", ascending=False)
    is_first = np.arange(len(ranked)) < WITH_AN_INTERVAL
    chosen = ranked.index[is_first | ranked.index.isin([results.data.vocabulary.person, *also])]
    sizes = np.array([_sizes(net.abs(), scored, chosen) for net in by_seed])
    chance = results.chance(results.scored(name))
    low, high = interval_of_shares(sizes[..., :-1], sizes[..., -1], chance)
    return ranked.assign(share_low=pd.Series(low, chosen), share_high=pd.Series(high, chosen))


def leading_shares(ranked: pd.DataFrame) -> dict[str, Interval]:
    """From a `ranking`: those that have an interval."""
    return {str(name): Interval.of(row, "share") for name, row in ranked.dropna().iterrows()}


def _sizes(sizes: pd.Series, photos: pd.Series, categories: pd.Index) -> np.ndarray:
    """(photos, categories + 1). The last is the sum over all categories, chosen or not."""
    chosen = sizes[sizes.index.isin(categories, level="category")].unstack()
    whole = sizes.groupby("id").sum().reindex(photos)
    return np.nan_to_num(np.column_stack([chosen.reindex(index=photos, columns=categories), whole]))
