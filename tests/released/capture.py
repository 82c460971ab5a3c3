"""Captures a workspace as a release wrote it: `python capture.py ARCHIVE`, with that release's
`src` and `tests/helpers` on PYTHONPATH. Its photos are drawn squares, and its labels are made up.

version-2.tar.xz is from commit 669539d. version-1.tar.xz is from 9bdf4b6, by this file as it was
in 669539d. Never renew an archive: it stands for users' files.
"""

import json
import os
import sys
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

from everyday import everyday_photos, written
from loopback import Reply, Server, encoded
from ruamel.yaml import YAML
from tiny_yolo import fit_tiny_yolo
from workspace import ROOT, Workspace, squares

import privlens

LEFT_OUT = {".git", ".snakemake", "logs", "cache", "tmp", "__pycache__"}
OWN_CODE = """
import numpy, privlens, torch


class Weights(privlens.Network):
    def __init__(self, settings, vocabulary):
        super().__init__(settings, vocabulary)
        self.out = torch.nn.Linear(2 * self.categories, 2)

    def forward(self, x):
        return self.out(x.flatten(1))


class Red:
    categories = ["person"]

    def detect(self, image):
        is_red = numpy.asarray(image)[..., 0] > 200
        return [("person", 0.9, 0, 0, *image.size)] * min(3, round(is_red.sum() / 27**2))
"""


def serve_judged_photos(server, manifest):
    """Three annotators for each photo. One photo holds text, and one is gone."""
    photos = [squares(number) for number in range(30)]
    photos.append((encoded(written("4111 1111 1111 1111", (330, 96), (10, 30)), "PNG"), 1))
    rows = ["id,label,annotator,country,url", f"gone,0,a0,north,{server.url}/gone.png"]
    for number, (body, label) in enumerate(photos):
        server.routes[f"/{number}.png"] = Reply(body=body)
        for judge, country in enumerate(("north", "north", "south")):
            vote = int(label or (judge == 2 and number % 3 == 0))
            rows.append(f"{number:03},{vote},a{judge},{country},{server.url}/{number}.png")
    manifest.write_text("\n".join(rows) + "\n")


def write_ready_dataset(workspace):
    """Detections made elsewhere, with a feature of the user's own."""
    labels, boxes, own = ["id,label"], ["id,category,confidence"], ["id,brightness"]
    for number in range(60):
        labels.append(f"r{number},{number % 2}")
        boxes.append(f"r{number},{'person' if number % 2 and number % 7 else 'dog'},0.9")
        own.append(f"r{number},{number % 5}")
    for name, rows in (("ready", labels), ("boxes", boxes), ("own", own)):
        (workspace / f"{name}.csv").write_text("\n".join(rows) + "\n")


def teach(workspace):
    (workspace / "taught").mkdir()
    for name, image in everyday_photos().items():
        image.thumbnail((240, 240))
        image.save(workspace / f"taught/{name}")
    examples = "--private taught/cat.jpg --public taught/portrait.jpg --public taught/coffee.jpg"
    workspace.run(f"privlens teach {examples} --profile profile.json --precision float32")
    scanner = privlens.Scanner(profile="profile.json", precision="float32")
    return [asdict(result) for result in scanner.scan("taught")]


def capture(folder):
    models = YAML(typ="safe").load(ROOT / "params.yaml")["models"]
    del models["mlp_unweighted"], models["ga_mlp_unweighted"]
    models["own"] = {"kind": "own_code:Weights", "learning_rate": 0.01}
    for row in models.values():
        if ("learning_rate" in row or "drop" in row) and "trees" not in row:
            row.update(max_epochs=20, learning_rate=0.01)
    models["tuned"] = {
        "kind": "boosted_trees",
        "trees": 5,
        "vary": {"depth": [1, 2]},
        "recall": 0.9,
    }
    dataset = {"manifest": "manifest.csv", "subgroups": ["country"]}
    workspace = Workspace.create(folder, dataset, models={"logistic": {}})
    os.chdir(folder)
    workspace.use_tiny_yolo(fit_tiny_yolo(folder.parent / "tiny.pt"))
    (workspace / "own_code.py").write_text(OWN_CODE)
    write_ready_dataset(workspace)
    with workspace.params() as params:
        params["inference"]["precision"] = "float32"
        params["detectors"]["red"] = {"kind": "own_code:Red"}
        params["datasets"]["mine"] = dataset
        params["datasets"]["red"] = {"manifest": "manifest.csv", "detector": "red", "folds": 2}
        params["datasets"]["red"]["concepts"] = False
        ready = {"manifest": "ready.csv", "detections": "boxes.csv", "features": "own.csv"}
        params["datasets"]["ready"] = ready
    with Server() as server:
        serve_judged_photos(server, workspace / "manifest.csv")
        for name in ("red", "ready"):
            workspace.run(f"snakemake train --config dataset={name}")
        models["from_red"] = {"kind": "trained", "weights": "data/train/red/logistic/fixed"}
        with workspace.params() as params:
            params["models"] = models
        workspace.run("dvc repro")
    (workspace / "scan").mkdir()
    for number in range(4):
        (workspace / f"scan/{number}.png").write_bytes(squares(number)[0])
    scans = {
        run.parent.name: list(map(asdict, privlens.Scanner(run, precision="float32").scan("scan")))
        for run in sorted(Path().glob("data/train/mine/*/*"))
    }
    (workspace / "scans.json").write_text(json.dumps(scans | {"profile": teach(workspace)}))


def anonymous(member):
    if LEFT_OUT & set(Path(member.name).parts):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
        capture(folder := Path(scratch, "workspace"))
        archive.add(folder, ".", filter=anonymous)
