"""A comparison's figure of score against strength, where its datasets differ in one number."""

import numpy as np
from matplotlib.figure import Figure

from privlens.report.analysis.comparison import Study
from privlens.report.figures.style import COLUMN_WIDTH, PAGE_WIDTH, new_figure, short

MARKERS = "osD^vP"
ROWS = {"balanced_accuracy": "Balanced accuracy", "flipped": "Verdicts that flip (%)"}


def strength(study: Study) -> Figure:
    """A column of panels for each setting."""
    width = PAGE_WIDTH if len(study.series) > 1 else 1.4 * COLUMN_WIDTH
    figure = new_figure(width, 4.4, study.footer)
    grid = figure.subplots(len(ROWS), len(study.series), sharex="col", sharey="row", squeeze=False)
    models = _models(study)
    scores = study.scores.set_index(["model", "dataset"])
    offsets = 0.05 * (np.arange(len(models)) - (len(models) - 1) / 2)
    for column, (setting, values) in zip(grid.T, study.series.items(), strict=True):
        places = np.arange(len(values))
        for axes, measure in zip(column, ROWS, strict=True):
            for model, marker, offset in zip(models, MARKERS, offsets, strict=False):
                own = scores.loc[model].reindex(list(values))
                if measure == "flipped":
                    own.loc[study.reference, ["flipped", "flipped_low", "flipped_high"]] = 0
                label = short(study.title(model), 28)
                (line,) = axes.plot(
                    places + offset, own[measure], marker=marker, ms=3, lw=1, label=label
                )
                ends = own[f"{measure}_low"], own[f"{measure}_high"]
                axes.vlines(places + offset, *ends, color=line.get_color(), lw=0.7, alpha=0.6)
        column[0].axhline(50, color="0.4", ls=":", lw=0.8)
        labels = ["as it is" if value is None else f"{value:g}" for value in values.values()]
        column[-1].set_xticks(places, labels)
        column[-1].set_xlabel(setting)
    for axes, label in zip(grid[:, 0], ROWS.values(), strict=True):
        axes.set_ylabel(label)
    handles, names = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper center", ncols=3, frameon=False)
    return figure


def _models(study: Study) -> list[str]:
    """The headline's and the baseline, then the best on validation that run in a second dataset."""
    reference = study.results[study.reference]
    compared = study.scores.model[study.scores.difference.notna()].unique()
    scores = study.tables[study.reference].val_balanced_accuracy
    by_validation = scores.sort_values(ascending=False, kind="stable").index
    named = [reference.opened, reference.settings.baseline, *by_validation]
    usable = (name for name in named if name in compared and not reference.is_constant(name))
    return list(dict.fromkeys(usable))[: len(MARKERS)]
