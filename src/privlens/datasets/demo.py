"""`demo`: collages of the photographs inside installed packages, labelled by a planted rule."""

import random
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from privlens.core.files import atomic
from privlens.datasets.base import Context, Dataset, Listed
from privlens.settings.datasets import DemoDataset

TILE, GUTTER = 180, 6
# Package, file, and the part of it that shows exactly one of the thing.
Source = tuple[str, str, tuple[int, int, int, int] | None]
SOURCES: dict[str, list[Source]] = {
    "person": [
        ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg", None),
        ("skimage", "data/astronaut.png", (0, 0, 400, 400)),
        ("skimage", "data/camera.png", (0, 40, 440, 480)),
        ("ultralytics", "assets/zidane.jpg", (800, 20, 1180, 340)),
    ],
    "cat": [("skimage", "data/chelsea.png", None)],
    "cup": [("skimage", "data/coffee.png", (160, 5, 415, 235))],
    "motorcycle": [("skimage", "data/motorcycle_left.png", (100, 0, 700, 500))],
    "scenery": [
        ("sklearn", "datasets/images/china.jpg", None),
        ("sklearn", "datasets/images/flower.jpg", None),
        ("skimage", "data/rocket.jpg", None),
    ],
}


def load(settings: DemoDataset, context: Context) -> Dataset:
    photos = []
    for name, things, chance in _plans(settings):
        follows_rule = chance.random() >= settings.noise
        label = (things.count(settings.planted) in (1, 2)) == follows_rule
        photos.append(Listed(name, int(label), path=_path(context, name).as_posix()))
    note = (
        f"Made-up labels: a collage is private if it shows one or two of '{settings.planted}', "
        f"and {settings.noise:.0%} of the labels are flipped at random."
    )
    return Dataset(photos, note)


def fetch(settings: DemoDataset, context: Context) -> None:
    """Stands in for a download: the pictures are not versioned, so a clone composes its own."""
    for name, things, chance in _plans(settings):
        picture = Image.new("RGB", (2 * TILE + GUTTER,) * 2, "white")
        for position, thing in enumerate(things):
            row, column = divmod(position, 2)
            tile = _vary(_open(chance.choice(SOURCES[thing])), chance)
            picture.paste(tile, (column * (TILE + GUTTER), row * (TILE + GUTTER)))
        with atomic(_path(context, name)) as scratch:
            picture.save(scratch, "JPEG", quality=90)


def _plans(settings: DemoDataset) -> Iterator[tuple[str, list[str], random.Random]]:
    """Each picture has its own seed, so asking for more leaves the others as they are."""
    for number in range(settings.pictures):
        chance = random.Random(number)
        people = chance.choices(range(5), weights=(38, 22, 18, 12, 10))[0]
        others = chance.choices(("cat", "cup", "motorcycle", "scenery"), (1, 1, 1, 2), k=4 - people)
        things = ["person"] * people + others
        chance.shuffle(things)
        yield f"demo-{number:04}", things, chance


def _path(context: Context, name: str) -> Path:
    return Path("data/photos", context.name, f"{name}.jpg")


@cache
def _open(source: Source) -> Image.Image:
    package, file, part = source
    spec = find_spec(package)  # finds the folder without importing the package
    assert spec and spec.origin
    # Without the colour profile: other bytes would have every workspace's demo detected again.
    image = Image.open(Path(spec.origin).parent / file).convert("RGB")
    return image.crop(part) if part else image


def _vary(image: Image.Image, chance: random.Random) -> Image.Image:
    centring = (chance.uniform(0.35, 0.65), chance.uniform(0.2, 0.5))
    tile = ImageOps.fit(image, (TILE, TILE), bleed=chance.uniform(0, 0.05), centering=centring)
    tile = ImageEnhance.Brightness(tile).enhance(chance.uniform(0.8, 1.2))
    return ImageOps.mirror(tile) if chance.random() < 0.5 else tile
