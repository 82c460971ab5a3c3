"""What the rule files use. Each rule takes its files from its stage's declaration."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from privlens.core.errors import PrivlensError
from privlens.pipeline.freshness import CLOCK
from privlens.pipeline.previous import note_forced
from privlens.pipeline.startup import RUN_JOB
from privlens.pipeline.tasks import RULES, all_tasks, stage_of
from privlens.pipeline.workspace import shipped_files
from privlens.settings.loading import Settings

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

Wildcards = Mapping[str, str]
# A workspace's Snakefile includes this file, so that an upgrade brings its rules along.
ALL_RULES = str(shipped_files() / "workflow" / "rules" / "all.smk")
NOTHING = "(?!)"  # a pattern that no name matches


class Declared:
    def __init__(self, settings: Settings, workflow: "Workflow") -> None:
        self._workflow = workflow
        self._tasks = {task.folder: task for task in all_tasks(settings)}

    def names(self, *rules: str) -> str:
        """A pattern for the selected datasets, or the comparison, that have one of these rules."""
        names = {task.name for task in self._tasks.values() if task.rule in rules}
        return "|".join(sorted(names)) or NOTHING

    def inputs(self, rule: str) -> Callable[[Wildcards], list[str]]:
        def of_job(wildcards: Wildcards) -> list[str]:
            # What is forced is not known yet while the Snakefile is read.
            if self._workflow.is_main_process and self._is_forced(rule):
                note_forced([rule])
            folder = Path(stage_of(rule).FOLDER.format(**wildcards))
            if folder not in self._tasks:
                raise PrivlensError(f"{folder}: params.yaml calls for no such job")
            task = self._tasks[folder]
            borrowed = [path for path in task.borrowed if path.parent in self._tasks]
            return [str(path) for path in [*task.inputs, *borrowed] or [CLOCK]]

        return of_job

    def outputs(self, rule: str) -> dict[str, str]:
        """By names such as `predictions` and `table1_csv`, for `rules.<rule>.output.<name>`."""
        stage = stage_of(rule)
        stems = (re.sub(r"\.(parquet|safetensors)$", "", name) for name in stage.OUTPUTS)
        paths = (f"{stage.FOLDER}/{name}" for name in stage.OUTPUTS)
        return {stem.replace(".", "_"): path for stem, path in zip(stems, paths, strict=True)}

    def log(self, rule: str) -> str:
        wildcard = "comparison" if rule == "write_comparison" else "dataset"
        return f"logs/{{{wildcard}}}/{stage_of(rule).LOG}.log"

    def command(self, rule: str) -> str:
        return f"{RUN_JOB} {rule} {{wildcards}} --log {{log:q}} --threads {{threads}}"

    def results(self, dvc_stage: str) -> list[str]:
        """The versioned outputs of all jobs of one of DVC's stages."""
        tasks = (task for task in self._tasks.values() if RULES[task.rule] == dvc_stage)
        return [str(path) for task in tasks for path in task.outputs if path.suffix]

    def _is_forced(self, rule: str) -> bool:
        """By `--forceall`, or by `--forcerun` with its name or one of its files."""
        given = self._workflow.dag_settings
        if given is None:
            return False
        tasks = (task for task in self._tasks.values() if task.rule == rule and not task.model)
        files = {str(path) for task in tasks for path in task.outputs}
        return given.forceall or bool({rule, *files}.intersection(map(str, given.forcerun)))
