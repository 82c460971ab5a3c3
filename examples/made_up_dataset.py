"""A dataset that brings its own detections. All of it is made up.

datasets:
  made_up: {kind: "made_up_dataset:scenes", detector: null, photos: 600}
"""

import random

import pandas as pd

OBJECTS = ["person", "bed", "laptop", "dog", "car", "kite"]


def scenes(photos: int = 600, noise: float = 0.05) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A scene is private if it shows a person and a bed, or a laptop."""
    labels, detections = [], []
    for number in range(photos):
        chance, name = random.Random(number), f"scene-{number:04}"
        things = chance.sample(OBJECTS, chance.randint(0, 4))
        is_private = {"person", "bed"} <= {*things} or "laptop" in things
        labels.append((name, is_private != (chance.random() < noise)))
        detections += [(name, thing, round(chance.uniform(0.7, 1), 2)) for thing in things]
        if not things:
            detections.append((name, None, None))  # it was looked at, and holds nothing
    return (
        pd.DataFrame(labels, columns=["id", "label"]),
        pd.DataFrame(detections, columns=["id", "category", "confidence"]),
    )
