"""Brings back what `dvc checkout` and `dvc pull` clear away: the other datasets' results.

dvc.yaml names only the selected dataset, so DVC takes the others' folders for leftovers. They are
still in dvc.lock and in its cache. What comes back is audited like any other file.
"""

import json
import shutil
from pathlib import Path

from privlens.files import atomic
from privlens.settings.yaml_files import read_yaml

LOCK = Path("dvc.lock")


def restore_cleared(dataset: str) -> None:
    if not (LOCK.is_file() and Path(".dvc").is_dir()):
        return
    absent = {
        Path(output["path"]): output["md5"]
        for name, stage in read_yaml(LOCK).get("stages", {}).items()
        for output in stage.get("outs", [])
        if name.endswith(f"@{dataset}") and not Path(output["path"]).exists()
    }
    if not absent:
        return
    from dvc.config import Config  # slow to import, and seldom needed

    cache = Path(Config(".dvc")["cache"].get("dir") or ".dvc/cache") / "files" / "md5"

    def cached(md5: str) -> Path:
        return cache / md5[:2] / md5[2:]

    for path, md5 in absent.items():
        files = {path: md5}
        if md5.endswith(".dir") and cached(md5).is_file():
            listing = json.loads(cached(md5).read_bytes())
            files = {path / entry["relpath"]: entry["md5"] for entry in listing}
        inside = not any(file.is_absolute() or ".." in file.parts for file in files)
        if inside and all(cached(digest).is_file() for digest in files.values()):
            for file, digest in files.items():
                with atomic(file) as scratch:
                    shutil.copyfile(cached(digest), scratch)
