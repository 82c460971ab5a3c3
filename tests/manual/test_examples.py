"""The example that each page opens with. Those of the tutorial, the results and the page on
development are run beside the code that they are about."""

import json
import shlex
from pathlib import Path

import pytest
from drawn import NEAR, scene, showing
from made_up_boxes import by_size_or_at_random, write_dataset
from manual import blocks, opening, section
from ruamel.yaml import YAML
from tiny_yolo import SIZE
from workspace import ROOT, Workspace, squares

import privlens

slow = pytest.mark.slow
pytestmark = pytest.mark.xdist_group("manual")


def follow(workspace, examples):
    """What they print."""
    printed = ""
    for language, code in examples:
        if code.startswith("# params.yaml"):
            (workspace / "params.yaml").write_text(code)
        elif language == "yaml":
            with workspace.params() as params:
                for name, entries in YAML().load(code).items():
                    params.setdefault(name, {}).update(entries)
        else:
            (workspace / "../example").write_text(code)
            printed += workspace.run(f"{'bash -e' if language == 'sh' else 'python'} ../example")
    return printed


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Made-up detections stand in for the demo's."""
    folder = tmp_path_factory.mktemp("manual") / "study"
    folder.mkdir()
    dataset = write_dataset(folder, by_size_or_at_random, 200)
    workspace = Workspace.create(folder, dataset, "demo", {"mlp": {"max_epochs": 5}})
    with workspace.params() as params:
        params["seeds"] = [789]
    workspace.make("report")
    return workspace


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")


@slow
@pytest.mark.parametrize(
    ("name", "shown"), [("python", "person"), ("method", "person confidence"), ("formats", "mlp")]
)
def test_python_on_the_demos_results(study, name, shown):
    assert shown in follow(study, opening(name))


@slow
def test_the_rows_of_a_study(study):
    follow(study, opening("studies"))
    assert list(study.metrics("demo")) == ["mlp", "tuned", "no_person", "fair", "cautious"]


@slow
def test_recording_a_study(study):
    follow(study, opening("workflow"))
    assert "dvc.lock" in study.run("git ls-files") and not study.run("git status --porcelain")


@slow
def test_a_whole_file_of_settings(study):
    with study.params() as params:
        dataset = params["datasets"]["demo"]
    for key, name in (("manifest", "labels.csv"), ("detections", "boxes.csv")):
        (study / dataset[key]).rename(study / name)
    follow(study, opening("settings"))
    assert list(study.analysed()[1].table.index) == ["strategy_2", "mlp"]


@slow
def test_a_manifest_of_ones_own(study, yolo_weights):
    (_, table), *examples = opening("own-data")
    rows = [f"{n},{squares(n)[1]},photos/{n}.png" for n in range(10, 50)]
    (study / "datasets/photos").mkdir(parents=True)
    (study / "datasets/holiday.csv").write_text(table + "\n".join(rows))
    for number, row in enumerate([*table.split()[1:], *rows], start=8):
        (study / "datasets" / row.split(",")[2]).write_bytes(squares(number)[0])
    with study.params() as params:
        tiny = {"kind": "ultralytics", "weights": str(yolo_weights), "size": SIZE}
        params["detectors"]["detr"] = tiny
    follow(study, examples)
    assert list(study.metrics("holiday")) == ["mlp"]
    assert {"007", "008"} < set(privlens.load_features("holiday", workspace=study.folder).index)


@slow
def test_a_benchmark():
    ((_, command),) = opening("performance")
    assert "same bytes" in Workspace(ROOT).run(command)


@pytest.fixture
def on_a_trip(run, monkeypatch):
    """Runs a page's command on a drawn photo of a person."""
    monkeypatch.setenv("HOME", str(Path.cwd()))
    (trip := Path("Pictures/trip")).mkdir(parents=True)
    scene(person=NEAR).save(trip / "a.png")

    def as_a_shell_would(name):
        ((_, command),) = opening(name)
        return run("", *(str(Path(word).expanduser()) for word in shlex.split(command)[1:]))

    return as_a_shell_would


def test_a_scan(on_a_trip):
    assert "1 private" in on_a_trip("scan").output and "a.png" in Path("check.html").read_text()


def test_copies(on_a_trip):
    assert on_a_trip("clean").exit_code == 0 and not showing("shared/a.png")


def test_a_look_at_what_would_be_covered(on_a_trip):
    assert json.loads(on_a_trip("model-card").stdout)["covered"]
    assert not Path("shared").exists()


def test_a_plan_written_by_hand(run):
    ((_, plan),) = blocks(section("formats", "A plan"))
    scene((300, 300), person=(110, 110, 60, 60)).save("a.png")
    Path("plan.json").write_text(plan)
    assert showing("a.png") and run("clean --plan plan.json --out shared").exit_code == 0
    assert not showing("shared/a.png")
