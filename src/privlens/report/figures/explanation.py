"""One photo's explanation as steps from the empty photo's probability to its own."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from privlens.scoring.metrics import is_private

PRIVATE, PUBLIC, NEUTRAL = "#a31d24", "#1f4e8c", "#8a909c"
MOST_STEPS = 10


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png", dpi=110)
        return stream.getvalue()


def explanation_figure(
    name: str,
    scores: pd.DataFrame,
    start: float,
    result: float,
    threshold: float,
    picture: Image.Image | None = None,
) -> Figure:
    """`scores` has the columns category and score, and either count or a box's edges. Boxes are
    drawn on the `picture`, if there is one."""
    ordered, has_boxes = scores.sort_values("score", key=abs, ascending=False), "left" in scores
    if has_boxes:
        labels = [f"{number}. {category}" for number, category in enumerate(ordered.category, 1)]
    else:
        labels = [
            f"{c} ({n} found)" if n > 1 else c for c, n in ordered[["category", "count"]].to_numpy()
        ]
    steps = list(zip(labels, ordered.score, strict=True))
    if len(steps) > MOST_STEPS:
        rest = steps[MOST_STEPS - 1 :]
        steps[MOST_STEPS - 1 :] = [(f"{len(rest)} others", sum(score for _, score in rest))]
    size = (10, 4.2) if has_boxes else (6, 1.7 + 0.3 * len(steps))
    figure, place = NotebookFigure(size, layout="constrained"), start
    *beside, axes = figure.subplots(1, 1 + has_boxes, squeeze=False)[0]
    if has_boxes:
        _draw_boxes(beside[0], ordered.head(MOST_STEPS - (len(ordered) > MOST_STEPS)), picture)
    bars = [(0.0, start, NEUTRAL, f"{start:.2f}")]
    for _, score in steps:
        bars.append((place, score, PRIVATE if score > 0 else PUBLIC, f"{score:+z.2f}"))
        place += score
    bars.append((0.0, result, NEUTRAL, f"{result:.2f}"))
    for row, (left, width, colour, label) in enumerate(bars):
        axes.barh(row, width, 0.6, left, color=colour)
        axes.text(max(left, left + width) + 0.01, row, label, va="center", size=9)
    axes.axvline(threshold, color="0.2", lw=0.8, ls="--", zorder=0)
    labels = ["an empty photo", *(label for label, _ in steps), "this photo"]
    axes.set_yticks(range(len(bars)), labels, parse_math=False)
    verdict = "private" if is_private(result, threshold) else "public"
    axes.set_title(f"{name}: {verdict}", parse_math=False)
    axes.set_xlabel(f"Probability of private (above {threshold:.2g}, a photo is called private)")
    ends = [end for left, width, *_ in bars for end in (left, left + width)]
    axes.set(xlim=(min(ends), max(1, *ends) + 0.1), ylim=(len(bars) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_boxes(axes: Axes, boxes: pd.DataFrame, picture: Image.Image | None) -> None:
    picture = picture or Image.new("RGB", (4, 3), "#f3f5f8")
    axes.imshow(picture, extent=(0, 1, 1, 0), aspect=picture.height / picture.width)
    axes.set_axis_off()
    for number, box in reversed(list(enumerate(boxes.itertuples(), 1))):
        colour = PRIVATE if box.score > 0 else PUBLIC
        for edge, width in (("white", 3), (colour, 1.5)):
            corner = box.left, box.top
            axes.add_patch(Rectangle(corner, box.width, box.height, fill=False, ec=edge, lw=width))
        backing = {"fc": colour, "ec": "white", "pad": 1.5, "lw": 0.5}
        axes.text(box.left, box.top, str(number), c="white", size=8, va="top", bbox=backing)
