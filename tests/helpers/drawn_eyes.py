"""Stands in for the networks, so that rules can be tested on exact boxes: each colour is a kind."""

import numpy as np
from PIL import Image, ImageDraw

from privlens.core.boxes import Found
from privlens.datasets import coco
from privlens.scan import eyes
from privlens.scan.sight import Sight

OBJECTS = {"person": (240, 0, 0), "dog": (0, 0, 240), "face": (240, 120, 120)}
READ = {"number plate": (240, 240, 0), "iban": (0, 240, 0), "text": (0, 240, 240)}
CONCEPTS = {"home interior": (240, 0, 240), "street": (120, 0, 120)}


def scene(**things):
    """100 pixels square. Each value is a box: left, top, width, height."""
    image = Image.new("RGB", (100, 100), "#999")
    for name, (x, y, width, height) in things.items():
        colour = (OBJECTS | READ | CONCEPTS)[name.replace("_", " ")]
        ImageDraw.Draw(image).rectangle((x, y, x + width - 1, y + height - 1), colour)
    return image


def boxes_in(image, colours):
    pixels, found = np.asarray(image.convert("RGB"), int), []
    for name, colour in colours.items():
        rows, columns = (np.abs(pixels - colour).max(2) < 20).nonzero()
        if len(rows) > 8:
            box = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            found.append(Found(name, 0.99, *map(float, box)))
    return found


class DrawnEyes:
    def __init__(self):
        self.categories, self.looks = [*coco.NAMES, "face"], 0

    def see(self, photos, in_detail):
        self.looks += len(photos)
        return [
            Sight(
                photo.size,
                boxes_in(photo.image, OBJECTS),
                0.8,
                {box.category: 0.99 for box in boxes_in(photo.image, CONCEPTS)},
                boxes_in(photo.image, READ),
            )
            for photo in photos
        ]

    def runner(self, *_):
        return eyes._Threads(self, 2)
