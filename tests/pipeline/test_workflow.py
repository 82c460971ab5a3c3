"""Snakemake and DVC together, on photos from a loopback server and a real, tiny detector."""

import json
import os
import random
import re
import shutil
import signal
import time

import boto3
import pytest
from moto.server import ThreadedMotoServer
from workspace import ROOT, Workspace, serve_squares

from privlens.core.storage import read_table

PHOTOS = 70
SNAKEMAKE, DVC = "snakemake --cores 2", "dvc repro"
MLP = {"train/mlp.seed-1", "explain/mlp.seed-1", "report"}
FROM_FEATURES = MLP | {"features", "train/strategy_2.fixed", "explain/strategy_2.fixed"}
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workflow")]


def add_the_manuals_rule(workspace):
    page = (ROOT / "docs/workflow.md").read_text().partition("## Your own rule")[2]
    rule, stage = re.findall(r"(?s)```\w+\n(.*?)```", page.replace("demo", "mine"))[:2]
    snakefile = workspace / "workflow/Snakefile"
    text = snakefile.read_text().replace("RESULTS,\n", 'RESULTS,\n        "best.csv",\n')
    snakefile.write_text(f"{text}\n\n{rule}")
    append(workspace / "dvc.yaml", stage)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, photo_server, yolo_weights):
    """Run by Snakemake, recorded by DVC, committed and pushed."""
    folder = tmp_path_factory.mktemp("finished")
    workspace = Workspace.create(folder / "work", {"manifest": "manifest.csv", "concepts": False})
    workspace.take_code()
    workspace.use_tiny_yolo(yolo_weights)
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS)
    add_the_manuals_rule(workspace)
    assert workspace.work(SNAKEMAKE) == FROM_FEATURES | {"dataset", "download", "detect"}
    made = (workspace / "best.csv").stat().st_ctime_ns
    assert "Nothing to be done" in workspace.run(SNAKEMAKE)
    assert (workspace / "best.csv").stat().st_ctime_ns == made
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


def outside_snakemakes_folder(workspace):
    paths = (p for p in workspace.folder.rglob("*") if p.is_file())
    others = {".snakemake", ".git", ".dvc", "__pycache__"}
    return {p: p.stat().st_ctime_ns for p in paths if others.isdisjoint(p.parts)}


def test_looking_changes_nothing_and_shows_the_edit_and_its_work(workspace):
    with workspace.params() as params:
        params["models"]["mlp"]["width"] = 8
    before = outside_snakemakes_folder(workspace)
    listed = re.findall(r"(?m)^(?:local)?rule (\w+):", workspace.run("snakemake --dry-run"))
    assert listed == ["train_model", "explain_model", "write_report", "best_row", "all"]
    assert "reports/mine/table1.csv" in workspace.run("snakemake --summary")
    assert re.search(r"train_model \(Trains one row", workspace.run("snakemake --list-rules"))
    assert outside_snakemakes_folder(workspace) == before
    assert re.search(r"train@mine:[^@]*modified: +models", workspace.run("dvc status"))
    assert workspace.work(SNAKEMAKE) == MLP
    assert (workspace / "best.csv").stat().st_ctime_ns > before[workspace / "best.csv"]


def test_a_users_rule_runs_again_when_its_command_changes(workspace):
    snakefile = workspace / "workflow/Snakefile"
    snakefile.write_text(snakefile.read_text().replace("-n 1p", "-n 1,2p"))
    printed = workspace.run(f"snakemake --directory {workspace.folder} --cores 2")
    assert len((workspace / "best.csv").read_text().splitlines()) == 2
    assert printed.splitlines()[1:] == ["  0:00  Running best_row"]


def test_a_run_from_another_folder_ends_in_the_summary(workspace):
    options = "--snakefile work/workflow/Snakefile --directory work --forcerun write_report"
    printed = Workspace(workspace.folder.parent).run(f"snakemake {options}")
    assert printed.splitlines()[-1] == "Open work/reports/mine/with-photos/index.html"


def test_forcerun_of_training_runs_it_and_all_that_follows(workspace):
    assert workspace.make("report", force=["train_model"]) == FROM_FEATURES - {"features"}
    assert workspace.stale() == set()


def test_snakemakes_report_holds_the_tables_and_figures_but_no_photo(finished, tmp_path):
    printed = finished.run(f"snakemake --report {tmp_path / 'report.zip'}")
    assert "Missing metadata" not in printed
    shutil.unpack_archive(tmp_path / "report.zip", tmp_path / "report")
    held = {path.name: path.read_bytes() for path in tmp_path.glob("report/**/*.*")}
    for name in ("table1.csv", "figure2.png", "figure3.png", "index.html"):
        assert held[name] == (finished / "reports/mine" / name).read_bytes()
    assert b"Table 1" in held["report.html"]


