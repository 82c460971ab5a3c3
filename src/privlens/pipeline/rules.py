"""What the rule files use. Each rule takes its files from its stage's declaration."""

import re
from collections.abc import Callable
from typing import Any

from privlens.pipeline.freshness import CLOCK
from privlens.pipeline.startup import RUN_JOB
from privlens.pipeline.tasks import RULES, Task, all_tasks, stage_of
from privlens.pipeline.workspace import shipped_files
from privlens.settings.loading import Settings

# A workspace's Snakefile includes this file, so that an upgrade brings its rules along.
ALL_RULES = str(shipped_files() / "workflow" / "rules" / "all.smk")


class Declared:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        def of_job(wildcards: Any) -> list[str]:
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
