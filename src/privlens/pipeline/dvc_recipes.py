"""`python -m privlens.pipeline.dvc_recipes --start`: DVC's first stage, `select`.

It lists the photos, and writes one file per later stage that changes with that stage's recipe.
dvc.yaml depends on these files instead of on source paths, so that it needs no list of modules
and works alike in a checkout and beside an installed package.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import value_digest, write_text
from privlens.core.fingerprints import recall_parsed
from privlens.pipeline import dvc_files, git_privacy
from privlens.pipeline.dvc_experiments import refuse_edited_originals
from privlens.pipeline.dvc_unselected import DVC_CONFIG, has_demo_remote, keep_as_recorded
from privlens.pipeline.freshness import stale_tasks
from privlens.pipeline.previous import PREVIOUS
from privlens.pipeline.receipts import PARSED_CODE
from privlens.pipeline.tasks import RULES, Task, all_tasks, names_used
from privlens.report.places import remove_outdated_with_photos
from privlens.settings.loading import Settings, load_settings

MARKER = Path("data/selected")
DEFAULT_REMOTE = "    remote = demo\n"


def main() -> None:
    settings = load_settings()
    tasks, stages = all_tasks(settings), defaultdict[str, list[Task]](list)
    for task in tasks:
        stages[f"{RULES[task.rule]}@{task.name}"].append(task)
    unknown = _unknown_to_dvc(settings, list(stages))
    dvc_files.list_recorded(settings)
    _offer_demo_remote(settings)
    if dvc_files.has_lists():
        write_text(MARKER, "The other stages of dvc.yaml wait for this file.\n")
        for lender in set(names_used(tasks)) - {task.name for task in tasks}:
            keep_as_recorded(lender)
    stale: list[Task] = []
    if not is_finished(tasks):
        snakemake(*(["all"] if unknown else ["--quiet", "all", "--", "dataset"]))
        stale = stale_tasks(tasks)
    for key, own in stages.items():
        _write_recipe(key, own, {task.folder for task in stale})
    if unknown:  # DVC read dvc.yaml before this, so another DVC has to record them
        dvc_files.list_recorded(settings, also=unknown)
        if (done := dvc_files.dvc("commit", "--force", *unknown)).returncode:
            raise PrivlensError(f"DVC could not record {settings.comparison}: {done.stderr}")


@contextmanager
def as_a_stage() -> Iterator[None]:
    try:
        recall_parsed(PARSED_CODE)
        yield
    except (PrivlensError, OSError) as error:
        sys.exit(f"Error: {in_one_line(error)}")


def snakemake(*arguments: str) -> None:
    if status := subprocess.run(["snakemake", *arguments]).returncode:
        sys.exit(status)


def is_finished(tasks: list[Task]) -> bool:
    """Whether each one's results are there and hold. Starting Snakemake to learn this would take
    longer than the rest of `dvc repro`."""
    git_privacy.protect()
    refuse_edited_originals(tasks)
    remove_outdated_with_photos(Path("reports"))
    outputs = (path for task in tasks for path in task.outputs if path.suffix)
    return not PREVIOUS.exists() and all(map(Path.exists, outputs)) and not stale_tasks(tasks)


def _unknown_to_dvc(settings: Settings, stages: list[str]) -> list[str]:
    """The stages of a comparison that has not been recorded yet. dvc.yaml cannot spell them out."""
    if not settings.comparison:
        return []
    if not dvc_files.has_lists():
        raise PrivlensError("dvc.yaml knows no comparisons. Run `privlens upgrade`")
    is_recorded = f"report@{settings.dataset}" in dvc_files.locked_stages()
    if settings.dataset not in settings.selected and not is_recorded:
        raise PrivlensError(
            f"params.yaml: DVC would also have to run `dataset: {settings.dataset}`. Set it to a "
            f"dataset of the comparison, such as {settings.selected[0]}"
        )
    known = dvc_files.listed_stages()
    return [key for key in stages if key not in known and key.partition("@")[2] != settings.dataset]


def _offer_demo_remote(settings: Settings) -> None:
    """The remote in privlens' checkout lies inside the repository. Once any other dataset is
    selected or recorded it is not the default, so that `dvc push` asks for a remote."""
    if not has_demo_remote():
        return
    names = {*settings.selected, *(key.partition("@")[2] for key in dvc_files.locked_stages())}
    is_demo = all(settings.datasets[n].kind == "demo" for n in names & settings.datasets.keys())
    text = DVC_CONFIG.read_text("utf-8")
    if DEFAULT_REMOTE in text and not is_demo:
        write_text(DVC_CONFIG, text.replace(DEFAULT_REMOTE, ""))
    elif is_demo and "remote = " not in text:
        write_text(DVC_CONFIG, text.replace("['remote ", f"{DEFAULT_REMOTE}['remote ", 1))


def _write_recipe(key: str, tasks: list[Task], stale: set[Path]) -> None:
    stage, _, name = key.partition("@")
    path = Path("data/recipes", name, stage)
    digest = value_digest([[task.settings_digest(), task.code] for task in tasks])
    lines = path.read_text().splitlines() if path.exists() else []
    if lines[:1] != [digest]:
        lines = [digest]
    elif any(task.folder in stale for task in tasks):
        # DVC does not know the photos, nor a user's detections, weights or predictions.
        lines = [digest, value_digest(lines)]
    write_text(path, "\n".join(lines) + "\n")


if __name__ == "__main__":
    with as_a_stage():
        main()
