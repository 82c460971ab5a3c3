"""A study against a plain script, and the Python interface on few rows and on many."""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from bench_pipeline import made_up_workspace
from browser import opened
from made_up import made_up
from measuring import ROOT, race, run, show

import privlens
from privlens.explain.scores import shapley_matrix
from privlens.features.vocabulary import Vocabulary
from privlens.models.store import build
from privlens.settings.models import BoxNetSettings

SEEDS = [789, 1789, 2789, 3789, 4789]


def seconds(work, repeat: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def against_a_plain_script(folder: Path) -> None:
    workspace = made_up_workspace(folder / "plain", 1, {"mlp": {}, "ga_mlp": {}})
    with workspace.params() as params:
        params["seeds"] = SEEDS
    script = [sys.executable, str(ROOT / "benchmarks/plain_study.py"), *map(str, SEEDS)]
    ours = ["snakemake", "explain", "--cores", "2"]
    slow, fast, _, _ = race(*(partial(run, each, workspace.folder) for each in (script, ours)), 1)
    work = "the paper's MLP and GA-MLP with 5 seeds, a plain script against `snakemake explain`"
    show(work, slow, fast, "s", "ours also gives Shapley values and checks")


def from_python(folder: Path) -> None:
    """With IPD's number of photos."""
    models = {"ga_mlp": {"max_epochs": 3}, "strategy_2": {}}
    workspace = made_up_workspace(folder / "large", 34562 / 6800, models)
    run(["snakemake", "--cores", "2"], workspace.folder)
    with workspace.inside():
        path = "data/train/mine/ga_mlp/seed-1"
        print(f"load_model: {seconds(partial(privlens.load_model, path)):.3f} s")
        model, features = privlens.load_model(path), privlens.load_features("mine")
        integrated = partial(model.explain, method="integrated_gradients")
        for name, work in {
            "predict": model.predict,
            "explain": model.explain,
            "IG": integrated,
        }.items():
            times = (seconds(partial(work, features[:rows])) for rows in (1, 1000, 10_000))
            print(f"{name} on 1, 1,000 and 10,000 rows: {', '.join(f'{t:.3f}' for t in times)} s")
    for photos in (1000, 10_000, 100_000):
        labels = made_up(photos / 6800)[0].drop(columns="split")
        guesses = pd.DataFrame({"id": labels.id, "prediction": labels.index % 2})
        work = partial(privlens.evaluate, labels, guesses)
        print(f"evaluate on {photos:,}: {seconds(work, 1):.2f} s")
    with opened(workspace / "reports/mine/index.html") as page:
        print(f"opening the report of 34,562 photos: {seconds(page.reload):.2f} s")


def many_boxes() -> None:
    torch.set_num_threads(1)
    vocabulary = Vocabulary([*map(str, range(80))], "person")
    model = build(BoxNetSettings(kind="box_net"), vocabulary).requires_grad_(False)
    times = []
    for boxes in (10, 100):
        x = torch.cat([torch.randint(1, 81, (20, boxes, 1)), torch.rand(20, boxes, 5)], dim=2)
        times.append(seconds(partial(shapley_matrix, model, x, torch.arange(20), 10)))
    print(f"box_net explains 100 boxes a photo in {times[1] / times[0]:.1f}× the time of 10")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        against_a_plain_script(Path(folder))
        from_python(Path(folder))
    many_boxes()
