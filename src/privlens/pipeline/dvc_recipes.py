"""`python -m privlens.pipeline.dvc_recipes`: one file per DVC stage that changes with its recipe.

dvc.yaml depends on these files instead of on source paths, so that it needs no list of modules
and works alike in a checkout and beside an installed package. With `--start`, the workflow's first
stage runs beforehand, unless there is nothing at all to do.
"""

import subprocess
import sys
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest, write_text
from privlens.core.fingerprints import recall_parsed
from privlens.pipeline.freshness import stale_tasks
from privlens.pipeline.previous import PREVIOUS
from privlens.pipeline.receipts import PARSED_CODE
from privlens.pipeline.tasks import RULES, Task, all_tasks
from privlens.settings.loading import load_settings

FIRST_STAGE = ["snakemake", "--quiet", "all", "--", "dataset"]


def main(arguments: list[str]) -> None:
    recall_parsed(PARSED_CODE)
    tasks = _finished_tasks() if arguments == ["--start"] else None
    if (
        arguments == ["--start"]
        and not tasks
        and (status := subprocess.run(FIRST_STAGE).returncode)
    ):
        sys.exit(status)
    _write_recipes(tasks or all_tasks(load_settings()), is_finished=bool(tasks))


def _finished_tasks() -> list[Task] | None:
    """All tasks, if each one's results are there and hold. Starting Snakemake to learn this would
    take longer than the rest of `dvc repro`."""
    try:
        tasks = all_tasks(load_settings())
        outputs = (path for task in tasks for path in task.outputs if path.suffix)
        is_due = PREVIOUS.exists() or not all(map(Path.exists, outputs)) or stale_tasks(tasks)
    except (PrivlensError, OSError):
        return None  # the workflow will say what is wrong
    return None if is_due else tasks


def _write_recipes(tasks: list[Task], is_finished: bool) -> None:
    settings = tasks[0].settings
    early = [task for task in tasks if RULES[task.rule] in ("dataset", "detect")]
    for stage in dict.fromkeys(RULES.values()):
        recipes = [[task.settings_digest, task.code] for task in tasks if RULES[task.rule] == stage]
        path, digest = Path("data/recipes", settings.dataset, stage), value_digest(recipes)
        lines = path.read_text().splitlines() if path.exists() else []
        if lines[:1] != [digest]:
            lines = [digest]
        elif stage == "detect" and not is_finished and stale_tasks(early):
            # DVC does not know the photos, nor a user's detections or weights.
            lines = [digest, value_digest(lines)]
        write_text(path, "\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
