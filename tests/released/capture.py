"""Captures a workspace as a release wrote it: `python capture.py ARCHIVE`, with that release's
`src` and `tests` on PYTHONPATH. Its photos are drawn squares, and its labels are made up.

version-1.tar.xz is from commit 9bdf4b6. Never renew an archive: it stands for users' files.
"""

import json
import sys
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

from loopback import Server
from ruamel.yaml import YAML
from tiny_yolo import fit_tiny_yolo
from workspace import ROOT, Workspace, serve_squares, squares

import privlens

LEFT_OUT = {".git", ".snakemake", "logs", "cache", "tmp"}


def write_ready_dataset(workspace):
    """Detections made elsewhere, and a split that lacks validation photos."""
    labels, boxes = ["id,label,split"], ["id,category,confidence"]
    for number in range(60):
        labels.append(f"r{number},{number % 2},{'test' if number % 5 == 0 else 'train'}")
        boxes.append(f"r{number},{'person' if number % 2 and number % 7 else 'dog'},0.9")
    (workspace / "ready.csv").write_text("\n".join(labels) + "\n")
    (workspace / "boxes.csv").write_text("\n".join(boxes) + "\n")


def capture(folder):
    models = YAML(typ="safe").load(ROOT / "params.yaml")["models"]
    for row in models.values():
        if "learning_rate" in row and "trees" not in row:
            row.update(max_epochs=20, learning_rate=0.01)
    del models["mlp_unweighted"], models["ga_mlp_unweighted"]
    workspace = Workspace.create(folder, {"manifest": "manifest.csv"}, models=models)
    workspace.environment["PYTHONPATH"] = str(ROOT / "src")
    workspace.use_tiny_yolo(fit_tiny_yolo(folder.parent / "tiny.pt"))
    write_ready_dataset(workspace)
    with workspace.params() as params:
        params["inference"]["precision"] = "float32"
        params["datasets"]["ready"] = {"manifest": "ready.csv", "detections": "boxes.csv"}
    with Server() as server:
        serve_squares(server, workspace / "manifest.csv", 30)
        workspace.run("dvc repro")
    workspace.run("snakemake features --config dataset=ready")
    (workspace / "scan").mkdir()
    for number in range(4):
        (workspace / f"scan/{number}.png").write_bytes(squares(number)[0])
    scans = {
        run.parent.name: [
            asdict(result) | {"path": Path(result.path).name}
            for result in privlens.scan(workspace / "scan", model=run)
        ]
        for run in sorted(folder.glob("data/train/mine/*/*"))
    }
    (workspace / "scans.json").write_text(json.dumps(scans))


def anonymous(member):
    if LEFT_OUT & set(Path(member.name).parts):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
        capture(folder := Path(scratch, "workspace"))
        archive.add(folder, ".", filter=anonymous)
