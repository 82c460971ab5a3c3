"""`privlens init`: a folder in which an installed privlens runs as it does in its checkout."""

import shutil
import subprocess
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import write_text
from privlens.core.plugins import PACKAGE
from privlens.pipeline.git_privacy import BEGIN, END

COPIED = (
    "workflow/Snakefile",
    "workflow/profiles/default/config.yaml",
    "workflow/profiles/slurm/config.yaml",
    "params.yaml",
    "dvc.yaml",
    "data/README.md",
    ".dvcignore",
    ".gitattributes",
)
WRITTEN = {
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    # Written instead of running `dvc init`, which would report that it had been run.
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}
SNAKEFILE = Path("workflow/Snakefile")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
CHECKOUT_ONLY = "\n# Only in privlens's own checkout"


def shipped_files() -> Path:
    """A wheel holds a copy of the workflow and the settings; a checkout has the originals."""
    return PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


def is_checkout() -> bool:
    """Whether the current folder is a clone of privlens, which git keeps up to date."""
    return Path("src/privlens/pipeline/workspace.py").is_file()


def needs_upgrade() -> bool:
    """The dvc.yaml of every earlier release runs this module, and `upgrade` renews it last."""
    return PIPELINE.is_file() and b"privlens.pipeline.dvc_recipes" in PIPELINE.read_bytes()


def workspace_files() -> dict[str, str]:
    """What `init` writes, by its path."""
    texts = {name: (shipped_files() / name).read_text("utf-8") for name in COPIED} | WRITTEN
    texts["concepts.yaml"] = (PACKAGE / "vision/concepts/concepts.yaml").read_text("utf-8")
    ignored = (shipped_files() / ".gitignore").read_text("utf-8")
    texts[".gitignore"] = ignored.partition(CHECKOUT_ONLY)[0] + f"\n{BEGIN}{END}"
    return texts


def create_workspace(folder: Path) -> None:
    texts = workspace_files()
    if taken := [name for name in texts if (folder / name).exists()]:
        raise PrivlensError(f"{folder}: already holds {', '.join(taken)}. Nothing was written")
    if not shutil.which("git"):
        raise PrivlensError("git is not installed, and DVC needs it")
    for name, text in texts.items():
        write_text(folder / name, text)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
