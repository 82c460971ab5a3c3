"""Brings back recorded results that are missing from the workspace, from DVC's cache.

With the dvc.yaml of privlens 0.1.0, `dvc checkout` and `dvc pull` clear away all but the selected
dataset, and know nothing of the others. So a scratch project that shares the cache checks them out.
What comes back is audited like any other file.
"""

import json
import shutil
import tempfile
from pathlib import Path

from privlens.core.files import write_text
from privlens.pipeline.dvc_files import dvc, locked_outputs
from privlens.pipeline.receipts import LOCAL


def restore_cleared(dataset: str) -> None:
    # Without this folder DVC has never run here, as in a fresh clone.
    if not Path(".dvc/tmp").is_dir():
        return
    absent = {
        Path(output["path"]): {"hash": "md5", "md5": output["md5"]}
        for output in locked_outputs(dataset)
        if _is_cleared(Path(output["path"]))
    }
    if not absent:
        return
    with tempfile.TemporaryDirectory(dir=LOCAL) as folder:
        cache = dvc("cache", "dir").stdout.strip()
        core = "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
        write_text(Path(folder, ".dvc/config"), f'{core}[cache]\ndir = "{cache}"\ntype = copy\n')
        for number, output in enumerate(absent.values()):
            write_text(
                Path(folder, f"{number}.dvc"),
                json.dumps({"outs": [output | {"path": f"{number}"}]}),
            )
        dvc("checkout", "--allow-missing", folder=folder)
        for number, path in enumerate(absent):
            if (restored := Path(folder, f"{number}")).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(restored, path)


def _is_cleared(path: Path) -> bool:
    return path.parts[0] in ("data", "reports") and ".." not in path.parts and not path.exists()
