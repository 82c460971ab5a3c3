"""The workspaces that the releases wrote, from tests/released/."""

import hashlib
import json
import shutil
import tarfile
from unittest.mock import patch

from workspace import ROOT, Workspace

from privlens.pipeline import upgrade


def unpack(version, folder):
    with tarfile.open(ROOT / f"tests/released/version-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    workspace = Workspace(folder)
    workspace.version = version
    return workspace


def upgraded(workspace):
    with workspace.inside(), patch.object(upgrade, "lock_workspace"):
        list(upgrade.upgrade())
    return workspace


def without_photos_or_networks(version, folder, monkeypatch):
    """No photo, no detector, and no way to fetch either, or to load any other network."""
    workspace = unpack(version, folder / "work")
    shutil.rmtree(workspace / "data/photos")
    (workspace / "tiny.pt").unlink()
    caches = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"], str(folder / "cache"))
    workspace.environment |= {"HF_HUB_OFFLINE": "1", **caches}
    for name in ("vision.runner.Runner", "vision.concepts.scorer.Scorer"):
        monkeypatch.setattr(f"privlens.{name}.__init__", None)
    workspace.run("git init --quiet")
    return workspace


def unpack_sharing(folder, monkeypatch):
    """The profile, the plan and the folder of copies of 7e2f59a, as if they had been made here.
    Its ledger and its review know a file by the hash of its absolute path."""
    unpack("3-sharing", folder)
    captured = json.loads((folder / "captured.json").read_text())

    def hashed(root, path):
        name = f"{root}/{path.relative_to(folder)}"
        return hashlib.sha256(json.dumps(name).encode()).hexdigest()[:32]

    paths = [folder / side / photo.name for photo in folder.glob("in/*") for side in ("in", "out")]
    names = {hashed(captured["folder"], p): hashed(folder, p) for p in (*paths, folder / "out")}
    for path in sorted(folder.glob("state/**/*"), reverse=True):
        if path.parent.name == "copies":
            source = json.loads(path.read_text())["source"]
            path.write_text(path.read_text().replace(source, names[source]))
        path.rename(path.with_stem(names.get(path.stem, path.stem)))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
    return captured
