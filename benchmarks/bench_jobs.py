"""How the costliest jobs grow: explaining a graph row with its categories, and `personal` with its
photos. All data are made up."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from made_up import made_up, write_made_up
from scipy.special import expit
from workspace import Workspace

from privlens.datasets import coco

ANNOTATORS_A_PHOTO, PHOTOS_AN_ANNOTATOR = 4, 7  # as in DIPA2


def cost(workspace: Workspace, job: str) -> tuple[float, float]:
    """Seconds and megabytes, from its log."""
    found = re.search(r"finished in ([\d.]+) s, with at most (\d+) MB", workspace.log(job))
    return float(found[1]), float(found[2])


def show_growth(
    what: str, factor: float, small: tuple[float, float], large: tuple[float, float]
) -> None:
    print(
        f"{what}, {factor:g} times as many: {small[0]:.1f} to {large[0]:.1f} s, "
        f"{large[0] / small[0]:.1f}×; {small[1]:.0f} to {large[1]:.0f} MB",
        flush=True,
    )


def graph_rows(folder: Path) -> None:
    rows, costs = {row: {"max_epochs": 3} for row in ("gpa_repaired", "gip_repaired")}, {}
    for categories in (80, 1000):
        (own := folder / f"categories-{categories}").mkdir()
        dataset = write_made_up(
            own, 0.25, ["person", *(f"thing {n}" for n in range(1, categories))]
        )
        workspace = Workspace.create(own, dataset, models=rows)
        workspace.run("snakemake --cores 1 explain")
        costs |= {(row, categories): cost(workspace, f"explain/{row}.seed-1") for row in rows}
    for row in rows:
        show_growth(f"explaining {row}, from 80 categories", 12.5, costs[row, 80], costs[row, 1000])


def write_judged(folder: Path, scale: float) -> dict[str, str]:
    """Annotators differ in how strict they are."""
    dataset, random = write_made_up(folder, scale, coco.NAMES), np.random.default_rng(0)
    votes = pd.concat([made_up(scale)[0]] * ANNOTATORS_A_PHOTO, ignore_index=True)
    people = random.integers(len(votes) // PHOTOS_AN_ANNOTATOR, size=len(votes))
    logits = 2.5 * votes.label - 1.5 + random.normal(0, 1.2, people.max() + 1)[people]
    votes = votes.assign(
        annotator=people, label=(random.random(len(votes)) < expit(logits)).astype(int)
    )
    votes.drop_duplicates(["id", "annotator"]).to_csv(folder / "manifest.csv", index=False)
    return dataset


def personal(folder: Path) -> None:
    costs = []
    for scale in (1, 10):
        (own := folder / f"judged-{scale}").mkdir()
        workspace = Workspace.create(own, write_judged(own, scale), models={"personal": {}})
        workspace.run("snakemake --cores 1 train")
        costs.append(cost(workspace, "train/personal.fixed"))
    show_growth("training personal, from 6,800 photos", 10, *costs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        graph_rows(Path(folder))
        personal(Path(folder))
