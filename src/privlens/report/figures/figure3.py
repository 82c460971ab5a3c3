"""Figure 3: the scores of the five most important categories, over correctly private photos."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, Normalize
from matplotlib.figure import Figure

from privlens.features.matrix import FEATURES
from privlens.report.analysis.results import IG, Results, Run
from privlens.report.figures.style import PAGE_WIDTH, message_figure, new_figure, short

TOP = 5
COLOURS = sns.color_palette("viridis", as_cmap=True)
NORMS = {
    "count": BoundaryNorm(np.arange(-0.5, 4), COLOURS.N, clip=True),
    "confidence": Normalize(0, 1),
}


def figure_3(results: Results) -> Figure:
    note, (among, which) = results.footer, results.illustrated
    tables = {run.model: _points(results, run, among) for run in results.illustrated_runs}
    tables = {model: table for model, table in tables.items() if len(table[1])}
    if not tables:
        return message_figure(f"No model with gradients gets a private {which} photo right.", note)
    # One ranking for all panels, from the first model.
    _, first = next(iter(tables.values()))
    order = first.score.abs().groupby(first.category).sum().nlargest(TOP).index.tolist()
    figure = new_figure(PAGE_WIDTH, 2 * len(tables) + 1, note)
    norms, features = dict(NORMS), FEATURES if results.data.vocabulary.objects else FEATURES[1:]
    labels = {name: name for name in FEATURES}
    if {*order} & {*results.data.vocabulary.own}:  # their values lie in the place of a confidence
        values = first.confidence[first.category.isin(order)]
        norms["confidence"], labels["confidence"] = (
            Normalize(min(values.min(), 0), values.max()),
            "value",
        )
    grid = figure.subplots(len(tables), len(features), sharex="row", sharey=True, squeeze=False)
    for row, (model, (ids, points)) in zip(grid, tables.items(), strict=True):
        for axes, feature in zip(row, features, strict=True):
            # An absent category has the value 0 and the score 0.
            every = pd.MultiIndex.from_product([ids, order], names=["id", "category"])
            own = points[points.feature == feature].set_index(["id", "category"])
            _swarm(
                axes,
                own[["score", feature]].reindex(every, fill_value=0).reset_index(),
                order,
                feature,
                norms[feature],
            )
            axes.set_title(
                f"{short(results.title(model))}: {labels[feature]}\n{len(ids):,} {which} photos",
                size=7.5,
            )
    for column, feature in zip(grid.T, features, strict=True):
        column[-1].set_xlabel("IG score (+ towards private)")
        colours = ScalarMappable(norms[feature], COLOURS)
        bar = figure.colorbar(
            colours, ax=list(column), location="top", label=labels[feature], shrink=0.6, aspect=25
        )
        if feature == "count":
            bar.set_ticks(range(4), labels=["0", "1", "2", "≥3"])
            bar.minorticks_off()
    return figure


def _points(results: Results, run: Run, among: np.ndarray) -> tuple[pd.Series, pd.DataFrame]:
    ids = results.data.photos.id[among & run.predicted & (results.labels == 1)]
    scores = run.scores(IG)
    return ids, scores[scores.id.isin(ids)].merge(results.data.features, on=["id", "category"])


def _swarm(
    axes: Axes, points: pd.DataFrame, order: list[str], feature: str, norm: Normalize
) -> None:
    """seaborn's own swarm cannot place the hundreds of absent objects that all score zero,
    so points of nearly equal score fan out from their row, squeezed to fit it."""
    points = points.sort_values([feature, "id"])
    bins = (60 * points.score / max(np.ptp(points.score), 1e-9)).round()
    piles = points.groupby([points.category, bins]).score
    place, size = piles.cumcount(), piles.transform("size")
    offset = (place - (size - 1) / 2) * np.minimum(0.05, 0.75 / size)
    rows = points.category.map({name: row for row, name in enumerate(order)}) + offset
    axes.axvline(0, color="0.75", lw=0.7, zorder=0)
    colours = COLOURS(norm(points[feature].to_numpy()))
    sns.scatterplot(
        x=points.score, y=rows, c=colours, s=8, linewidth=0, rasterized=len(points) > 5000, ax=axes
    )
    axes.locator_params("x", nbins=6)
    axes.set_yticks(range(len(order)), map(short, order))
    axes.set(xlabel="", ylabel="", ylim=(len(order) - 0.5, -0.5))
