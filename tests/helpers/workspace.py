"""Real workspaces, driven through the real `snakemake`, `dvc` and `git`."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from loopback import Reply, encoded
from ruamel.yaml import YAML
from tiny_yolo import SIZE, draw

from privlens.pipeline.workspace import create_workspace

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

    def planned(self, command="snakemake"):
        """The rules that a dry run would start."""
        output = self.run(f"{command} --dry-run")
        return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)) - {"all"}

    def use_tiny_yolo(self, weights):
        shutil.copy(weights, self / "tiny.pt")
        with self.params() as params:
            params["detectors"]["yolov3"].update(weights="tiny.pt", size=SIZE)
            params["inference"]["device"] = "cpu"


def squares(number):
    """A drawn photo's bytes, and its label: one or two "people", with a tenth flipped."""
    chance = random.Random(number)
    people = chance.choice([0, 0, 1, 2, 3])
    image, _ = draw(["person"] * people + ["dog"] * chance.randint(0, 1), number)
    image.putpixel((0, 0), (number % 256, number // 256, 0))
    return encoded(image, "PNG"), int((people in (1, 2)) == (chance.random() > 0.1))


def serve_squares(server, manifest, photos):
    rows = ["id,label,url"]
    for number in range(photos):
        body, label = squares(number)
        server.routes[f"/{number}.png"] = Reply(body=body)
        rows.append(f"{number:03},{label},{server.url}/{number}.png")
    manifest.write_text("\n".join(rows) + "\n")
