"""`privlens merge`: finishes a merge or rebase in which both branches have recorded results.

A stage that only one branch has changed gets that branch's results. Where both have, ours stay, and
what theirs has stored of photos is kept. The receipts then say what the merged settings must redo.
"""

import io
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dvc.api import DVCFileSystem
from ruamel.yaml import YAML

from privlens.core.errors import PrivlensError
from privlens.core.files import write_text
from privlens.core.git import ask_git, unmerged_files
from privlens.core.storage import read_if_present, read_table
from privlens.download.appearances import APPEARANCES
from privlens.download.kept import keep_photos, keep_shards
from privlens.pipeline.receipts import LOCAL, RECEIPT
from privlens.pipeline.startup import lock_workspace
from privlens.pipeline.workspace import LOCK

BASE, OURS, THEIRS = 1, 2, 3  # git's numbers for the versions of an unmerged file
THEIR_COMMIT = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")


def merge() -> Iterator[str]:
    """In the current folder. It reads only what git holds, so it can be repeated at any point."""
    unmerged = unmerged_files()
    if others := [path for path in unmerged if path != LOCK and not _is_of_a_report(path)]:
        raise PrivlensError(
            f"{others[0]}: resolve its conflicts and `git add` it. Then repeat `privlens merge`"
        )
    if not unmerged:
        raise PrivlensError("git has no conflicts here. `dvc pull` fetches the merged results")
    lock_workspace(Path.cwd())
    for path in unmerged:
        if path == LOCK:
            yield from _merge_records()
        else:
            write_text(path, _version(path, OURS) or _version(path, THEIRS))
    subprocess.run(["git", "add", "--force", "--", *unmerged], check=True, capture_output=True)
    yield "Merged. `dvc pull` and `dvc repro` bring the results up to date; then commit and push."


def _is_of_a_report(path: Path) -> bool:
    """Whether privlens has written it, by either branch's receipt."""
    if len(path.parts) != 3 or path.parts[0] != "reports":
        return False
    receipts = (_version(path.with_name(RECEIPT), side) or "{}" for side in (0, OURS, THEIRS))
    return path.name == RECEIPT or any(
        path.name in json.loads(r).get("files", ()) for r in receipts
    )


def _merge_records() -> Iterator[str]:
    base, ours, theirs = (_stages(side) for side in (BASE, OURS, THEIRS))
    stages = dict(ours)
    for key, stage in theirs.items():
        if _outputs(ours.get(key)) in (_outputs(base.get(key)), None):
            stages[key] = stage
        elif key.startswith("detect@") and _outputs(stage) not in map(
            _outputs, (base.get(key), ours[key])
        ):
            _keep_their_photos(key.partition("@")[2])
            yield f"{key.partition('@')[2]} keeps what both branches have detected."
    text, yaml = io.StringIO(), YAML()
    yaml.width = 1000
    yaml.dump({"schema": "2.0", "stages": stages}, text)
    write_text(LOCK, text.getvalue())


def _keep_their_photos(name: str) -> None:
    commits = (ask_git("rev-parse", "--quiet", "--verify", head) for head in THEIR_COMMIT)
    with tempfile.TemporaryDirectory(dir=LOCAL) as scratch:
        try:
            theirs = DVCFileSystem(".", rev=next(filter(None, commits)))
            for stage in ("download", "detect"):
                theirs.get(f"data/{stage}/{name}", f"{scratch}/{stage}", recursive=True)
        except Exception as error:  # each kind of remote has errors of its own
            raise PrivlensError(
                f"detect@{name}: both branches' results are needed, so both must be recorded and "
                f"pushed. DVC says: {error!r}"
            ) from error
        keep_shards(Path(scratch).glob("detect/*/shards/*.parquet"))
        located = Path(scratch, "download/located.parquet")
        keep_photos(read_table(located), read_if_present(located.with_name(APPEARANCES)))


def _version(path: Path, side: int) -> str:
    """Empty if that side has no such file."""
    done = subprocess.run(["git", "show", f":{side}:./{path.as_posix()}"], capture_output=True)
    return done.stdout.decode("utf-8")


def _stages(side: int) -> dict[str, Any]:
    return (YAML().load(_version(LOCK, side)) or {}).get("stages", {})


def _outputs(stage: Any) -> Any:
    return stage and stage.get("outs")
