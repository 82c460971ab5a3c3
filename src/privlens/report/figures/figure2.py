"""Figure 2: photos that a model calls private, rightly and wrongly, with features and scores."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from privlens.core.errors import PrivlensError
from privlens.core.workers import batched
from privlens.report.analysis.results import IG, Results, Run
from privlens.report.figures.pictures import Picture, Pictures
from privlens.report.figures.style import PAGE_WIDTH, message_figure, new_figure, short

COLUMNS, MOST_CATEGORIES = 5, 5
# Confidence is darker and on the left, as in the paper.
BLUES = {"confidence": "#1f4e8c", "count": "#9cc3e6"}
REDS = {"confidence": "#a31d24", "count": "#f2a9a2"}


def figure_2(results: Results) -> Figure:
    note = results.footer
    if not results.illustrated_runs:
        return message_figure("Figure 2 needs a model with gradients.", note)
    run, pictures = results.illustrated_runs[0], Pictures(results)
    name, (among, which) = results.title(run.model), results.illustrated
    halves = _named_photos(results, run, name) or {
        f"{word} called private by {name} ({which} photos)": ids
        for label, word in ((1, "Rightly"), (0, "Wrongly"))
        if (ids := choose(results, among & run.predicted & (results.labels == label)))
    }
    if not halves:
        return message_figure(f"{name} calls no {which} photo with objects private.", note)
    chosen = [photo for ids in halves.values() for photo in ids]
    shown = {photo: pictures.get(photo, 400) for photo in chosen}
    values, scores = _bars(results, run, chosen)
    heights = [1.7, 0.8, 1] if any(shown.values()) else [0.8, 1]
    columns = max(3, *map(len, halves.values()))
    figure = new_figure(PAGE_WIDTH, (0.7 * sum(heights) + 0.8) * len(halves) + 0.5, note)
    panels = np.ravel(figure.subfigures(len(halves), 1))  # type: ignore[arg-type]
    for panel, (title, ids) in zip(panels, halves.items(), strict=True):
        panel.suptitle(title, fontweight="bold", size=8)
        grid = panel.subplots(len(heights), columns, height_ratios=heights, squeeze=False)
        for column, photo in enumerate(ids):
            *top, feature_axes, score_axes = grid[:, column]
            if top:
                _draw_photo(top[0], shown[photo])
            _draw_bars(
                feature_axes, score_axes, values[values.id == photo], scores[scores.id == photo]
            )
            feature_axes.set_ylim(
                1.08 * min(values.value.min(), 0), 1.08 * max(values.value.max(), 0.01)
            )
            for axes in (feature_axes, score_axes):
                axes.tick_params(labelleft=column == 0, labelsize=6, pad=1, length=2)
            score_axes.set_ylim(
                1.1 * min(scores.value.min(), 0), 1.1 * max(scores.value.max(), 0.01)
            )
        for axes in grid[:, len(ids) :].flat:
            axes.set_axis_off()
        grid[-2, 0].set_ylabel("Feature")
        grid[-1, 0].set_ylabel("IG score\n(+ private)")
    keys = [
        Patch(color=colour, label=label.format(feature))
        for label, colours in (("{}", BLUES), ("score of the {}", REDS))
        for feature, colour in colours.items()
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _named_photos(results: Results, run: Run, name: str) -> dict[str, list[str]]:
    """Those of `report.figure_photos`, whatever their verdicts."""
    wanted, explained = results.settings.figure_photos, set(run.scores(IG).id)
    if unknown := [photo for photo in wanted if photo not in explained]:
        raise PrivlensError(
            f"report.figure_photos: no explained photo with objects is '{unknown[0]}'"
        )
    titles = (f"Photos as {name} sees them", "Further photos")
    return dict(zip(titles, batched(wanted, COLUMNS), strict=False))


def choose(results: Results, eligible: np.ndarray) -> list[str]:
    """One of each kind of photo in turn, by id, until the row is full."""
    photos, features = results.data.photos, results.data.features
    objects = features[features.category.isin(results.data.vocabulary.seen_by("objects").names)]
    kinds = photos.id.map(objects.id.value_counts()).fillna(0).to_numpy()
    people = np.zeros(len(photos)) if results.people is None else results.people
    others = kinds - (people > 0)
    cases = [
        (people == 1) & (others == 0),
        people == 2,
        (people == 1) & (others >= 2),
        people >= 3,
        (people == 0) & (others > 0),
        (people == 1) & (others == 1),
    ]
    queues = [photos.id[eligible & case].head(COLUMNS).tolist() for case in cases]
    return [queue[turn] for turn in range(COLUMNS) for queue in queues if turn < len(queue)][
        :COLUMNS
    ]


def _bars(results: Results, run: Run, ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    features, scores = results.data.features, run.scores(IG)
    values = features[features.id.isin(ids)].melt(["id", "category"], var_name="feature")
    return values, scores[scores.id.isin(ids)].rename(columns={"score": "value"})


def _draw_photo(axes: Axes, picture: Picture | None) -> None:
    axes.set_axis_off()
    if picture is None:
        axes.text(0.5, 0.5, "no photo", ha="center", color="0.5")
        return
    axes.imshow(picture.image)
    across, down = picture.image.size
    for _, left, top, width, height in picture.boxes:
        x, y = left * across, top * down
        axes.add_patch(
            Rectangle((x, y), width * across, height * down, fill=False, ec="#ffd21f", lw=0.6)
        )
    backing = {"fc": "#ffd21f", "ec": "none", "pad": 0.3}
    for text, left, top in picture.labels():
        axes.text(left * across, top * down, text, size=4.5, va="top", bbox=backing, clip_on=True)


def _draw_bars(
    feature_axes: Axes, score_axes: Axes, values: pd.DataFrame, scores: pd.DataFrame
) -> None:
    weight = scores.value.abs().groupby(scores.category).sum()
    order = weight.nlargest(MOST_CATEGORIES).index.tolist()
    for axes, table, colours in ((feature_axes, values, BLUES), (score_axes, scores, REDS)):
        sns.barplot(
            table, x="category", y="value", hue="feature", order=order, hue_order=list(colours),
            palette=colours, saturation=1, errorbar=None, legend=False, ax=axes,
        )  # fmt: skip
        axes.set(xlabel="", ylabel="", xlim=(-0.6, MOST_CATEGORIES - 0.4))
    feature_axes.tick_params(labelbottom=False)
    score_axes.axhline(0, color="0.3", lw=0.6)
    score_axes.set_xticks(
        range(len(order)),
        [short(name, 14) for name in order],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    if len(weight) > len(order):
        feature_axes.set_title(f"+{len(weight) - len(order)} more", loc="right", size=5.5, pad=0)
