"""Real workspaces. `run` and `work` start the real `snakemake`, `dvc` or `git`. `make` and `stale`
ask the receipts and run the same jobs in this process, which spares the start of each."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager
from importlib import invalidate_caches
from pathlib import Path
from unittest.mock import patch

from loopback import Reply, encoded
from PIL import Image, ImageChops
from ruamel.yaml import YAML
from tiny_yolo import SIZE, draw

from privlens.core import fingerprints, plugins
from privlens.pipeline import previous
from privlens.pipeline.freshness import stale_tasks
from privlens.pipeline.run import run_job
from privlens.pipeline.startup import audit
from privlens.pipeline.tasks import RULES, Task, all_tasks
from privlens.pipeline.workspace import create_workspace
from privlens.report import findings
from privlens.report.analysis.comparison import compare
from privlens.report.analysis.overview import analyse
from privlens.settings.loading import load_settings
from privlens.stages.report_inputs import read_results

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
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
            params["datasets"][name] = dataset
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
        """Run it, and name the jobs that ran: each leaves a log."""
        shutil.rmtree(self / "logs", ignore_errors=True)
        self.run(command)
        logs = (path.relative_to(self / "logs") for path in (self / "logs").rglob("*.log"))
        return {"/".join(path.with_suffix("").parts[1:]) for path in logs}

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

    def stale(self, stage="report", dataset=None):
        """The rules whose results do not hold, up to that stage."""
        with self.inside(dataset) as settings:
            return {task.rule for task in _up_to(stage, stale_tasks(all_tasks(settings)))}

    def make(self, stage="explain", dataset=None, force=()):
        """As `work("snakemake <stage>")`."""
        with self.inside(dataset) as settings:
            stale = {task.folder for task in audit(settings)}
            previous.note_forced(force)
            tasks, due = _up_to(stage, all_tasks(settings)), []
            needed = {path for task in tasks if task.folder in stale for path in task.inputs}
            for task in tasks:
                lacks_output = any(not path.exists() for path in needed.intersection(task.outputs))
                follows = any({*other.outputs} & {*task.inputs, *task.borrowed} for other in due)
                if task.folder in stale or task.rule in force or lacks_output or follows:
                    due.append(task)
            try:
                for task in due:
                    for path in task.outputs:
                        path.unlink(missing_ok=True)
                    run_job(task, threads=2)
            finally:
                previous.put_all_back()
        return {task.stage.LOG.format(model=task.model, run=task.run) for task in due}

    def analysed(self, dataset=None):
        """The report's results, numbers and sentences, without the time that drawing takes."""
        self.make("explain", dataset)
        with self.inside(dataset) as settings:
            results = read_results(Task(settings, "write_report").reads)
            analysis = analyse(results)
            words = [*findings.findings(results, analysis), *findings.cautions(results, analysis)]
        return results, analysis, " ".join(words)

    def compared(self):
        """The selected comparison's numbers, likewise."""
        self.make("explain")
        with self.inside() as settings:
            given = Task(settings, "write_comparison").reads
            results = {name: read_results(own) for name, own in given.datasets.items()}
            return compare(given.name, results, given.origins)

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
        for name in ("src", "workflow/rules"):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, self / "code" / name, ignore=ignore)
        (self / "code/.gitignore").write_text("!*\n__pycache__\n")

    def use_tiny_yolo(self, weights):
        shutil.copy(weights, self / "tiny.pt")
        with self.params() as params:
            params["detectors"]["yolov3"].update(weights="tiny.pt", size=SIZE)
            params["inference"]["device"] = "cpu"


def _up_to(stage, tasks):
    stages = list(dict.fromkeys(RULES.values()))
    return [task for task in tasks if stages.index(RULES[task.rule]) <= stages.index(stage)]


def squares(number):
    """A drawn photo's bytes, and its label: one or two "people", with a tenth flipped."""
    chance = random.Random(number)
    people = chance.choice([0, 0, 1, 2, 3])
    image, _ = draw(["person"] * people + ["dog"] * chance.randint(0, 1), number)
    # A faint pattern of its own, or pictures with the same layout would be copies of each other.
    pattern = Image.frombytes("L", (16, 16), chance.randbytes(256)).resize(image.size)
    image = ImageChops.add(image, pattern.point(lambda grey: grey // 10).convert("RGB"), offset=-12)
    return encoded(image, "PNG"), int((people in (1, 2)) == (chance.random() > 0.1))


def serve_squares(server, manifest, photos):
    rows = ["id,label,url"]
    for number in range(photos):
        body, label = squares(number)
        server.routes[f"/{number}.png"] = Reply(body=body)
        rows.append(f"{number:03},{label},{server.url}/{number}.png")
    manifest.write_text("\n".join(rows) + "\n")
