"""Snakemake and DVC together, on photos from a loopback server and a real, tiny detector."""

import json
import os
import re
import shutil
import signal
import time

import boto3
import pytest
from moto.server import ThreadedMotoServer
from workspace import Workspace, serve_squares

from privlens.core.storage import read_table

PHOTOS = 70
SNAKEMAKE, DVC = "snakemake --cores 2", "dvc repro"
MLP = {"train/mlp.seed-1", "explain/mlp.seed-1", "report"}
FROM_FEATURES = MLP | {"features", "train/strategy_2.fixed", "explain/strategy_2.fixed"}
pytestmark = pytest.mark.xdist_group("workflow")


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
    assert clone.stale() == set()

    with clone.params() as params:
        params["models"]["mlp"]["learning_rate"] = 0.00002
    assert clone.work(DVC) == MLP
    assert clone.stale() == set(), "Snakemake after DVC"
    (changes,) = json.loads(clone.run("dvc metrics diff --json")).values()
    assert {name.partition(".")[0] for name in changes} == {"mlp"}
    clone.run("dvc plots diff --out plots")
    assert "balanced_accuracy" in (clone / "plots/index.html").read_text()

    with clone.params() as params:
        params["seeds"].append(2)
    assert clone.make() == {"train/mlp.seed-2", "explain/mlp.seed-2"}

    with clone.params() as params:
        params["detectors"]["yolov3"]["confidence"] = 0.9
    assert clone.make("features") == {"features"}
    assert not photo_server.requests
    assert not (clone / "data/photos").exists()

    with clone.params() as params:  # a new detector needs the photos
        params["detectors"]["yolov3"]["iou"] = 0.5
    assert clone.work("snakemake detect") == {"download", "detect"}
    assert len(photo_server.requests) == PHOTOS


def test_features_can_be_pulled_alone_and_still_go_stale(clone, photo_server):
    clone.run("dvc pull features@mine")
    assert clone.work("snakemake train") == {"train/mlp.seed-1", "train/strategy_2.fixed"}
    assert not photo_server.requests
    with clone.params() as params:
        params["detectors"]["yolov3"]["iou"] = 0.5
    assert clone.make("features") == {"dataset", "download", "detect", "features"}


def test_dates_comments_and_docstrings_make_nothing_stale(workspace):
    for name in ("params.yaml", "manifest.csv", "data/features/mine/features.parquet"):
        (workspace / name).touch()
    for path in (workspace / "code/src").rglob("*.py"):
        text = f"# A comment.\n{path.read_text()}\n'A docstring.'\n"
        path.write_text(text.replace('."""', '!"""'))
    append(workspace / "code/src/privlens/report/page/page.css", "/* A comment. */\n")
    assert workspace.stale() == set()


def test_an_older_commit_gets_its_results_back(workspace):
    weights = workspace / "data/train/mine/mlp/seed-1/weights.safetensors"
    before = weights.read_bytes()
    path = workspace / "code/src/privlens/models/mlp.py"
    path.write_text(path.read_text().replace("return self.layers(", "return 0 * self.layers("))
    assert workspace.work("dvc repro train@mine") == {"train/mlp.seed-1"}
    # The edited network has run as it is written, and not its tuned equal.
    assert set(read_table(weights.with_name("predictions.parquet")).probability) == {0.5}
    workspace.commit()
    workspace.run("git checkout --quiet HEAD~")
    workspace.run("dvc checkout")
    assert workspace.make("report") == set() and weights.read_bytes() == before


ORDER = ["list_photos", "download", "detect_objects", "build_features"]
ORDER += ["train_model", "explain_model", "write_report"]


@pytest.mark.parametrize(
    ("file", "old", "new", "first"),
    [
        ("report/page/page.css", "", "p { margin: 0; }", "write_report"),
        ("report/figures/figure3.py", "", "EDITED = True", "write_report"),
        ("explain/shapley.py", "", "EDITED = True", "explain_model"),
        ("models/mlp.py", "", "EDITED = True", "train_model"),
        ("features/building.py", "", "EDITED = True", "build_features"),
        ("download/fetch.py", "", "EDITED = True", "list_photos"),
        ("settings/models.py", "| variant |", "| {} |", "list_photos"),
        ("vision/detectors/yolo.py", 'RESULTS = "', 'RESULTS = "new ', "detect_objects"),
        ("vision/detectors/yolo.py", "", "EDITED = True", None),
        ("settings/vision.py", "    iou: Share", "    new: int = 1\n    iou: Share", None),
    ],
)
def test_an_edit_makes_its_stage_stale_and_what_follows(workspace, file, old, new, first):
    path = workspace / "code/src/privlens" / file
    text = path.read_text()
    path.write_text(text.replace(old, new) if old else f"{text}{new}\n")
    assert workspace.stale() == set(ORDER[ORDER.index(first) :] if first else ())


