"""A comparison's figure: what each model goes by in each dataset."""

import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from privlens.report.analysis.comparison import Study
from privlens.report.figures.style import PAGE_WIDTH, message_figure, new_figure, short

PANELS_ACROSS = 3
MARKERS = "osD^v"  # so that the datasets can be told apart in grey too


def goes_by(study: Study) -> Figure:
    """A panel per model. Categories run down in the order of their largest share."""
    panels = list(study.goes_by.groupby("model", sort=False))
    if not panels:
        return message_figure("No model that gives reasons beats chance.", study.footer)
    across, datasets = min(PANELS_ACROSS, len(panels)), list(study.results)
    down = -(-len(panels) // across)
    most = max(rows.category.nunique() for _, rows in panels)
    height = down * (0.55 + most * (0.08 + 0.055 * len(datasets))) + 0.6
    figure = new_figure(PAGE_WIDTH, height + 0.1 * (len(study.footer) // 100), study.footer)
    axes = figure.subplots(down, across, squeeze=False).ravel()
    looks = zip(datasets, sns.color_palette("colorblind"), cycle(MARKERS), strict=False)
    styles: dict[str, dict[str, Any]] = {
        name: {"color": colour, "marker": mark, "ms": 3.5} for name, colour, mark in looks
    }
    offsets = dict(zip(datasets, np.linspace(-0.4, 0.4, len(datasets) + 2)[1:-1], strict=True))
    for axis, (model, rows) in zip(axes, panels, strict=False):
        names = list(rows.sort_values("share", ascending=False).category.unique())
        for row in rows.itertuples():
            y, style = names.index(row.category) + offsets[row.dataset], styles[row.dataset]
            axis.hlines(y, row.share_low, row.share_high, color=style["color"], linewidth=1)
            axis.plot(
                row.share,
                y,
                **style,
                fillstyle="full" if row.towards == "private" else "none",
                clip_on=False,
            )
        for position in range(1, len(names), 2):
            axis.axhspan(position - 0.5, position + 0.5, color="0.95", linewidth=0, zorder=0)
        axis.set_yticks(range(len(names)), [short(name, 16) for name in names])
        title = textwrap.fill(short(study.title(str(model)), 44), 24)
        axis.set(title=title, ylim=(most - 0.5, -0.5))
        axis.set(xlim=(0, min(100, 1.05 * study.goes_by.share_high.max())))
    for axis in axes[max(0, len(panels) - across) : len(panels)]:
        axis.set_xlabel("Share of attribution (%)")
    for axis in axes[len(panels) :]:
        axis.remove()
    drawn = [name for name in datasets if name in set(study.goes_by.dataset)]
    key = [Line2D([], [], **styles[name], label=short(name, 28)) for name in drawn]
    if (study.goes_by.towards == "public").any():
        hollow = Line2D(
            [], [], linewidth=0, color="0.3", marker="o", markersize=3.5, fillstyle="none"
        )
        hollow.set_label("hollow: towards public")
        key.append(hollow)
    figure.legend(handles=key, loc="outside upper center", ncols=min(4, len(key)), frameon=False)
    return figure
