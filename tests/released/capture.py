"""Captures what a release stored: `python capture.py FOLDER`, with that release's `src` and
`tests/helpers` on PYTHONPATH. Its photos are drawn, or ship with installed packages. Its labels
are made up.

The archives of version 3 are from commit 7e2f59a, on a processor with bfloat16. Those of versions
1 and 2 are from 9bdf4b6 and 669539d, each by this file as it was in the next release. Never renew
an archive: it stands for users' files.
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
from reviewing import review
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


def quick_rows():
    """A row of every kind."""
    models = YAML(typ="safe").load(ROOT / "params.yaml")["models"]
    del models["mlp_unweighted"], models["ga_mlp_unweighted"]
    models["own"] = {"kind": "own_code:Weights", "learning_rate": 0.01}
    for name, row in models.items():
        if ("learning_rate" in row or name == "box_net") and "trees" not in row:
            row.update(max_epochs=20, learning_rate=0.01)
    models["tuned"] = {
        "kind": "boosted_trees",
        "trees": 5,
        "vary": {"depth": [1, 2]},
        "recall": 0.9,
    }
    models["moved"] = {"kind": "trained", "weights": "data/train/ready/logistic/fixed"}
    models["theirs"] = {"kind": "predictions", "file": "theirs.csv"}
    return models


def capture_study(folder):
    """With the shipped precision. `mine`, `strict` and their comparison are recorded with DVC;
    `red` and `ready` have only been run with Snakemake."""
    dataset = {"manifest": "manifest.csv", "subgroups": ["country"]}
    workspace = Workspace.create(folder, dataset, models={"logistic": {}})
    os.chdir(folder)
    workspace.use_tiny_yolo(fit_tiny_yolo(folder.parent / "tiny.pt"))
    (workspace / "own_code.py").write_text(OWN_CODE)
    verdicts = (f"{number:03},{number % 2}" for number in range(31))
    (workspace / "theirs.csv").write_text("\n".join(["id,prediction", *verdicts]) + "\n")
    write_ready_dataset(workspace)
    with workspace.params() as params:
        params["detectors"]["red"] = {"kind": "own_code:Red"}
        params["datasets"]["mine"] = dataset
        params["datasets"]["strict"] = {"like": "mine", "confidence": 0.7, "concepts": False}
        params["datasets"]["red"] = {"manifest": "manifest.csv", "detector": "red", "folds": 2}
        params["datasets"]["red"]["concepts"] = False
        ready = {"manifest": "ready.csv", "detections": "boxes.csv", "features": "own.csv"}
        params["datasets"]["ready"] = ready
    with Server() as server:
        serve_judged_photos(server, workspace / "manifest.csv")
        for name in ("red", "ready"):
            workspace.run(f"snakemake train --config dataset={name}")
        with workspace.params() as params:
            params["models"] = quick_rows()
            params["comparisons"] = {"both": ["mine", "strict"]}
            params["comparison"] = "both"
        workspace.run("dvc repro")
    (workspace / "scan").mkdir()
    for number in range(4):
        (workspace / f"scan/{number}.png").write_bytes(squares(number)[0])
    scans = {}
    for row in ("mlp", "gip_repaired", "boosted_trees", "strategy_3", "box_net"):
        (run,) = Path("data/train/mine", row).iterdir()
        scans[row] = list(map(asdict, privlens.Scanner(run, precision="float32").scan("scan")))
    (workspace / "scans.json").write_text(json.dumps(scans))


def save_everyday_photos(folder):
    folder.mkdir()
    for name, image in everyday_photos().items():
        image.thumbnail((400, 400))
        image.save(folder / name)


def capture_networks(folder):
    """What the hub's networks give for two photos, in float32."""
    dataset = {"manifest": "manifest.csv", "detector": "detr"}
    workspace = Workspace.create(folder, dataset, "detr", quick_rows())
    save_everyday_photos(workspace / "photos")
    rows = "id,label,path\nportrait,1,photos/portrait.jpg\nform,0,photos/form.jpg\n"
    (workspace / "manifest.csv").write_text(rows)
    with workspace.params() as params:
        params["models"] = {row: params["models"][row] for row in ("probe", "sparse_linear_text")}
        params["models"]["logistic"] = {}
        params["inference"]["precision"] = "float32"
        params["datasets"]["owl"] = dataset | {"detector": "owl", "concepts": False}
    for name in ("detr", "owl"):
        workspace.run(f"snakemake detect --config dataset={name}")


def capture_sharing(folder):
    """A profile, a plan, and a folder of copies. In the review, a cover is drawn on the cat, the
    coffee is left out, and the landscape stays undecided."""
    folder.mkdir()
    os.chdir(folder)
    os.environ["XDG_STATE_HOME"] = str(folder / "state")
    commands = Workspace(folder)
    save_everyday_photos(folder / "in")
    examples = "--private in/cat.jpg --public in/portrait.jpg --public in/coffee.jpg"
    commands.run(f"privlens teach {examples} --profile profile.json --precision float32")
    scanner = privlens.Scanner(profile="profile.json", precision="float32")
    taught = list(map(asdict, scanner.scan("in")))
    commands.run("privlens clean in --out out --record plan.json --precision float32")
    with review(precision="float32") as client:
        assert client.draw(client.settled()["cat.jpg"], [100, 60, 120, 80]).ok
        photos = client.settled()
        assert client.decide("accepted", photos["cat.jpg"], photos["portrait.jpg"]).ok
        assert client.decide("left out", photos["coffee.jpg"]).ok
        client.write()
    # The ledger and the review's entries are named by hashes of paths within this folder.
    (folder / "captured.json").write_text(json.dumps({"folder": str(folder), "taught": taught}))


def anonymous(member):
    if LEFT_OUT & set(Path(member.name).parts):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    archives = Path(sys.argv[1]).resolve()
    parts = {"3": capture_study, "3-networks": capture_networks, "3-sharing": capture_sharing}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](folder := Path(scratch, "workspace"))
            with tarfile.open(archives / f"version-{name}.tar.xz", "w:xz") as archive:
                archive.add(folder, ".", filter=anonymous)
