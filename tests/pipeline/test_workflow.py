"""Snakemake and DVC together, on photos from a loopback server and a real, tiny detector."""

import json
import os
import re
import shutil
import signal
import time

import boto3
import pytest
from loopback import Server
from moto.server import ThreadedMotoServer
from workspace import Workspace, serve_squares

PHOTOS = 100
SNAKEMAKE, DVC = "snakemake --cores 2", "dvc repro"
MLP = {"train/mlp.seed-1", "explain/mlp.seed-1", "report"}
FROM_FEATURES = MLP | {"features", "train/strategy_2.fixed", "explain/strategy_2.fixed"}
pytestmark = pytest.mark.xdist_group("workflow")


@pytest.fixture(scope="module")
def photo_server():
    with Server() as server:
        yield server


@pytest.fixture(scope="module")
def finished(tmp_path_factory, photo_server, yolo_weights):
    """Run by Snakemake, recorded by DVC, committed and pushed."""
    folder = tmp_path_factory.mktemp("finished")
    workspace = Workspace.create(folder / "work", {"manifest": "manifest.csv", "concepts": False})
    workspace.take_code()
    workspace.use_tiny_yolo(yolo_weights)
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS)
    assert workspace.work(SNAKEMAKE) == FROM_FEATURES | {"dataset", "download", "detect"}
    assert workspace.work(DVC) == set(), "DVC after Snakemake"
    workspace.run(f"dvc remote add --default store {folder / 'store'}")
    workspace.commit()
    workspace.run("dvc push")
    return workspace


@pytest.fixture
def workspace(finished, tmp_path, photo_server):
    photo_server.requests.clear()
    return finished.copy(tmp_path / "work")


@pytest.fixture
def clone(finished, tmp_path, photo_server):
    photo_server.requests.clear()
    return finished.clone(tmp_path / "clone")


def append(path, text):
    path.write_text(path.read_text() + text)


def test_the_rule_is_learnt_and_no_photo_is_versioned(finished, photo_server):
    assert min(row["balanced_accuracy"] for row in finished.metrics().values()) > 70
    in_git = [finished / name for name in finished.run("git ls-files :!code").split()]
    in_dvc = [path for path in (finished.folder.parent / "store").rglob("*") if path.is_file()]
    stored = {path.read_bytes() for path in in_git + in_dvc}
    assert (finished / "reports/mine/index.html").read_bytes() in stored
    assert not stored & {reply.body for reply in photo_server.routes.values()}
    for name, picture in {"index.html": b'"image":', "figure2.pdf": b"/Subtype /Image"}.items():
        assert picture in (finished / "reports/mine/with-photos" / name).read_bytes()
        assert picture not in (finished / "reports/mine" / name).read_bytes()
    assert not stored & {
        path.read_bytes() for path in (finished / "reports/mine/with-photos").iterdir()
    }
    assert finished.run("git ls-files data").split() == ["data/README.md"]


def test_lint_and_dag(finished):
    # Rules share the one environment that runs Snakemake, so none names its own.
    lints = re.findall(r"\* (.*):", finished.run("snakemake --lint", fails=True))
    assert set(lints) == {"Specify a conda environment or container for each rule."}
    dag = finished.run("dvc dag --dot")
    for before, after in [
        ("detect", "features"),
        ("features", "train"),
        ("train", "explain"),
        ("explain", "report"),
    ]:
        assert f'"{before}@mine" -> "{after}@mine"' in dag


