"""Brings back what `dvc checkout` and `dvc pull` clear away: the other datasets' results.

dvc.yaml names only the selected dataset, so DVC takes the others' folders for leftovers. They are
still in dvc.lock and in its cache, and a scratch project that shares the cache checks them out.
What comes back is audited like any other file.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from privlens.core.files import write_text
from privlens.pipeline.receipts import LOCAL
from privlens.settings.yaml_files import read_yaml

LOCK = Path("dvc.lock")


def restore_cleared(dataset: str) -> None:
    # Without this folder DVC has never run here, as in a fresh clone.
    if not (LOCK.is_file() and Path(".dvc/tmp").is_dir()):
        return
    absent = {
        Path(output["path"]): {"hash": "md5", "md5": output["md5"]}
        for name, stage in read_yaml(LOCK).get("stages", {}).items()
        for output in stage.get("outs", [])
        if name.endswith(f"@{dataset}") and _is_cleared(Path(output["path"]))
    }
    if not absent:
        return
    with tempfile.TemporaryDirectory(dir=LOCAL) as folder:
        cache = _dvc(".", "cache", "dir")
        core = "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
        write_text(Path(folder, ".dvc/config"), f'{core}[cache]\ndir = "{cache}"\ntype = copy\n')
        for number, output in enumerate(absent.values()):
            write_text(
                Path(folder, f"{number}.dvc"),
                json.dumps({"outs": [output | {"path": f"{number}"}]}),
            )
        _dvc(folder, "checkout", "--allow-missing")
        for number, path in enumerate(absent):
            if (restored := Path(folder, f"{number}")).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(restored, path)


def _is_cleared(path: Path) -> bool:
    return path.parts[0] in ("data", "reports") and ".." not in path.parts and not path.exists()


def _dvc(folder: str, *arguments: str) -> str:
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip()
