"""Made-up detections of any size, with the label rates behind the paper's Table 1."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from privlens.datasets import coco
from privlens.features.matrix import feature_matrix, object_features
from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier
from privlens.models.examples import Examples
from privlens.models.store import build
from privlens.settings.loading import load_settings

PRIVACYALERT_SPLITS = {"train": 3136, "val": 1864, "test": 1800}
# Shares of Table 1's test photos with no person, one or two, and more; and how many are private.
GROUP_SHARES = np.array([782, 692, 322]) / 1796
PRIVATE_RATES = np.array([0.052, 0.486, 0.227])
OTHER_CATEGORIES_A_PHOTO = 2.4


def made_up(
    scale: float = 1, seed: int = 0, names: list[str] = coco.NAMES
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A manifest and its detections. Only the number of people bears on the label."""
    random = np.random.default_rng(seed)
    splits = np.repeat(
        list(PRIVACYALERT_SPLITS), [round(scale * n) for n in PRIVACYALERT_SPLITS.values()]
    )
    size = len(splits)
    group = random.choice(3, size, p=GROUP_SHARES)
    labels = random.random(size) < PRIVATE_RATES[group]
    people = np.choose(group, [0, 1 + (random.random(size) < 0.3), 2 + random.geometric(0.3, size)])
    popularity = 1 / (np.arange(1, len(names)) + 5)
    present = (
        random.random((size, len(popularity)))
        < OTHER_CATEGORIES_A_PHOTO * popularity / popularity.sum()
    )
    counts = np.column_stack([people, present * random.geometric(0.6, present.shape)])
    ids = np.array([f"made-up-{number:06}" for number in range(size)])
    photo, category = (index.repeat(counts[counts > 0]) for index in counts.nonzero())
    confidence = random.uniform(0.6, 1, len(photo)).round(4)
    return (
        pd.DataFrame({"id": ids, "label": labels.astype(int), "split": splits}),
        pd.DataFrame(
            {"id": ids[photo], "category": np.array(names)[category], "confidence": confidence}
        ),
    )


def write_made_up(folder: Path, scale: float = 1, names: list[str] = coco.NAMES) -> dict[str, str]:
    """Write both tables, and return the dataset's entry for params.yaml."""
    for name, table in zip(("manifest", "detections"), made_up(scale, names=names), strict=True):
        table.to_csv(folder / f"{name}.csv", index=False)
    return {
        "manifest": "manifest.csv",
        "detections": "detections.csv",
        "missing": "empty",
        "confidence": 0,
    }


def with_made_up_boxes(detections: Path) -> None:
    table = pd.read_csv(detections)
    boxes = np.random.default_rng(0).integers(20, 300, (len(table), 4))
    table[["left", "top", "width", "height"]] = boxes
    table.to_csv(detections, index=False)


def made_up_examples(scale: float = 1) -> dict[str, Examples]:
    manifest, detections = made_up(scale)
    x = torch.from_numpy(feature_matrix(object_features(detections), manifest.id, coco.NAMES))
    labels = torch.tensor(manifest.label.to_numpy())
    rows = {
        split: torch.tensor((manifest.split == split).to_numpy()) for split in PRIVACYALERT_SPLITS
    }
    return {split: Examples(x[mask], labels[mask]) for split, mask in rows.items()}


def new_model(row: str, seed: int = 0, fast: bool = True, **changes: object) -> Classifier:
    """An untrained model for a row of the project's params.yaml, over COCO's categories."""
    settings = load_settings(Path(__file__).parents[1] / "params.yaml").models[row]
    torch.manual_seed(seed)
    return build(settings.model_copy(update=changes), Vocabulary(coco.NAMES, "person"), fast)
