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
from privlens.pipeline import git_privacy
from privlens.pipeline.dvc_experiments import refuse_edited_originals
from privlens.pipeline.freshness import stale_tasks
from privlens.pipeline.previous import PREVIOUS
from privlens.pipeline.receipts import PARSED_CODE
from privlens.pipeline.tasks import RULES, Task, all_tasks
from privlens.report.places import remove_outdated_with_photos
from privlens.settings.loading import load_settings

FIRST_STAGE = ["snakemake", "--quiet", "all", "--", "dataset"]
DVC_CONFIG, DEFAULT_REMOTE = Path(".dvc/config"), "    remote = demo\n"


def main(arguments: list[str]) -> None:
    recall_parsed(PARSED_CODE)
    finished = None
    if arguments == ["--start"]:
        finished = _finished_tasks()
        if not finished and (status := subprocess.run(FIRST_STAGE).returncode):
            sys.exit(status)
    tasks = finished or all_tasks(load_settings())
    _offer_demo_remote(tasks[0].settings.source.kind == "demo")
    _write_recipes(tasks, is_finished=bool(finished))


def _finished_tasks() -> list[Task] | None:
    """All tasks, if each one's results are there and hold. Starting Snakemake to learn this would
    take longer than the rest of `dvc repro`."""
    try:
        tasks = all_tasks(load_settings())
        git_privacy.protect()
        refuse_edited_originals(tasks)
        remove_outdated_with_photos(Path("reports"))
        outputs = (path for task in tasks for path in task.outputs if path.suffix)
        is_due = PREVIOUS.exists() or not all(map(Path.exists, outputs)) or stale_tasks(tasks)
    except (PrivlensError, OSError):
        return None  # the workflow will say what is wrong
    return None if is_due else tasks


def _offer_demo_remote(is_demo: bool) -> None:
    """The remote in privlens' checkout lies inside the repository. With any other dataset it is
    not the default, so that `dvc push` asks for a remote."""
    text = DVC_CONFIG.read_text("utf-8") if DVC_CONFIG.is_file() else ""
    if "url = ../demo-remote" not in text:
        return
    if DEFAULT_REMOTE in text and not is_demo:
        write_text(DVC_CONFIG, text.replace(DEFAULT_REMOTE, ""))
    elif is_demo and "remote = " not in text:
        write_text(DVC_CONFIG, text.replace("['remote ", f"{DEFAULT_REMOTE}['remote ", 1))


def _write_recipes(tasks: list[Task], is_finished: bool) -> None:
    settings = tasks[0].settings
    early = [task for task in tasks if RULES[task.rule] in ("dataset", "detect")]
    for stage in dict.fromkeys(RULES.values()):
        recipes = [
            [task.settings_digest(), task.code] for task in tasks if RULES[task.rule] == stage
        ]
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
