"""Stands in for the networks, so that rules can be tested on exact boxes: each colour is a kind."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from privlens.core.geometry import intersection_over_union
from privlens.core.regions import Region
from privlens.datasets import coco
from privlens.vision.text.entities import Person

OBJECTS = {"person": (240, 0, 0), "dog": (0, 0, 240), "face": (0, 60, 120), "tv": (0, 120, 0)}
READ = {"number plate": (240, 240, 0), "iban": (0, 240, 0), "text": (0, 240, 240)}
READ |= {"email": (120, 240, 0)}
CONCEPTS = {"home interior": (240, 0, 240), "street": (120, 0, 120), "nudity": (240, 120, 0)}
CONCEPTS |= {"screen or chat": (0, 120, 120)}
SPECK, NEAR, CLOSE = (5, 5, 10, 10), (5, 5, 30, 30), (5, 5, 55, 55)
CORNER, LINE = (80, 80, 10, 10), (10, 70, 40, 8)


def scene(size=(100, 100), **things):
    """Each value is a box: left, top, width, height."""
    image = Image.new("RGB", size, "#999")
    for name, (x, y, width, height) in things.items():
        colour = (OBJECTS | READ | CONCEPTS)[name.replace("_", " ")]
        ImageDraw.Draw(image).rectangle((x, y, x + width - 1, y + height - 1), colour)
    return image


def regions_in(image, colours, scale=1):
    pixels, found = np.asarray(image.convert("RGB"), np.int16), []
    for name, colour in colours.items():
        rows, columns = (np.abs(pixels - colour).max(2) < 20).nonzero()
        if len(rows) > 8:
            box = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            found.append(Region(name, 0.99, tuple(float(scale * edge) for edge in box)))
    return found


def showing(path):
    return {region.kind for region in regions_in(Image.open(path), OBJECTS | READ)}


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


class DrawnFinder:
    threshold = 0.8

    def __init__(self):
        self.categories, self.looks, self.read = [*coco.NAMES, "face"], 0, dict(READ)

    def find(self, photos, known):
        self.looks += sum(bool(each.look.searches - {"faces", "outlines"}) for each in known)
        return [self._find(*pair) for pair in zip(photos, known, strict=True)]

    def _find(self, photo, known):
        scale, searches = photo.size[0] / photo.image.width, known.look.searches
        objects = regions_in(photo.image, OBJECTS, scale)
        # Its detector knows faces, as a user's may.
        if "objects" not in searches:
            objects = [each for each in objects if each.kind == "face" and "faces" in searches]
        if "concepts" in searches:
            seen = {region.kind for region in regions_in(photo.image, CONCEPTS)}
            known = replace(known, concepts={name: 0.99 * (name in seen) for name in CONCEPTS})
        if "text" in searches:
            known = replace(known, text=regions_in(photo.image, self.read, scale))
        return replace(known, objects=list(dict.fromkeys(known.objects + objects)))


def made_up_people(text):
    """Stands in for the network that tags names."""
    return [Person(*match.span(), 0.99) for match in re.finditer("(?i)marla quennick", text)]


# Each has a colour of their own, and a face in another.
PEOPLE = [((240, 0, 60 * n + 40), (60 * n + 60, 60, 120)) for n in range(3)]


def group(*people, size=(300, 200), faces_of=(0, 1, 2)):
    """Each is a box or a polygon, and a box for their face. Later ones stand in front."""
    image = Image.new("RGB", size, "#999")
    for number, (body, face) in enumerate(people):
        corners = body if isinstance(body[0], tuple) else _corners(body)
        ImageDraw.Draw(image).polygon(corners, PEOPLE[number][0])
        if number in faces_of:
            ImageDraw.Draw(image).polygon(_corners(face), PEOPLE[number][1])
    return image


def _corners(box):
    x, y, width, height = box
    return [(x, y), (x + width - 1, y), (x + width - 1, y + height - 1), (x, y + height - 1)]


def seen_of(path):
    """By each person's number, how many pixels show of their body and of their face."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    return [tuple(int((pixels == colour).all(2).sum()) for colour in own) for own in PEOPLE]


class GroupFinder(DrawnFinder):
    """Also tells the people of a `group` apart. `outlines` are by a person's number."""

    def __init__(self, outlines=None, unseen=()):
        super().__init__()
        self.outlines, self.unseen = outlines or {}, unseen

    def _find(self, photo, known):
        searches, scale = known.look.searches, photo.size[0] / photo.image.width
        found = [
            (number, region)
            for number, (body, face) in enumerate(PEOPLE)
            for region in regions_in(photo.image, {"person": body, "face": face}, scale)
            if region.kind == "face" or number not in self.unseen
        ]
        if searches == {"outlines"}:
            people = [(number, region) for number, region in found if region.kind == "person"]

            def outline(box):
                if not people:
                    return None
                nearest = max(people, key=lambda each: intersection_over_union(each[1].box, box))
                return self.outlines.get(nearest[0])

            return replace(
                known, objects=[r._replace(outline=outline(r.box)) for r in known.objects]
            )
        wanted = {"person": "objects", "face": "faces"}
        own = [region for _, region in found if wanted[region.kind] in searches]
        return super()._find(photo, replace(known, objects=known.objects + own))
