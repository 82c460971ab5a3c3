"""Lines that belong together, such as an address, as one text; and the way back to the pixels.

In a block's text, a tab joins lines that continue each other, as the groups of digits on a card do.
Any other line follows after a line break.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from privlens.vision.text.lines import Line

# In heights of a line.
SAME_ROW, CONTINUES, FURTHEST_BESIDE, FURTHEST_BELOW = 0.6, 2.5, 10, 3
BEYOND_THE_END, INTO_THE_NEXT = 0.3, 0.06  # the reader may miss a first or last character


@dataclass(frozen=True)
class Block:
    text: str = field(repr=False)
    lines: list[tuple[int, Line]]  # each with its start in the text

    def corners_of(self, start: int, end: int) -> Iterator[np.ndarray]:
        """(4, 2) for each line that holds a part of this span."""
        for offset, line in self.lines:
            first, last = max(start - offset, 0), min(end - offset, len(line.text))
            if first < last and line.text[first:last].strip():
                yield _part_of(line, first, last)


def blocks(lines: list[Line]) -> Iterator[Block]:
    lines = [line for line in lines if line.text.strip()]
    corners, labels = np.array([line.corners for line in lines]), np.arange(len(lines))
    for number, line in enumerate(lines):
        labels[np.isin(labels, labels[_neighbours(line, corners)])] = labels[number]
    for label in np.unique(labels):
        yield _in_reading_order([lines[number] for number in np.flatnonzero(labels == label)])


def _axes(line: Line) -> np.ndarray:
    """(2, 2): the directions along the line and down the page, in heights of the line."""
    along, down = line.corners[[1, 3]] - line.corners[0]
    return np.array([along / max(line.length, 1), down / max(line.height, 1)]) / max(line.height, 1)


def _neighbours(line: Line, others: np.ndarray) -> np.ndarray:
    """Whether each of the `others` (lines, 4, 2) runs the same way, just after it or below it."""
    corners = (others - line.centre) @ _axes(line).T
    starts, ends = corners[:, [0, 3]].mean(1), corners[:, [1, 2]].mean(1)  # (lines, 2)
    half, (along, down) = line.length / max(line.height, 1) / 2, (ends - starts).T
    is_after = (np.abs(starts[:, 1]) < SAME_ROW) & (starts[:, 0] > 0)
    is_after &= starts[:, 0] < half + FURTHEST_BESIDE
    is_below = (starts[:, 1] > 0) & (starts[:, 1] < FURTHEST_BELOW)
    is_below &= (starts[:, 0] < half) & (ends[:, 0] > -half)
    return (along > 3 * np.abs(down)) & (is_after | is_below)


def _in_reading_order(lines: list[Line]) -> Block:
    axes, text = _axes(max(lines, key=lambda line: line.length)), ""
    rows: list[list[Line]] = [[]]
    for line in sorted(lines, key=lambda line: line.centre @ axes[1]):
        if rows[-1] and (line.centre - rows[-1][0].centre) @ axes[1] > SAME_ROW * _height(
            line, axes
        ):
            rows.append([])
        rows[-1].append(line)
    placed: list[tuple[int, Line]] = []
    for row in rows:
        for number, line in enumerate(sorted(row, key=lambda line: line.centre @ axes[0])):
            if placed:
                gap = (line.corners[0] - placed[-1][1].corners[1]) @ _axes(line)[0]
                text += "\t" if number and gap < CONTINUES else "\n"
            placed.append((len(text), line))
            text += line.text
    return Block(text, placed)


def _height(line: Line, axes: np.ndarray) -> float:
    return float((line.corners[3] - line.corners[0]) @ axes[1])


def _part_of(line: Line, first: int, last: int) -> np.ndarray:
    """It reaches halfway to the neighbouring characters."""
    height = line.height / max(line.length, 1)
    start, end = -BEYOND_THE_END * height, 1 + BEYOND_THE_END * height
    if before := line.text[:first].rstrip():
        start = (line.places[len(before) - 1] + line.places[first]) / 2 - INTO_THE_NEXT * height
    if after := line.text[last:].lstrip():
        end = (line.places[last - 1] + line.places[-len(after)]) / 2 + INTO_THE_NEXT * height
    lefts, rights = line.corners[[0, 0, 3, 3]], line.corners[[1, 1, 2, 2]]
    return lefts + np.array([start, end, end, start])[:, None] * (rights - lefts)
