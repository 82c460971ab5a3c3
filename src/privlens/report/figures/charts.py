"""The charts besides Figures 2 and 3. Each is as wide as a page of a two-column paper."""

import textwrap
from collections.abc import Iterator
from math import ceil

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from privlens.report.analysis.behaviour import MOST_PEOPLE_SHOWN
from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.results import Results
from privlens.report.figures.style import COLUMN_WIDTH, PAGE_WIDTH, new_figure, short

MOST_LINES = 6  # more could not be told apart
MOST_CATEGORIES = 10
BLUE, RED = "#1f4e8c", "#a31d24"


def charts(results: Results, analysis: Analysis) -> Iterator[tuple[str, Figure]]:
    """Those that the results allow, each with its file's name."""
    scores = analysis.table.val_balanced_accuracy[analysis.learners]
    best = scores.fillna(0).nlargest(MOST_LINES).index  # frozen models are not validated
    models = [name for name in analysis.learners if name in best]
    yield "models", _models(results, analysis)
    if len(analysis.ranking):
        yield "categories", _categories(results, analysis.ranking.head(MOST_CATEGORIES))
    if len(analysis.by_people):
        yield "people", _people(results, analysis.by_people, models)
    if len(analysis.curves):
        yield "deletion", _deletion(results, analysis.curves)
    if models:
        yield "thresholds", _thresholds(results, analysis, models)
        yield "roc", _roc(results, analysis, models)
    if len(analysis.tried):
        yield "vary", _vary(results, analysis.tried)
    if len(analysis.losses):
        yield "losses", _losses(results, analysis.losses)


def _models(results: Results, analysis: Analysis) -> Figure:
    table = analysis.table.sort_values("balanced_accuracy", kind="stable")
    figure = new_figure(COLUMN_WIDTH, 1.2 + 0.16 * len(table), results.footer)
    axes, rows = figure.subplots(), range(len(table))
    axes.hlines(rows, table.balanced_accuracy_low, table.balanced_accuracy_high, BLUE)
    axes.plot(table.balanced_accuracy, rows, "o", color=BLUE, ms=3.5)
    if (baseline := results.settings.baseline) in table.index:
        score = table.balanced_accuracy[baseline]
        axes.axvline(score, color="0.3", ls="--", lw=0.8, label=results.title(baseline))
    if ceiling := analysis.annotators and analysis.annotators.ceiling:
        axes.axvspan(ceiling.low, ceiling.high, color=RED, alpha=0.12, lw=0)
        axes.axvline(ceiling.of_labels, color=RED, lw=0.8, label="ceiling")
    axes.set_yticks(rows, [short(results.title(name), 28) for name in table.index])
    axes.set_xlabel("Balanced accuracy")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def _categories(results: Results, ranking: pd.DataFrame) -> Figure:
    figure = new_figure(COLUMN_WIDTH, 1.3 + 0.18 * len(ranking), results.footer)
    axes, rows = figure.subplots(), range(len(ranking))
    axes.barh(rows, ranking.private, 0.6, color=RED, label="towards private")
    axes.barh(rows, ranking.public, 0.6, ranking.private, color=BLUE, label="towards public")
    axes.hlines(rows, ranking.share_low, ranking.share_high, "0.1", lw=0.9)
    axes.set_yticks(rows, map(short, ranking.index))
    axes.invert_yaxis()
    axes.set_xlabel(f"Share of what moves {short(results.title(results.opened), 24)} (%)")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def _roc(results: Results, analysis: Analysis, models: list[str]) -> Figure:
    figure = new_figure(1.6 * COLUMN_WIDTH, 2.9, results.footer)
    axes = figure.subplots()
    for name, marker in zip(models, "osD^vP", strict=False):
        own = analysis.roc[analysis.roc.model == name]
        label = f"{short(results.title(name), 28)} ({analysis.table.roc_auc[name]:.1f})"
        axes.plot(own.false_alarms, own.recall, marker=marker, markevery=5, ms=3, lw=1, label=label)
    axes.plot([0, 100], [0, 100], ":", color="0.4", lw=0.9)
    axes.set(xlabel="Public photos called private (%)", ylabel="Private photos found (%)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, title="Model (AUC)")
    return figure


def _lines(
    axes: Axes, results: Results, table: pd.DataFrame, models: list[str], x: str, y: str
) -> None:
    for name, marker in zip(models, "osD^vP", strict=False):
        own = table[table.model == name]
        axes.plot(own[x], own[y], marker=marker, ms=3, lw=1, label=short(results.title(name), 28))


def _legend_beside(axes: Axes) -> None:
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _people(results: Results, by_people: pd.DataFrame, models: list[str]) -> Figure:
    figure = new_figure(PAGE_WIDTH, 3, results.footer)
    axes, truth = figure.subplots(), by_people[by_people.model == "true rate"]
    _lines(axes, results, by_people, models, "people", "private")
    axes.plot(truth.people, truth.private, "k--o", lw=2, label="true rate")
    labels = [
        f"{people}{'+' if people == MOST_PEOPLE_SHOWN else ''}\n({photos:,})"
        for people, photos in zip(truth.people, truth.photos, strict=True)
    ]
    axes.set_xticks(truth.people, labels)
    axes.set(
        xlabel="People detected (photos)", ylabel="Mean private probability", ylim=(-0.03, 1.03)
    )
    _legend_beside(axes)
    return figure


def _deletion(results: Results, curves: pd.DataFrame) -> Figure:
    figure = new_figure(PAGE_WIDTH, 2.6, results.footer)
    titles = {"deletion": "Deletion (lower is better)", "insertion": "Insertion (higher is better)"}
    for axes, (curve, title) in zip(
        figure.subplots(1, 2, sharey=True), titles.items(), strict=True
    ):
        for explainer, own in curves[curves.curve == curve].groupby("explainer"):
            style = ":" if explainer == "random" else "-"
            axes.plot(own.moved, own.private, style, lw=1.2, label=short(str(explainer), 24))
        axes.set(title=title, xlabel="Share of the photo's categories")
    figure.axes[0].set_ylabel("Mean private probability")
    _legend_beside(axes)
    return figure


def _thresholds(results: Results, analysis: Analysis, models: list[str]) -> Figure:
    figure = new_figure(PAGE_WIDTH, 2.8, results.footer)
    left, right = figure.subplots(1, 2)
    _lines(left, results, analysis.precision_recall, models, "recall", "precision")
    left.axhline(100 * results.labels[results.test].mean(), color="0.4", ls=":", lw=0.9)
    left.set(xlabel="Recall of private (%)", ylabel="Precision (%)", xlim=(0, 103), ylim=(0, 103))
    _lines(right, results, analysis.calibration, models, "probability", "private")
    right.plot([0, 100], [0, 100], ":", color="0.4", lw=0.9)
    right.set(xlabel="Probability of private (%)", ylabel="Really private (%)")
    left.set_title("Precision and recall")
    right.set_title("Calibration")
    _legend_beside(right)
    return figure


def _panels(results: Results, names: list[str], columns: int, height: float) -> list[Axes]:
    columns = min(columns, len(names))
    rows, width = ceil(len(names) / columns), PAGE_WIDTH if columns > 1 else COLUMN_WIDTH
    figure = new_figure(width, height * rows + 0.6, results.footer)
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(names))]
    for axes, name in zip(panels, names, strict=True):
        axes.set_title(textwrap.fill(short(results.title(name), 44), 24))
    return panels


