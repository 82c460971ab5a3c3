"""What the rule files use. Each rule takes its files from its stage's declaration."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from privlens.pipeline.freshness import CLOCK
from privlens.pipeline.previous import note_forced
from privlens.pipeline.startup import RUN_JOB
from privlens.pipeline.tasks import RULES, Task, all_tasks, stage_of
from privlens.pipeline.workspace import shipped_files
from privlens.settings.loading import Settings

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

Wildcards = Mapping[str, str]
# A workspace's Snakefile includes this file, so that an upgrade brings its rules along.
ALL_RULES = str(shipped_files() / "workflow" / "rules" / "all.smk")


class Declared:
    def __init__(self, settings: Settings, workflow: "Workflow") -> None:
        self._settings, self._workflow = settings, workflow

    def inputs(self, rule: str) -> Callable[[Wildcards], list[str]]:
        def of_job(wildcards: Wildcards) -> list[str]:
            # What is forced is not known yet while the Snakefile is read.
            if self._workflow.is_main_process and self._is_forced(rule):
                note_forced([rule])
            which = {name: value for name, value in wildcards.items() if name != "dataset"}
            return [str(path) for path in Task(self._settings, rule, **which).inputs or [CLOCK]]

        return of_job

    def outputs(self, rule: str) -> dict[str, str]:
        """By names such as `predictions` and `table1_csv`, for `rules.<rule>.output.<name>`."""
        stage = stage_of(rule)
        stems = (re.sub(r"\.(parquet|safetensors)$", "", name) for name in stage.OUTPUTS)
        paths = (f"{stage.FOLDER}/{name}" for name in stage.OUTPUTS)
        return {stem.replace(".", "_"): path for stem, path in zip(stems, paths, strict=True)}

    def log(self, rule: str) -> str:
        return f"logs/{{dataset}}/{stage_of(rule).LOG}.log"

    def command(self, rule: str) -> str:
        return f"{RUN_JOB} {rule} {{wildcards}} --log {{log:q}} --threads {{threads}}"

    def results(self, dvc_stage: str) -> list[str]:
        """The versioned outputs of all jobs of one of DVC's stages."""
        tasks = (task for task in all_tasks(self._settings) if RULES[task.rule] == dvc_stage)
        return [str(path) for task in tasks for path in task.outputs if path.suffix]

    def _is_forced(self, rule: str) -> bool:
        """By `--forceall`, or by `--forcerun` with its name or one of its files."""
        given = self._workflow.dag_settings
        if given is None:
            return False
        files = {
            path.format(dataset=self._settings.dataset, model="", run="")
            for path in self.outputs(rule).values()
        }
        return given.forceall or bool({rule, *files}.intersection(map(str, given.forcerun)))
