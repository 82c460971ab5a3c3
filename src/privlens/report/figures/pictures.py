"""The photos that the report may show, with their boxes."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image

from privlens.images.altering import alteration_in, read_altered
from privlens.images.photos import UnreadablePhoto
from privlens.images.thumbnails import fits, thumbnail
from privlens.report.analysis.results import Results
from privlens.report.figures.style import short

# Of a box's label, as shares of the picture's longer side.
LETTER_WIDTH, LINE_HEIGHT = 0.034, 0.08
BOX = ["left", "top", "width", "height"]


class Picture(NamedTuple):
    image: Image.Image
    # Category, then left, top, width and height as shares of the picture.
    boxes: list[tuple[str, float, float, float, float]]

    def labels(self) -> list[tuple[str, float, float]]:
        """One for each category that finds room at one of its boxes: the text, left and top."""
        across, down = (max(self.image.size) / side for side in self.image.size)
        placed: dict[str, tuple[str, float, float, float]] = {}
        line = LINE_HEIGHT * down
        for category, left, top, _, height in self.boxes:
            text = short(category, 16)
            width = (len(text) + 1) * LETTER_WIDTH * across
            left = max(0, min(left, 1 - width))
            for y in (min(max(y, 0), 1 - line) for y in (top, top + line, top + height - line)):
                if category not in placed and not any(
                    abs(y - other) < line and left < x + w and x < left + width
                    for _, x, other, w in placed.values()
                ):
                    placed[category] = text, left, y, width
        return [label[:3] for label in placed.values()]


class Pictures:
    def __init__(self, results: Results) -> None:
        photos = results.data.photos
        self._paths = (
            dict(zip(photos.id, photos.path, strict=True)) if results.settings.photos else {}
        )
        self._alteration = alteration_in(results.data.about)
        self._obscured = results.obscured[BOX].to_numpy(float)
        self._obscured_rows = results.obscured.groupby("id").indices
        self._flagged = results.flagged[BOX].to_numpy(float)  # in shares of the photo's size
        self._flagged_rows = results.flagged.groupby("id").indices
        self._boxes = results.boxes[["category", "counted", *BOX]].to_numpy()
        self._rows = results.boxes.groupby("id").indices

    def get(self, photo_id: str, side: int) -> Picture | None:
        """None where photos are switched off, or not on this machine."""
        if not self._paths.get(photo_id):
            return None
        try:
            photo = read_altered(Path(self._paths[photo_id]), self._alteration, side)
        except UnreadablePhoto:
            return None
        rows = self._boxes[self._rows.get(photo_id, [])]
        flagged = self._flagged[self._flagged_rows.get(photo_id, [])] * (photo.size * 2)
        obscured = [*self._obscured[self._obscured_rows.get(photo_id, [])], *flagged]
        across, down = photo.size
        boxes = [
            (category, left / across, top / down, width / across, height / down)
            for category, counted, left, top, width, height in rows
            if counted and fits((left, top, width, height), photo.size)
        ]
        return Picture(thumbnail(photo, side, obscured), boxes)