def test_a_clone_pulls_and_then_does_only_what_changed(clone, photo_server):
    clone.run("dvc pull")
    assert "Nothing to be done" in clone.run("snakemake --dry-run")
    assert clone.work(DVC) == set()

    with clone.params() as params:
        params["models"]["mlp"]["learning_rate"] = 0.00002
    assert clone.work(DVC) == MLP
    assert clone.work(SNAKEMAKE) == set(), "Snakemake after DVC"
    (changes,) = json.loads(clone.run("dvc metrics diff --json")).values()
    assert {name.partition(".")[0] for name in changes} == {"mlp"}
    clone.run("dvc plots diff --out plots")
    assert "balanced_accuracy" in (clone / "plots/index.html").read_text()

    with clone.params() as params:
        params["seeds"].append(2)
    assert clone.work(SNAKEMAKE) == {"train/mlp.seed-2", "explain/mlp.seed-2", "report"}

    with clone.params() as params:
        params["detectors"]["yolov3"]["confidence"] = 0.9
    assert clone.work("snakemake features") == {"features"}
    assert not photo_server.requests
    assert not (clone / "data/photos").exists()


def test_features_can_be_pulled_alone_and_still_go_stale(clone, photo_server):
    clone.run("dvc pull features@mine")
    assert clone.work("snakemake train") == {"train/mlp.seed-1", "train/strategy_2.fixed"}
    assert not photo_server.requests
    with clone.params() as params:
        params["detectors"]["yolov3"]["iou"] = 0.5
    assert clone.work("snakemake features") == {"dataset", "download", "detect", "features"}


def test_a_clone_fetches_photos_when_a_new_detector_needs_them(clone, photo_server):
    clone.run("dvc pull")
    with clone.params() as params:
        params["detectors"]["yolov3"]["iou"] = 0.5
    assert clone.work("snakemake detect") == {"download", "detect"}
    assert len(photo_server.requests) == PHOTOS


def test_edits_to_code_and_an_older_commit(workspace):
    before = (workspace / "reports/mine/index.html").read_bytes()
    for path in [
        workspace / "params.yaml",
        workspace / "manifest.csv",
        *(workspace / "code").rglob("*.py"),
    ]:
        path.touch()
    (workspace / "data/features/mine/features.parquet").touch()
    for path in (workspace / "code/src").rglob("*.py"):
        path.write_text(
            f"# A comment.\n{path.read_text()}\n'A docstring.'\n".replace('."""', '!"""')
        )
    append(workspace / "code/src/privlens/report/page.css", "/* A comment. */\n")
    append(workspace / "code/src/privlens/vision/concepts/concepts.yaml", "# A comment.\n")
    assert workspace.work(SNAKEMAKE) == set()

    append(workspace / "code/src/privlens/report/page.css", "p { margin: 0; }\n")
    assert workspace.work(DVC) == {"report"}
    append(workspace / "code/src/privlens/models/mlp.py", "EDITED = True\n")
    assert workspace.work(DVC) == MLP
    workspace.commit()
    assert (workspace / "reports/mine/index.html").read_bytes() != before

    workspace.run("git checkout --quiet HEAD~")
    workspace.run("dvc checkout")
    assert (workspace / "reports/mine/index.html").read_bytes() == before
    assert workspace.work(SNAKEMAKE) == workspace.work(DVC) == set()


@pytest.mark.parametrize(
    ("file", "first"),
    [
        ("report/figure3.py", "write_report"),
        ("explain/shapley.py", "explain_model"),
        ("features/building.py", "build_features"),
        ("vision/yolo_detector.py", "detect_objects"),
        ("download/fetch.py", "download"),
    ],
)
def test_complaint_21_an_edit_reruns_its_stage_and_what_follows(workspace, file, first):
    order = [
        "download",
        "detect_objects",
        "build_features",
        "train_model",
        "explain_model",
        "write_report",
    ]
    append(workspace / "code/src/privlens" / file, "EDITED = True\n")
    assert workspace.planned() == set(order[order.index(first) :])


