"""The photos that the report may show, with their boxes."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image

from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.images.thumbnails import fits, thumbnail
from privlens.report.results import Results
from privlens.report.style import short

# Of a box's label, as shares of the picture's longer side.
LETTER_WIDTH, LINE_HEIGHT = 0.034, 0.08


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
        self._person = results.data.vocabulary.person
        self._boxes = results.boxes[
            ["category", "counted", "left", "top", "width", "height"]
        ].to_numpy()
        self._rows = results.boxes.groupby("id").indices

    def get(self, photo_id: str, side: int) -> Picture | None:
        """None where photos are switched off, or not on this machine."""
        if not self._paths.get(photo_id):
            return None
        try:
            photo = read_photo(Path(self._paths[photo_id]), side)
        except UnreadablePhoto:
            return None
        rows = self._boxes[self._rows.get(photo_id, [])]
        people = [box for category, _, *box in rows if category == self._person]
        across, down = photo.size
        boxes = [
            (category, left / across, top / down, width / across, height / down)
            for category, counted, left, top, width, height in rows
            if counted and fits((left, top, width, height), photo.size)
        ]
        return Picture(thumbnail(photo, side, people), boxes)
