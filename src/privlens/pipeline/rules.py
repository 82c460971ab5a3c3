"""What the rules use to let receipts say which of their jobs have to run."""

import atexit
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, apply_wildcards, unpack

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest, write_text
from privlens.core.fingerprints import keep_parsed, recall_parsed
from privlens.core.plugins import is_import_path
from privlens.pipeline.forked import run_forked
from privlens.pipeline.judge import Judge
from privlens.pipeline.receipts import LOCAL, PARSED_CODE, RECEIPT
from privlens.pipeline.recipes import Recipe
from privlens.pipeline.run import Order
from privlens.pipeline.startup import RUN_JOB, errors_in_one_line
from privlens.pipeline.stored_results import lacks_photos
from privlens.pipeline.workspace import shipped_files
from privlens.settings.study import Settings

# A workspace's Snakefile includes this file, so that an upgrade brings its rules along.
ALL_RULES = str(shipped_files() / "workflow" / "rules" / "all.smk")
FORKED = ("train_model", "explain_model")
# A note for each job that must run although its receipt holds. Jobs on other nodes read it too.
MUST_RUN = LOCAL / "must-run"
# A path with wildcards, or a function from the wildcards to any number of those.
Input = str | Callable[[Any], list[str]]


class Receipts:
    def __init__(self, settings: Settings, workflow: Any) -> None:
        self._workflow, self._judge = workflow, Judge(settings)
        self._restart = cache(self._why_it_restarts)
        self._is_ahead = cache(self._has_a_date_in_the_future)
        self._orders = count()
        if workflow.is_main_process:
            shutil.rmtree(MUST_RUN, ignore_errors=True)
            recall_parsed(PARSED_CODE)
            atexit.register(self._remember, Path.cwd())

    def checked(self, rule: str, **inputs: Input) -> Any:
        """A rule's inputs. If the job's receipt holds, their dates mean nothing. If it does not,
        the job is forced, whatever their dates."""

        def of_job(wildcards: Any) -> dict[str, list[str]]:
            paths = {name: _expanded(each, wildcards) for name, each in inputs.items()}
            with errors_in_one_line():
                if not self._workflow.is_main_process or self._is_due(rule, wildcards):
                    return paths
            # Results may have been pulled without their inputs.
            return {n: [ancient(p) for p in own if Path(p).exists()] for n, own in paths.items()}

        return unpack(of_job)

    def run(
        self,
        rule: str,
        wildcards: Any,
        input: Any,
        params: Any,
        output: Any,
        log: Any,
        threads: int,
        resources: Any,
    ) -> None:
        """Runs the stage of the rule's name. The rule's `params` are inputs that may be absent."""
        note = MUST_RUN / value_digest(output.receipt)
        named = [*input.items(), *params.items()]
        order = Order(
            rule=rule,
            wildcards=dict(wildcards.items()),
            inputs={name: _paths(own) for name, own in named},
            outputs=dict(output.items()),
            log=Path(log[0]),
            threads=threads,
            may_use_a_gpu=bool(resources.get("gpu")),
            must_run=note.read_text() if note.exists() else "",  # type: ignore[arg-type]
            is_first=next(self._orders) == 0,
        )
        if status := launch(order):
            raise WorkflowError(f"{rule} ended with status {status}")

    def confirm(self) -> None:
        """At the end of a run, whose settings or files may have been edited meanwhile."""
        with errors_in_one_line():
            judge = self._judge = Judge(self._judge.settings)
            for path in (Path(f) for job in self._workflow.dag.jobs for f in job.output):
                is_ours = path.name == RECEIPT and path.parts[0] in ("data", "reports")
                if is_ours and not judge.holds(path.parent):
                    raise PrivlensError(
                        f"{path.parent}: its settings or files changed during the run. Run it again"
                    )

    def _remember(self, workspace: Path) -> None:
        """Keeps the hashes of files and code, so that the next start is quick."""
        with suppress(OSError), chdir(workspace):
            self._judge.save()
            keep_parsed(PARSED_CODE)

    def _is_due(self, rule: str, wildcards: Any) -> bool:
        outputs = self._outputs(rule, wildcards)
        folder = outputs[0].parent
        judge = self._judge
        restarts = {each: self._restart(each) for each in judge.lineage(folder)}
        is_ahead = any(map(self._is_ahead, restarts))
        if judge.holds(folder) and not any(restarts.values()) and not is_ahead:
            return False
        if not (recipe := Recipe.of(judge.settings, rule, dict(wildcards.items()))):
            raise PrivlensError(f"{folder}: params.yaml calls for no such job")
        if recipe.stage.check and any(map(is_import_path, recipe.code)):
            recipe.stage.check(recipe.reads)
        if not (folder / RECEIPT).exists():
            _refuse_others_files(outputs)
        elif (last := judge.receipt(folder)) and last.files and not last.is_unfinished:
            # A later privlens may have an output whose name the user has taken meanwhile.
            new = (path for path in outputs if path.name not in (RECEIPT, *last.files))
            _refuse_others_files([path for path in new if path.name.startswith("table2")])
        if restarts.get(folder) or "asked" in restarts.values():
            note = MUST_RUN / value_digest(str(folder / RECEIPT))
            write_text(note, restarts.get(folder) or "follows")
        self._workflow.dag.forcefiles.add(str(folder / RECEIPT))
        return True

    def _why_it_restarts(self, folder: Path) -> str:
        """For a job whose receipt may well hold. See `Order.must_run`."""
        receipt, asked = self._judge.receipt(folder), self._workflow.dag_settings
        assert receipt
        forced = {Path(name) for name in asked.forcerun}
        if asked.forceall or Path(receipt.rule) in forced or folder in {p.parent for p in forced}:
            return "asked"
        return (
            "follows" if receipt.rule == "download" and lacks_photos(self._judge, receipt) else ""
        )

    def _has_a_date_in_the_future(self, folder: Path) -> bool:
        """Snakemake fails a job whose output is older than an input. So the job of such a file is
        started, and ends at once, upon which Snakemake dates its outputs as it does any job's."""
        receipt = self._judge.receipt(folder)
        if not (receipt and self._workflow.is_rule(receipt.rule)):
            return False
        outputs = filter(Path.exists, self._outputs(receipt.rule, receipt.wildcards))
        return any(path.stat().st_mtime > time.time() for path in outputs)

    def _outputs(self, rule: str, wildcards: Any) -> list[Path]:
        patterns = self._workflow.get_rule(rule).output
        return [Path(apply_wildcards(pattern, wildcards)) for pattern in patterns]


def launch(order: Order) -> int:
    """Returns the job's exit status."""
    if order.rule in FORKED:
        return run_forked(order.model_dump_json())
    return subprocess.run(RUN_JOB, input=order.model_dump_json().encode()).returncode


def _paths(value: str | list[str]) -> list[Path]:
    return [Path(path) for path in ([value] if isinstance(value, str) else value)]


def _expanded(paths: Input, wildcards: Any) -> list[str]:
    patterns = paths(wildcards) if callable(paths) else [paths]
    return [pattern.format(**wildcards) for pattern in patterns]


def _refuse_others_files(outputs: list[Path]) -> None:
    """Without a receipt, only a stored format's stamp shows that a file is ours to replace."""
    for path in filter(Path.is_file, outputs):
        data = path.read_bytes()
        if data and not (b"privlens" in data and (data.startswith(b"PAR1") or data[8:9] == b"{")):
            raise PrivlensError(
                f"{path}: privlens has no record of writing this file, and would replace it. "
                "Move it away"
            )