@pytest.mark.parametrize(
    ("file", "old", "new", "first"),
    [
        ("settings/kinds.py", "rules:OneOrTwoPeople", "rules:AnyPerson", "train_model"),
        ("core/boxes.py", "STORED_CONFIDENCE = 0.05", "STORED_CONFIDENCE = 0.1", "detect_objects"),
    ],
)
def test_a_changed_table_or_constant_reruns_its_stage(workspace, file, old, new, first):
    path = workspace / "code/src/privlens" / file
    path.write_text(path.read_text().replace(old, new))
    assert first in workspace.planned()


def test_an_edited_plain_model_runs_as_it_is_written(workspace):
    path = workspace / "code/src/privlens/models/mlp.py"
    path.write_text(path.read_text().replace("return self.layers(", "return 0 * self.layers("))
    assert workspace.work(SNAKEMAKE) == MLP
    assert workspace.metrics()["mlp"]["balanced_accuracy"] == 50


def test_a_failed_or_interrupted_report_leaves_the_last_one(workspace):
    report = workspace / "reports/mine"
    before = {path: path.read_bytes() for path in report.rglob("*.*") if path.is_file()}
    path = workspace / "code/src/privlens/report/page.py"
    code, rendering = path.read_text(), "    low = 10 * "
    assert rendering in code

    def rendering_after(line):
        path.write_text(code.replace(rendering, f"    {line}\n{rendering}"))

    def assert_kept(output):
        assert "Traceback" not in output
        assert {p: p.read_bytes() for p in report.rglob("*.*") if p.is_file()} == before

    rendering_after("Path('/dev/full').write_text('more')")
    assert_kept(output := workspace.run(SNAKEMAKE, fails=True))
    assert output.splitlines()[-2:] == [
        "Error: a file could not be written: No space left on device",
        "Log: logs/mine/report.log",
    ]
    rendering_after("Path('reached').touch(); __import__('time').sleep(60)")
    output = kill_when(workspace, SNAKEMAKE, (workspace / "reached").exists, signal.SIGINT)
    assert_kept(output)
    assert output.splitlines()[-1].startswith("Stopped.") and len(output.splitlines()) < 5


def test_a_users_rule_beside_the_packages(workspace):
    snakefile = workspace / "workflow/Snakefile"
    example = snakefile.read_text().partition("#\n# rule")[2]
    append(snakefile, "rule" + example.replace("\n# ", "\n"))
    assert workspace.planned() == set()
    assert "localrule best_row:" in workspace.run("snakemake best_row --verbose")
    best = max(workspace.metrics().values(), key=lambda row: row["balanced_accuracy"])
    assert f"{best['balanced_accuracy']}" in (workspace / "best.csv").read_text()


def test_complaint_22_costly_work_is_kept_per_photo(workspace, photo_server):
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS + 10)
    workspace.run("dvc repro detect@mine")
    assert "detecting 10 of 110" in workspace.log("detect")
    assert len(photo_server.requests) == 10

    append(workspace / "code/src/privlens/download/fetch.py", "EDITED = True\n")
    manifest = workspace / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("\n007,", "\nrenamed,"))
    workspace.run("snakemake detect")
    assert "detecting 0 of 110" in workspace.log("detect")
    assert len(photo_server.requests) == 10


def kill_when(workspace, command, ready, how=signal.SIGKILL):
    process = workspace.start(command)
    deadline = time.monotonic() + 200
    while not ready():
        assert process.poll() is None and time.monotonic() < deadline, process.stdout.read()
        time.sleep(0.002)
    os.killpg(process.pid, how)
    return process.communicate()[0]


