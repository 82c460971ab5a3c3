"""What the Snakefile calls before it builds the DAG."""

import os
import shlex
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from privlens.errors import PrivlensError
from privlens.pipeline.dvc_restore import restore_cleared
from privlens.pipeline.freshness import audit
from privlens.settings.loading import Settings, load_settings

# The interpreter that runs Snakemake, so the environment need not be activated.
RUN_JOB = f"{shlex.quote(sys.executable)} -m privlens.pipeline.run"
LOCKS = Path(".snakemake/privlens/locks")


def start(config: Mapping[str, Any], is_main_process: bool) -> Settings:
    try:
        settings = load_settings(overrides=config)
        if is_main_process:
            _lock_workspace()
            restore_cleared(settings.dataset)
            audit(settings)
    except PrivlensError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would bury the message in a traceback
    return settings


@cache  # keeps the lock alive until the process ends
def _lock_workspace() -> FileLock:
    # The system frees this lock when its holder dies. Snakemake's own would outlive kill -9.
    lock = FileLock(LOCKS / "workspace", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PrivlensError(
            "another run is already working in this folder. Wait for it, or stop it first"
        ) from None
    return lock