def test_dvc_names_the_entry_that_a_dataset_lacks(workspace):
    with workspace.params() as params:
        params["dataset"] = "privacyalert"
    assert "download" in workspace.stale()
    assert "Add `privacyalert: {}` there" in workspace.run(DVC, fails=True)


def test_a_new_kind_of_finding_leaves_the_features_alone(workspace):
    append(workspace / "code/src/privlens/scanning/kinds.py", "EDITED = True\n")
    assert workspace.stale("explain") == set()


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
    printed = finished.run("snakemake --lint", fails=True)
    assert re.findall(r"Lints for \w+ (\S+)", printed) == ["best_row"]  # the user's own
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
    best = max(clone.metrics().values(), key=lambda row: row["balanced_accuracy"])
    assert f"{best['balanced_accuracy']}" in (clone / "best.csv").read_text()
    chance = random.Random(0)
    for path in sorted(outside_snakemakes_folder(clone)):
        os.utime(path, (moment := chance.uniform(1e8, 1.7e9), moment))
    assert clone.stale() == clone.work("dvc repro report@mine") == set()
    assert not clone.run("git status --porcelain")

    with clone.params() as params:
        params["models"]["mlp"]["learning_rate"] = 0.00002
    assert clone.work(DVC) == MLP
    assert clone.stale() == set(), "Snakemake after DVC"
    (changes,) = json.loads(clone.run("dvc metrics diff --json")).values()
    assert {name.partition(".")[0] for name in changes} == {"mlp"}
    clone.run("dvc plots diff --out plots")
    assert '"field": "val_balanced_accuracy"' in (clone / "plots/index.html").read_text()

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
    assert workspace.work(DVC) == set() and weights.read_bytes() == before
    workspace.run("git checkout --quiet - ")
    workspace.run("dvc checkout")
    workspace.run("git checkout --quiet HEAD~ -- code")  # the older code, with the newer results
    assert workspace.make("train") == {"train/mlp.seed-1"} and weights.read_bytes() == before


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


@pytest.mark.parametrize("has_a_record", [True, False])
def test_an_experiment_loses_no_detection(workspace, photo_server, has_a_record):
    serve_squares(photo_server, workspace / "manifest.csv", PHOTOS + 5)
    assert "detect" in workspace.make("detect")
    if not has_a_record:
        workspace.run("git rm --quiet dvc.lock")
        workspace.run("git commit --quiet --message unrecorded")
    shutil.rmtree(workspace / "data/photos")
    photo_server.requests.clear()
    workspace.run("dvc exp run features@mine --set-param report.gallery_photos=5")
    assert not photo_server.requests and not re.search("detecting [1-9]", workspace.log("detect"))
    photos = read_table(workspace / "data/features/mine/photos.parquet")
    assert list(photos.lost) == [""] * (PHOTOS + 5)


def test_an_experiment_in_a_copy_refuses_an_edited_file_that_git_does_not_hold(workspace):
    workspace.run("git rm --cached --quiet manifest.csv")
    append(workspace / ".gitignore", "/manifest.csv\n")
    workspace.commit()
    manifest = workspace / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("\n007,", "\nrenamed,"))
    assert "manifest.csv has changed, but git" in workspace.run("dvc exp run --temp", fails=True)


def test_a_failed_or_interrupted_report_leaves_the_last_one(workspace):
    report = workspace / "reports/mine"

    def files():
        return {
            p: p.read_bytes() for p in report.rglob("*.*") if p.is_file() and p.stem != "receipt"
        }

    before = files()
    path = workspace / "code/src/privlens/report/writing.py"
    code, rendering = path.read_text(), "    files = sorted("
    assert rendering in code

    def rendering_after(line):
        path.write_text(code.replace(rendering, f"    {line}\n{rendering}"))

    def assert_kept(output):
        assert "Traceback" not in output
        assert files() == before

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
    assert workspace.work(SNAKEMAKE) == {"train/mlp.seed-1"}
    assert (workspace / weights).read_bytes() == data

    shard = max(
        workspace.folder.glob("data/detect/mine/objects/shards/*"), key=lambda p: p.stat().st_size
    )
    photo = next(workspace.folder.glob("data/photos/by.url/????????????????????????????????"))
    for path in (shard, photo, workspace / "data/features/mine/receipt.json"):
        path.write_bytes(path.read_bytes()[:100])
    workspace.make("features")
    assert len(photo_server.requests) == 1
    assert re.findall(r"detecting (\d+) of", caplog.text) == ["0"]  # data/kept/ has the boxes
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
