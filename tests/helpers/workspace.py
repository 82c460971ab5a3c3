"""Real workspaces. `run` and `work` start the real `snakemake`, `dvc` or `git`. `make` and `stale`
run Snakemake and its jobs in this process, which spares the start of each."""

import io
import json
import logging
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from importlib import invalidate_caches
from pathlib import Path
from unittest.mock import patch

from loopback import Reply, encoded
from PIL import Image, ImageChops
from ruamel.yaml import YAML
from snakemake.cli import args_to_api, parse_args
from tiny_yolo import SIZE, draw

from privlens.core import fingerprints, plugins
from privlens.pipeline import rules, startup, terminal
from privlens.pipeline.recipes import Recipe
from privlens.pipeline.run import run_job
from privlens.pipeline.workspace import create_workspace
from privlens.report import findings
from privlens.report.analysis.comparison import compare
from privlens.report.analysis.overview import analyse
from privlens.settings.loading import load_settings
from privlens.stages.report_inputs import read_results

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
HELPERS = os.pathsep.join([str(ROOT / "tests/helpers"), str(ROOT / "src")])  # as a PYTHONPATH
IDLE = "nothing that it reads has changed"
QUICK_MODELS = {
    "mlp": {"learning_rate": 0.01, "max_epochs": 100},
    "strategy_2": {},
}


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            # The first is there where a test gives it code to edit.
            "PYTHONPATH": os.pathsep.join([str(folder / "code/src"), str(ROOT / "src")]),
            "DVC_SITE_CACHE_DIR": str(folder.parent / "dvc-site"),
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "tests"),
            **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "tests@example.org"),
        }

    @classmethod
    def create(cls, folder, dataset, name="mine", models=QUICK_MODELS):
        create_workspace(folder)
        workspace = cls(folder)
        with workspace.params() as params:
            params.update(dataset=name, seeds=[1], models=json.loads(json.dumps(models)))
            params["datasets"] = {name: dataset}
            params["download"]["first_pause_seconds"] = 0.01
        return workspace

    def __truediv__(self, name):
        return self.folder / name

    @contextmanager
    def params(self):
        params = YAML().load(self / "params.yaml")
        yield params
        YAML().dump(params, self / "params.yaml")

    def start(self, command):
        return subprocess.Popen(
            command.split(),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell's background job would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, command, fails=False):
        process = self.start(command)
        output = process.communicate(timeout=900)[0]
        assert bool(process.returncode) == fails, output[-4000:]
        assert "leaked semaphore" not in output  # forked jobs must leave nothing behind
        return output

    def work(self, command):
        """Run it, and name the jobs that had work to do."""
        shutil.rmtree(self / "logs", ignore_errors=True)
        self.run(command)
        logs = (path for path in (self / "logs").rglob("*.log") if IDLE not in path.read_text())
        return {_job_name(path.relative_to(self.folder)) for path in logs}

    @contextmanager
    def inside(self, dataset=None):
        """Gives its settings, and sees its code as a process that is started there would."""
        own = self / "code/src/privlens"
        package = own if own.exists() else plugins.PACKAGE
        with (
            chdir(self.folder),
            patch.object(sys, "path", [*sys.path]),
            patch.object(plugins, "PACKAGE", package),
            patch.object(fingerprints, "PACKAGE", package),
        ):
            try:
                self._forget_code()
                yield load_settings(overrides={"dataset": dataset} if dataset else {})
            finally:
                self._forget_code()

    def _forget_code(self):
        for path in self.folder.glob("*.py"):
            sys.modules.pop(path.stem, None)
        fingerprints.code_digest.cache_clear()
        fingerprints._read.cache_clear()
        invalidate_caches()

    def dry_run(self, stage="report", dataset=None):
        return self._snakemake(f"{stage} --dry-run", dataset, launch=None)

    def stale(self, stage="report", dataset=None):
        """The rules that a dry run lists, up to that stage."""
        printed = self.dry_run(stage, dataset)
        return set(re.findall(r"(?m)^(?:local)?rule (\w+):", printed)) - set(terminal.TARGETS)

    def make(self, stage="explain", dataset=None, force=()):
        """As `work("snakemake <stage>")`. A job's error is raised."""
        worked = set()

        def launch(order):
            if run_job(order.model_copy(update={"threads": 2})):
                worked.add(_job_name(order.log))

        self._snakemake(
            " ".join([stage, *(["--forcerun", *force] if force else ())]), dataset, launch
        )
        return worked

    def analysed(self, dataset=None):
        """The report's results, numbers and sentences, without the time that drawing takes."""
        with self._given("report", dataset) as (reads, inputs):
            results = read_results(reads, inputs)
            analysis = analyse(results)
            words = [*findings.findings(results, analysis), *findings.cautions(results, analysis)]
        return results, analysis, " ".join(words)

    def compared(self):
        """The selected comparison's numbers, likewise."""
        with self._given("compare", None) as (reads, inputs):
            results = {name: read_results(own, inputs) for name, own in reads.datasets.items()}
            return compare(reads.name, results, reads.origins, reads.entries)

    @contextmanager
    def _given(self, target, dataset):
        """Runs all but the reports, and gives what the last of those would be given."""
        reports = []

        def launch(order):
            if not order.rule.startswith("write_"):
                run_job(order.model_copy(update={"threads": 2}))
                return
            reports.append(order)
            if order.rule == "write_comparison" or target == "report":
                raise Enough
            for path in order.outputs.values():
                path.touch()

        rule = {"report": "write_report", "compare": "write_comparison"}[target]
        with suppress(Enough):
            self._snakemake(f"{target} --forcerun {rule}", dataset, launch)
        for path in (path for order in reports for path in order.outputs.values()):
            if (self / path).exists() and not (self / path).stat().st_size:
                (self / path).unlink()
        with self.inside(dataset) as settings:
            yield Recipe.of(settings, rule, reports[-1].wildcards).reads, reports[-1].inputs

    def _snakemake(self, arguments, dataset, launch):
        errors, printed = [], io.StringIO()

        def stop(error):
            errors.append(error)
            raise error

        def launch_here(order):
            try:
                launch(order)
            except Exception as error:
                errors.append(error)
                return 1
            return 0

        selection = ["--config", f"dataset={dataset}"] if dataset else []
        with (
            self.inside(dataset),
            patch.object(startup, "stop", stop),
            patch.object(startup, "lock_workspace"),
            patch.object(terminal, "tidy_terminal"),
            patch.object(rules, "launch", launch_here),
            patch.object(rules, "atexit"),
            patch.dict(os.environ),
            redirect_stdout(printed),
            redirect_stderr(printed),
        ):
            parser, options = parse_args([*arguments.split(), "--cores", "1", *selection])
            succeeded = args_to_api(options, parser)
            logging.getLogger("snakemake.logging").handlers.clear()
        if errors:
            raise errors[0]
        assert succeeded, printed.getvalue()[-4000:]
        return printed.getvalue()

    def log(self, job, dataset="mine"):
        return (self / f"logs/{dataset}/{job}.log").read_text()

    def metrics(self, dataset="mine"):
        return json.loads((self / f"reports/{dataset}/metrics.json").read_text())

    def commit(self):
        self.run("git add --all")
        self.run("git commit --quiet --message results")

    def copy(self, folder):
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("tmp"))
        return Workspace(folder)

    def clone(self, folder):
        self.run(f"git clone --quiet . {folder}")
        return Workspace(folder)

    def take_code(self):
        """Run from a copy of the package, which the test may edit."""
        for name in ("src", "workflow/rules", "workflow/captions"):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, self / "code" / name, ignore=ignore)
        (self / "code/.gitignore").write_text("!*\n__pycache__\n")

    def use_tiny_yolo(self, weights):
        shutil.copy(weights, self / "tiny.pt")
        with self.params() as params:
            params["detectors"]["yolov3"].update(weights="tiny.pt", size=SIZE)
            params["inference"]["device"] = "cpu"


class Enough(Exception):
    """Ends a run early."""


def _job_name(log):
    return "/".join(log.with_suffix("").parts[2:])


def squares(number):
    """A drawn photo's bytes, and its label: one or two "people", with a tenth flipped."""
    chance = random.Random(number)
    people = chance.choice([0, 0, 1, 2, 3])
    image, _ = draw(["person"] * people + ["dog"] * chance.randint(0, 1), number)
    image = with_a_faint_pattern(image, chance)
    return encoded(image, "PNG"), int((people in (1, 2)) == (chance.random() > 0.1))


def with_a_faint_pattern(image, chance):
    """Without it, pictures with the same layout would be copies of each other."""
    pattern = Image.frombytes("L", (16, 16), chance.randbytes(256)).resize(image.size)
    return ImageChops.add(image, pattern.point(lambda grey: grey // 10).convert("RGB"), offset=-12)


def serve_squares(server, manifest, photos):
    rows = ["id,label,url"]
    for number in range(photos):
        body, label = squares(number)
        server.routes[f"/{number}.png"] = Reply(body=body)
        rows.append(f"{number:03},{label},{server.url}/{number}.png")
    manifest.write_text("\n".join(rows) + "\n")
