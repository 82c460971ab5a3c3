"""A real Ultralytics detector, built from a YAML and fitted for a moment on drawn squares.

Red squares are "person" and blue ones "dog", so swapped colour channels give wrong names.
"""

import random

import numpy as np
import torch
from PIL import Image, ImageDraw

from privlens.datasets import coco

SIZE = 96
COLOURS = {"person": (220, 30, 30), "dog": (30, 30, 220)}
ARCHITECTURE = {
    "nc": 80,
    "backbone": [
        [-1, 1, "Conv", [8, 3, 2]],
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "C2f", [16, True]],
    ],
    "head": [[[-1], 1, "Detect", ["nc"]]],
}


def draw(things, seed, size=(SIZE, SIZE)):
    """Up to four squares, each in its own quarter. Returns the picture and their corners."""
    chance = random.Random(seed)
    image = Image.new("RGB", (SIZE, SIZE), tuple(chance.randint(100, 150) for _ in range(3)))
    boxes = []
    for thing, quarter in zip(things, chance.sample(range(4), 4), strict=False):
        left, top = (48 * part + chance.randint(4, 16) for part in divmod(quarter, 2))
        boxes.append((left, top, left + 26, top + 26))
        ImageDraw.Draw(image).rectangle(boxes[-1], COLOURS[thing])
    return image.resize(size), boxes


def fit_tiny_yolo(path, steps=260):
    import privlens.vision.detectors.yolo  # noqa: F401  (switches Ultralytics' analytics off)

    # isort: split
    from ultralytics.cfg import get_cfg
    from ultralytics.nn.tasks import DetectionModel

    torch.manual_seed(0)
    chance = random.Random(0)
    network = DetectionModel(ARCHITECTURE, verbose=False).train()
    network.args, network.names = get_cfg(), dict(enumerate(coco.NAMES))
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    for step in range(steps):
        images, rows = [], []
        for number in range(4):
            things = chance.choices(list(COLOURS), k=chance.randint(1, 4))
            image, boxes = draw(things, f"{step}/{number}")
            images.append(np.array(image))
            for thing, (left, top, _, _) in zip(things, boxes, strict=True):
                rows.append([number, coco.NAMES.index(thing), left + 13.5, top + 13.5, 27, 27])
        targets = torch.tensor(rows)
        batch = {
            "img": torch.tensor(np.stack(images)).permute(0, 3, 1, 2) / 255,
            "batch_idx": targets[:, 0],
            "cls": targets[:, 1:2],
            "bboxes": targets[:, 2:] / SIZE,
        }
        optimiser.zero_grad()
        network.loss(batch)[0].sum().backward()
        optimiser.step()
        schedule.step()
    network.args, network.criterion = {"task": "detect"}, None
    torch.save({"model": network.eval(), "train_args": {"task": "detect"}}, path)
    return path