def test_kill_9_in_three_stages_loses_no_finished_work(clone, finished, photo_server, monkeypatch):
    # Hold each stage at a known point, so that the kill never comes too late.
    def answer(path):
        if len(photo_server.requests) > 50:
            time.sleep(3)
        return photo_server.routes[path]

    with monkeypatch.context() as patch:
        patch.setattr(photo_server, "answer", answer)
        kill_when(
            clone,
            DVC,
            lambda: (
                len(list(clone.folder.glob("data/photos/by.url/????????????????????????????????")))
                >= 50
            ),
        )
    photo_server.requests.clear()

    shards = "data/detect/mine/objects/shards/boxes.*.????????????????.parquet"
    kill_when(clone, SNAKEMAKE, lambda: any(clone.folder.glob(shards)))
    assert len(photo_server.requests) == PHOTOS - 50
    kept = 32 * len(list(clone.folder.glob(shards)))

    kill_when(clone, SNAKEMAKE, (clone / "logs/mine/train/mlp.seed-1.log").exists)
    assert f"detecting {max(0, PHOTOS - kept)} of {PHOTOS}" in clone.log("detect")

    assert MLP <= clone.work(DVC) <= FROM_FEATURES - {"features"}
    assert clone.metrics() == finished.metrics()


def test_altered_artefacts_are_rebuilt(workspace, finished, photo_server):
    weights = "data/train/mine/mlp/seed-1/weights.safetensors"
    data = (workspace / weights).read_bytes()
    (workspace / weights).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert workspace.work("dvc repro train@mine") == {"train/mlp.seed-1"}
    assert (workspace / weights).read_bytes() == data

    shard = max(
        workspace.folder.glob("data/detect/mine/objects/shards/*"), key=lambda p: p.stat().st_size
    )
    photo = next(workspace.folder.glob("data/photos/by.url/????????????????????????????????"))
    for path in (shard, photo, workspace / "data/features/mine/receipt.json"):
        path.write_bytes(path.read_bytes()[:100])
    workspace.run("snakemake features")
    assert len(photo_server.requests) == 1
    assert "detecting 32 of" in workspace.log("detect")
    features = "data/features/mine/features.parquet"
    assert (workspace / features).read_bytes() == (finished / features).read_bytes()


def test_a_second_run_is_refused(workspace):
    with workspace.params() as params:
        params["models"]["mlp"].update(max_epochs=10**6, patience=10**6)
    shutil.rmtree(workspace / "logs", ignore_errors=True)
    said = []

    def second_run_has_ended():
        if (workspace / "logs/mine/train/mlp.seed-1.log").exists():
            said.append(workspace.run(SNAKEMAKE, fails=True))
        return said

    kill_when(workspace, SNAKEMAKE, second_run_has_ended)
    assert "another run is already working in this folder" in said[0]


def test_two_datasets_side_by_side(workspace, photo_server):
    with workspace.params() as params:
        params["datasets"]["other"] = {"manifest": "manifest.csv", "concepts": False, "folds": 3}
    workspace.run(f"{SNAKEMAKE} --config dataset=other")
    assert not photo_server.requests
    assert workspace.work(DVC) == set()
    with workspace.params() as params:
        params["dataset"] = "other"
    assert workspace.work(DVC) == set()
    workspace.commit()
    workspace.run("dvc checkout")
    assert (
        workspace.work(f"{SNAKEMAKE} --config dataset=mine") == workspace.work(SNAKEMAKE) == set()
    )
    assert {"train@mine", "train@other"} <= set(
        re.findall(r"\w+@\w+", (workspace / "dvc.lock").read_text())
    )


def test_push_and_pull_through_s3(workspace, tmp_path):
    s3 = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    s3.start()
    try:
        endpoint = f"http://127.0.0.1:{s3.get_host_and_port()[1]}"
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(
            Bucket="results"
        )
        workspace.run("dvc remote add --default s3 s3://results/privlens")
        workspace.run(f"dvc remote modify s3 endpointurl {endpoint}")
        workspace.commit()
        clone = workspace.clone(tmp_path / "clone")
        for place in (workspace, clone):
            place.environment |= {name.upper(): value for name, value in keys.items()}
            place.environment |= {
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_DEFAULT_REGION": "us-east-1",
            }
        workspace.run("dvc push")
        clone.run("dvc pull")
    finally:
        s3.stop()
    assert clone.work(SNAKEMAKE) == set()