def test_an_edit_in_core_costs_no_photo_and_no_detection(clone, photo_server, caplog):
    clone.run("dvc pull")
    append(clone / "code/src/privlens/core/files.py", "EDITED = True\n")
    (clone / "tiny.pt").unlink()
    caplog.set_level("INFO")
    assert {"download", "features"} <= clone.make("features")
    assert not photo_server.requests and "detecting" not in caplog.text


def test_a_photo_that_has_vanished_keeps_its_results(workspace, photo_server, monkeypatch):
    shutil.rmtree(workspace / "data/photos")
    monkeypatch.delitem(photo_server.routes, "/7.png")
    before = read_table(workspace / "data/features/mine/features.parquet")
    path = workspace / "code/src/privlens/vision/detectors/yolo.py"
    path.write_text(path.read_text().replace('RESULTS = "', 'RESULTS = "new '))
    workspace.make("features")
    assert len(photo_server.requests) == PHOTOS and "007" in set(before.id)
    assert read_table(workspace / "data/features/mine/features.parquet").equals(before)


def test_snakemakes_forcerun_asks_again_for_a_photo_that_was_gone(
    workspace, photo_server, monkeypatch
):
    with monkeypatch.context() as patch:
        serve_squares(photo_server, workspace / "manifest.csv", PHOTOS + 1)
        patch.delitem(photo_server.routes, f"/{PHOTOS}.png")
        workspace.make("detect")
    workspace.run("snakemake data/download/mine/on_disk --forcerun download")
    assert set(read_table(workspace / "data/download/mine/located.parquet").lost) == {""}
    assert photo_server.paths == [f"/{PHOTOS}.png"] * 2


def test_an_experiment_deletes_no_finished_result(workspace, photo_server):
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS + 5)
    with workspace.params() as params:
        params["models"]["logistic"] = {}
    assert {"detect", "train/logistic.fixed"} <= workspace.make("train")
    shutil.rmtree(workspace / "data/photos")
    workspace.run("dvc exp run --set-param report.gallery_photos=0", fails=True)
    workspace.run("git checkout params.yaml")
    with workspace.params() as params:
        params["models"]["logistic"] = {}
    assert workspace.make("train") == set()


def test_an_experiment_in_a_copy_refuses_an_edited_file_that_git_does_not_hold(workspace):
    workspace.run("git rm --cached --quiet manifest.csv")
    append(workspace / ".gitignore", "/manifest.csv\n")
    workspace.commit()
    manifest = workspace / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("\n007,", "\nrenamed,"))
    assert "manifest.csv has changed, but git" in workspace.run("dvc exp run --temp", fails=True)


def test_a_failed_or_interrupted_report_leaves_the_last_one(workspace):
    report = workspace / "reports/mine"
    before = {path: path.read_bytes() for path in report.rglob("*.*") if path.is_file()}
    path = workspace / "code/src/privlens/report/writing.py"
    code, rendering = path.read_text(), "    files = sorted("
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
    assert "Nothing to be done" in workspace.run("snakemake --dry-run")
    assert "localrule best_row:" in workspace.run("snakemake best_row --verbose")
    best = max(workspace.metrics().values(), key=lambda row: row["balanced_accuracy"])
    assert f"{best['balanced_accuracy']}" in (workspace / "best.csv").read_text()


def test_costly_work_is_kept_per_photo(workspace, photo_server, caplog):
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS + 10)
    caplog.set_level("INFO")
    workspace.make("detect")
    assert f"detecting 10 of {PHOTOS + 10}" in caplog.text
    assert len(photo_server.requests) == 10

    append(workspace / "code/src/privlens/download/fetch.py", "EDITED = True\n")
    manifest = workspace / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("\n007,", "\nrenamed,"))
    workspace.make("detect")
    assert f"detecting 0 of {PHOTOS + 10}" in caplog.text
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

    assert MLP - {"report"} <= clone.make() <= FROM_FEATURES - {"features"}
    predictions = "data/train/mine/mlp/seed-1/predictions.parquet"
    assert read_table(clone / predictions).equals(read_table(finished / predictions))


def test_altered_artefacts_are_rebuilt(workspace, finished, photo_server, caplog):
    caplog.set_level("INFO")
    weights = "data/train/mine/mlp/seed-1/weights.safetensors"
    data = (workspace / weights).read_bytes()
    (workspace / weights).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert workspace.make("train") == {"train/mlp.seed-1"}
    assert (workspace / weights).read_bytes() == data

    shard = max(
        workspace.folder.glob("data/detect/mine/objects/shards/*"), key=lambda p: p.stat().st_size
    )
    photo = next(workspace.folder.glob("data/photos/by.url/????????????????????????????????"))
    for path in (shard, photo, workspace / "data/features/mine/receipt.json"):
        path.write_bytes(path.read_bytes()[:100])
    workspace.make("features")
    assert len(photo_server.requests) == 1 and "detecting 32 of" in caplog.text
    features = "data/features/mine/features.parquet"
    assert read_table(workspace / features).equals(read_table(finished / features))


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
    assert clone.stale() == set()
