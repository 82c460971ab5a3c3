"""What the Snakefile calls before it builds the DAG."""

import atexit
import os
import shlex
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.fingerprints import keep_parsed, recall_parsed
from privlens.core.plugins import is_import_path
from privlens.pipeline import freshness, git_privacy, previous, unrecorded
from privlens.pipeline.dvc_experiments import refuse_edited_originals
from privlens.pipeline.dvc_files import refuse_unmerged
from privlens.pipeline.dvc_restore import restore_cleared
from privlens.pipeline.old_receipts import upgrade_receipts
from privlens.pipeline.receipts import LOCAL, PARSED_CODE
from privlens.pipeline.tasks import Task, all_tasks, names_used
from privlens.pipeline.workspace import is_of_first_release
from privlens.report.places import remove_outdated_with_photos
from privlens.settings.loading import Settings, load_settings

# The interpreter that runs Snakemake, so the environment need not be activated. With -P, a user's
# file that is named like a library does not take its place.
RUN_JOB = f"{shlex.quote(sys.executable)} -P -m privlens.pipeline.run"


def start(config: Mapping[str, Any], is_main_process: bool) -> Settings:
    """Read the settings, and date each job's outputs by whether they are still right."""
    try:
        if is_of_first_release():
            raise PrivlensError(
                "this workspace is from an earlier privlens. Run `privlens upgrade`"
            )
        refuse_unmerged()
        settings = load_settings(overrides=config)
        if is_main_process:
            lock_workspace()
            atexit.register(previous.put_all_back)
            audit(settings)
    except (PrivlensError, OSError) as error:
        print(f"Error: {in_one_line(error)}", file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would bury the message in a traceback
    return settings


def audit(settings: Settings) -> list[Task]:
    """Readies the workspace for a run, and returns the jobs whose results do not hold."""
    git_privacy.protect()
    previous.put_all_back()
    recall_parsed(PARSED_CODE)
    tasks = all_tasks(settings)
    for name in names_used(tasks):
        restore_cleared(name)
    upgrade_receipts(tasks)
    unrecorded.restore(tasks)
    refuse_edited_originals(tasks)
    remove_outdated_with_photos(Path("reports"))
    stale = freshness.stale_tasks(tasks)
    _check_plugins(stale)
    keep_parsed(PARSED_CODE)
    for task in tasks:
        if task.rule == "download":
            freshness.forget_absent_photos(task)
        previous.set_aside(task, task in stale)
    freshness.date_outputs(tasks, stale)
    return stale


def _check_plugins(stale: list[Task]) -> None:
    """Refuse a plug-in's wrong settings before any work. Only those that are to run are imported,
    and only then is torch."""
    for task in stale:
        has_plugin = any(map(is_import_path, task.code))
        if has_plugin and hasattr(task.stage, "check"):
            task.stage.check(task.reads)


@cache  # keeps the lock alive until the process ends
def lock_workspace() -> FileLock:
    # The system frees this lock when its holder dies. Snakemake's own would outlive kill -9.
    lock = FileLock(LOCAL / "locks" / "workspace", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PrivlensError(
            "another run is already working in this folder. Wait for it, or stop it first"
        ) from None
    return lock
