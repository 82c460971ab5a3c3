"""`privlens init`: a folder in which an installed privlens runs as it does in its checkout."""

import shutil
import subprocess
from pathlib import Path

from privlens.errors import PrivlensError
from privlens.files import atomic, write_text

PACKAGE = Path(__file__).parent
COPIED = ("workflow", "params.yaml", "dvc.yaml", ".dvcignore", ".gitattributes")
WRITTEN = {
    ".gitignore": "/.snakemake/\n/logs/\n/data/\n/reports/*/*.parquet\n.*.partial\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    # Written instead of running `dvc init`, which would report that it had been run.
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}


def create_workspace(folder: Path) -> None:
    # A wheel holds a copy of the files; a checkout has the originals.
    template = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
    copies = {
        path.relative_to(template): path
        for name in COPIED
        for path in (template / name, *(template / name).rglob("*"))
        if path.is_file()
    }
    copies[Path("concepts.yaml")] = PACKAGE / "concepts" / "concepts.yaml"
    if taken := [name for name in (*map(str, copies), *WRITTEN) if (folder / name).exists()]:
        raise PrivlensError(f"{folder}: already holds {', '.join(taken)}. Nothing was written")
    if not shutil.which("git"):
        raise PrivlensError("git is not installed, and DVC needs it")
    for name, source in copies.items():
        with atomic(folder / name) as scratch:
            shutil.copyfile(source, scratch)
    for file, text in WRITTEN.items():
        write_text(folder / file, text)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