def _with_key(panels: list[Axes]) -> Figure:
    figure = panels[0].get_figure(root=True)
    assert isinstance(figure, Figure)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False)
    return figure


def _vary(results: Results, tried: pd.DataFrame) -> Figure:
    names = tried.model.unique().tolist()
    panels = _panels(results, names, 2, 2)
    for axes, name in zip(panels, names, strict=True):
        own, settings = tried[tried.model == name].reset_index(), results.models[name]
        measure = "worst_group" if settings.balance else "balanced_accuracy"
        # In a grid, a line joins only the values of the last setting.
        run_length = len(list(settings.vary.values())[-1])
        for column, style, colour, label, offset in (
            (f"val_{measure}", "o-", BLUE, "validation, which chooses", -0.07),
            (measure, "s--", "0.55", "test", 0.07),
        ):
            for number, part in own.groupby(own.index // run_length):
                places = part.index + offset
                axes.plot(
                    places,
                    part[column],
                    style,
                    color=colour,
                    ms=3.5,
                    lw=1,
                    label=None if number else label,
                )
                axes.vlines(places, part[f"{column}_low"], part[f"{column}_high"], colour, lw=0.8)
        is_crowded = own.value.str.len().sum() > 36
        axes.set_xticks(own.index, map(short, own.value), rotation=90 if is_crowded else 0)
        axes.set(xlabel=own.setting[0], ylabel=measure.replace("_", " ").capitalize())
    return _with_key(panels)


def _losses(results: Results, losses: pd.DataFrame) -> Figure:
    names = losses.model.unique().tolist()
    panels = _panels(results, names, 4, 1.5)
    for axes, name in zip(panels, names, strict=True):
        for _, own in losses[losses.model == name].groupby(["seed", "fold"]):
            style = "-" if len(own) > 1 else "."  # one that cannot learn ends after an epoch
            for column, colour, label in (("train", BLUE, "training"), ("val", RED, "validation")):
                axes.plot(
                    own.epoch,
                    own[column],
                    style,
                    c=colour,
                    lw=0.7,
                    alpha=0.6,
                    label=f"{label} loss",
                )
        axes.set(xlabel="Epoch", xlim=(0, max(4, axes.get_xlim()[1])))
        axes.locator_params(nbins=4)
        axes.ticklabel_format(useOffset=False)
        low, high = axes.get_ylim()  # a loss that hardly moves is to look so
        axes.set_ylim(min(low, high - 0.05), high + 0.005)
    return _with_key(panels)
