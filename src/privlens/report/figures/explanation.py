"""One photo's explanation as steps from the empty photo's probability to its own."""

import io

import pandas as pd
from matplotlib.figure import Figure

from privlens.scoring.metrics import is_private

PRIVATE, PUBLIC, NEUTRAL = "#a31d24", "#1f4e8c", "#8a909c"
MOST_STEPS = 10


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png", dpi=110)
        return stream.getvalue()


def explanation_figure(name: str, scores: pd.DataFrame, start: float, result: float) -> Figure:
    """`scores` has the columns category, count and score."""
    ordered = scores.sort_values("score", key=abs, ascending=False)
    steps = [
        (f"{category} ×{count}" if count > 1 else category, score)
        for category, count, score in ordered[["category", "count", "score"]].to_numpy()
    ]
    if len(steps) > MOST_STEPS:
        rest = steps[MOST_STEPS - 1 :]
        steps[MOST_STEPS - 1 :] = [(f"{len(rest)} others", sum(score for _, score in rest))]
    figure = NotebookFigure((6, 1.7 + 0.3 * len(steps)), layout="constrained")
    axes, place = figure.subplots(), start
    bars = [(0.0, start, NEUTRAL, f"{start:.2f}")]
    for _, score in steps:
        bars.append((place, score, PRIVATE if score > 0 else PUBLIC, f"{score:+z.2f}"))
        place += score
    bars.append((0.0, result, NEUTRAL, f"{result:.2f}"))
    for row, (left, width, colour, label) in enumerate(bars):
        axes.barh(row, width, 0.6, left, color=colour)
        axes.text(max(left, left + width) + 0.01, row, label, va="center", size=9)
    axes.axvline(0.5, color="0.2", lw=0.8, ls="--", zorder=0)
    labels = ["an empty photo", *(label for label, _ in steps), "this photo"]
    axes.set_yticks(range(len(bars)), labels, parse_math=False)
    axes.set_title(f"{name}: {'private' if is_private(result) else 'public'}", parse_math=False)
    axes.set_xlabel("Probability of private (above 0.5, a photo is called private)")
    ends = [end for left, width, *_ in bars for end in (left, left + width)]
    axes.set(xlim=(min(ends), max(1, *ends) + 0.1), ylim=(len(bars) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
