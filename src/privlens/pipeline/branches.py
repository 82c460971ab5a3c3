"""`privlens merge`: finishes a merge or rebase in which both branches have recorded results.

A stage that only one branch has changed gets that branch's results. Where both have, ours stay, and
gain what theirs has stored of photos. The receipts then say what the merged settings must redo.
"""

import io
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, link_or_copy, write_json, write_text
from privlens.core.git import unmerged_files
from privlens.core.storage import read_table, write_table
from privlens.pipeline import git_privacy
from privlens.pipeline.dvc_files import LOCK, PIPELINE, dvc, list_recorded, with_lists
from privlens.pipeline.receipts import LOCAL, RECEIPT, read_receipt
from privlens.pipeline.startup import lock_workspace
from privlens.pipeline.unrecorded import KEPT
from privlens.pipeline.upgrading.merging import merged
from privlens.settings.loading import Settings, load_settings

BASE, OURS, THEIRS = 1, 2, 3  # git's numbers for the versions of an unmerged file
THEIR_FILES = LOCAL / "theirs"
Stages = dict[str, Any]


def merge() -> Iterator[str]:
    """In the current folder. It can be repeated until it has succeeded."""
    unmerged = unmerged_files()
    reports = [path for path in unmerged if path.parts[0] == "reports"]
    if others := set(unmerged) - {*reports, LOCK, PIPELINE, git_privacy.GITIGNORE}:
        raise PrivlensError(
            f"{min(others)}: resolve its conflicts and `git add` it. Then repeat `privlens merge`"
        )
    if not unmerged:
        raise PrivlensError("git has no conflicts here. `dvc pull` fetches the merged results")
    settings = load_settings()
    lock_workspace()
    if PIPELINE in unmerged:
        _merge_around_lists(PIPELINE, with_lists)
    if git_privacy.GITIGNORE in unmerged:
        _merge_around_lists(git_privacy.GITIGNORE, partial(git_privacy.with_list, listed=""))
        git_privacy.protect()
    if LOCK in unmerged:
        yield from _merge_records(settings)
    else:
        list_recorded(settings)
    for path in reports:
        write_text(path, _version(path, OURS) or _version(path, THEIRS))
    _run_git("add", "--force", "--", *map(str, {*unmerged, PIPELINE, LOCK}))
    yield "Merged. `dvc pull` and `dvc repro` bring the results up to date; then commit and push."


def _merge_records(settings: Settings) -> Iterator[str]:
    base, ours, theirs = (_stages(_version(LOCK, side)) for side in (BASE, OURS, THEIRS))
    changed = {key: stage for key, stage in theirs.items() if stage != base.get(key)}
    by_both = {key for key in changed if ours.get(key) not in (base.get(key), changed[key], None)}
    stages = ours | {key: stage for key, stage in changed.items() if key not in by_both}
    names = [key.partition("@")[2] for key in sorted(by_both) if key.startswith("detect@")]
    names = [name for name in names if name in settings.datasets]
    targets = [f"detect@{name}" for name in names]
    if names:
        _write_lock(stages | {key: theirs[key] for key in targets}, settings)
        try:
            _check_out(targets)
            shutil.rmtree(THEIR_FILES, ignore_errors=True)
            for folder in (Path("data", part, n) for part in ("download", "detect") for n in names):
                shutil.copytree(folder, THEIR_FILES / folder)
        except BaseException:
            _run_git("checkout", "--merge", "--", str(LOCK))  # no half-merged record is left
            raise
    _write_lock(stages, settings)
    if names:
        _check_out(targets)
        for name in names:
            _add_their_photos(name)
            yield f"{name} keeps what both branches have detected."
        _record(targets)
        shutil.rmtree(THEIR_FILES)


def _add_their_photos(name: str) -> None:
    for shard in THEIR_FILES.glob(f"data/detect/{name}/*/shards/*.parquet"):
        # Shards are named by their contents, so they can never be the wrong ones.
        if not (target := shard.relative_to(THEIR_FILES)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(shard, target)
    # Their photos' hashes lead to those shards, so that no photo has to be fetched again.
    folder, listing = Path("data/download", name), "located.parquet"
    both = pd.concat([read_table(folder / listing), read_table(THEIR_FILES / folder / listing)])
    write_table(folder / listing, both.drop_duplicates(["id", "sha256"]))
    ours, theirs = read_receipt(folder), read_receipt(THEIR_FILES / folder)
    receipt = ours | {
        key: theirs.get(key, {}) | ours.get(key, {}) for key in ("sources", "replaceable")
    }
    # Without settings and inputs it holds for none, so the stage runs again.
    receipt |= {"settings": "", "inputs": {}, "files": {listing: file_digest(folder / listing)}}
    write_json(folder / RECEIPT, receipt)
    shutil.rmtree(KEPT / folder, ignore_errors=True)  # or our earlier list would be put back


def _merge_around_lists(path: Path, without_lists: Callable[[str], str]) -> None:
    """privlens writes its lists in this file anew, so only the lines around them need merging."""
    versions = (without_lists(_version(path, side)).splitlines() for side in (BASE, OURS, THEIRS))
    if (lines := merged(*versions)) is None:
        raise PrivlensError(f"{path}: resolve your own edits of it, and `git add` it")
    write_text(path, "".join(f"{line}\n" for line in lines))


def _version(path: Path, side: int) -> str:
    """Empty if that side has no such file."""
    done = subprocess.run(["git", "show", f":{side}:./{path.as_posix()}"], capture_output=True)
    return done.stdout.decode("utf-8")


def _stages(lock: str) -> Stages:
    return (YAML().load(lock) or {}).get("stages", {})


def _write_lock(stages: Stages, settings: Settings) -> None:
    text, yaml = io.StringIO(), YAML()
    yaml.width = 1000
    yaml.dump({"schema": "2.0", "stages": dict(stages)}, text)
    write_text(LOCK, text.getvalue())
    list_recorded(settings)


def _check_out(targets: list[str]) -> None:
    if dvc("checkout", *targets).returncode and (done := dvc("pull", *targets)).returncode:
        raise PrivlensError(
            f"{', '.join(targets)}: both branches' results are needed, so both must be recorded "
            f"and pushed. DVC says: {done.stderr.strip()}"
        )


def _record(targets: list[str]) -> None:
    """DVC records a stage only beside all that it depends on."""
    _check_out([target.replace("detect@", "dataset@") for target in targets])
    if (done := dvc("commit", "--force", *targets)).returncode:
        raise PrivlensError(f"DVC could not record the merged detections: {done.stderr.strip()}")


def _run_git(*arguments: str) -> None:
    subprocess.run(["git", *arguments], check=True, capture_output=True)
