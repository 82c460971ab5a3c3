"""The workspaces that the releases wrote, from tests/released/."""

import shutil
import tarfile

from workspace import ROOT, Workspace


def unpack(version, folder):
    with tarfile.open(ROOT / f"tests/released/version-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    workspace = Workspace(folder)
    workspace.version = version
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
