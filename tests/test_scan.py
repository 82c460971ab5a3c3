"""`privlens scan` with its real default models, and with a model that the pipeline trained."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pillow_heif
import pytest
from browser import opened
from everyday import everyday_photos
from PIL import ExifTags, Image
from typer.testing import CliRunner
from workspace import BIN, Workspace, squares

import privlens
from privlens.cli import app

HOSTILE = "=1+1<script>alert(1)\x1b[31m.jpg"
pytestmark = pytest.mark.xdist_group("networks")
# Ultralytics' analytics are off under pytest anyway, so this runs as a user's process does.
WATCHED = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("connection attempted:", event, arguments, file=sys.stderr, flush=True)
        os._exit(99)
sys.addaudithook(refuse)
from privlens.cli import main
main()
"""


def offline_scan(folder, *arguments):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "YOLO"))
    }
    command = [sys.executable, "-c", WATCHED, "scan", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder, photos = tmp_path_factory.mktemp("album"), everyday_photos()
    (folder / "copies").mkdir()
    for name, image in photos.items():
        image.save(folder / name, quality=92)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    photos["portrait.jpg"].transpose(Image.Transpose.ROTATE_90).save(
        folder / "copies/portrait.JPG", exif=exif
    )
    pillow_heif.from_pillow(photos["form.jpg"]).save(folder / "copies/form.heic")
    (folder / HOSTILE).write_bytes((folder / "cat.jpg").read_bytes()[:4000])
    return folder


@pytest.fixture(scope="module")
def alone(album):
    """The three lines of the manual. It also makes the models' first download."""
    return list(privlens.scan(album / "portrait.jpg"))


@pytest.fixture(scope="module")
def scanned(album, alone, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    before = {path: path.read_bytes() for path in album.rglob("*.*")}
    done = offline_scan(
        album, ".", "--json", "--csv", out / "s.csv", "--html", out / "s.html", "--fail-on-private"
    )
    assert done.returncode == 1, done.stderr
    assert {path: path.read_bytes() for path in album.rglob("*.*")} == before
    return {line["path"]: line for line in map(json.loads, done.stdout.splitlines())}, out


def test_everyday_photos(scanned):
    results, _ = scanned
    assert results["portrait.jpg"]["reasons"] == ["one person, close up"]
    assert results["form.jpg"]["reasons"] == ["form or document"]
    assert {path: result["verdict"] for path, result in results.items()} == {
        HOSTILE: "unreadable",
        **dict.fromkeys(["cat.jpg", "coffee.jpg", "landscape.jpg"], "public"),
        **dict.fromkeys(
            ["form.jpg", "portrait.jpg", "copies/form.heic", "copies/portrait.JPG"], "private"
        ),
    }


def test_copies_and_company_change_nothing(scanned, alone):
    results, _ = scanned
    assert results["copies/form.heic"]["reasons"] == results["form.jpg"]["reasons"]
    assert results["copies/portrait.JPG"]["reasons"] == results["portrait.jpg"]["reasons"]
    assert [list(box) for box in alone[0].boxes] == results["portrait.jpg"]["boxes"]
    assert [path for path, result in results.items() if result["notes"]] == ["copies/portrait.JPG"]


def test_names_stay_text_in_the_csv_and_the_gallery(scanned):
    results, out = scanned
    with (out / "s.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["path"] == f"'{HOSTILE}"
    with opened(out / "s.html") as page:
        assert page.locator(".id").all_text_contents() == list(results)
        assert page.locator(".box").count() == sum(
            len(result["boxes"]) for result in results.values()
        )
        page.check("#to-check")
        assert page.locator(".card:visible").count() == 5


def test_complaint_8_ultralytics_opens_no_connection_either(album, alone, yolo_weights):
    done = offline_scan(album, "coffee.jpg", HOSTILE, "--detector", yolo_weights)
    assert done.returncode == 0, done.stderr
    assert "coffee.jpg" in done.stdout and "unreadable" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_photo_is_never_an_output(album):
    done = subprocess.run(
        [BIN / "privlens", "scan", "--csv", "cat.jpg", "form.jpg"], cwd=album, capture_output=True
    )
    assert (done.returncode, b"cat.jpg: name a file to write" in done.stderr) == (2, True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, yolo_weights):
    """A folder dataset taken through detection and concepts to four kinds of model."""
    models = {
        "logistic": {},
        "with_concepts": {"kind": "logistic", "inputs": "objects_and_concepts"},
        "strategy_3": {},
        "probe": {},
    }
    workspace = Workspace.create(
        tmp_path_factory.mktemp("trained"), {"folder": "album"}, models=models
    )
    workspace.use_tiny_yolo(yolo_weights)
    for number in range(16):
        body, label = squares(number)
        (folder := workspace / f"album/{('public', 'private')[label]}").mkdir(
            parents=True, exist_ok=True
        )
        (folder / f"{number}.png").write_bytes(body)
    (workspace / "album/public/broken.png").write_text("not a photo")
    (workspace / "concepts.yaml").write_text(
        "concepts: {red square: {role: sensitive, prompts: [a red square]}}\n"
        "background: [plain grey]"
    )
    with workspace.params() as params:
        params["concepts"]["vocabulary"] = "concepts.yaml"
    workspace.run("snakemake --cores 2")
    return workspace


def test_an_unreadable_photo_is_left_out_not_taken_as_empty(trained):
    assert "public/broken.png" not in set(
        pd.read_parquet(trained / "reports/mine/predictions.parquet").id
    )
    assert "| public | unreadable | 1 |" in (trained / "reports/mine/table1.md").read_text()


@pytest.mark.parametrize("row", ["logistic", "with_concepts", "probe"])
def test_a_trained_model_gives_the_pipelines_verdicts_from_any_folder(trained, row):
    table = pd.read_parquet(trained / "reports/mine/predictions.parquet").query("model == @row")
    table = table.groupby("prediction").head(1 if row == "with_concepts" else 3)
    results = list(
        privlens.scan(
            [trained / f"album/{photo}" for photo in table.id],
            model=trained / f"data/train/mine/{row}/fixed",
        )
    )
    assert [result.verdict == "private" for result in results] == (table.prediction == 1).tolist()
    private = next(result for result in results if result.verdict == "private")
    assert ("no readable reasons" if row == "probe" else "towards private") in " ".join(
        private.reasons
    )


def test_the_exit_status_for_a_hook(trained):
    table = pd.read_parquet(trained / "reports/mine/predictions.parquet").query(
        "model == 'logistic' and prediction == 0"
    )
    scan = ["scan", "--fail-on-private", "--model", str(trained / "data/train/mine/logistic/fixed")]
    assert (
        CliRunner().invoke(app, [*scan, str(trained / f"album/{table.id.iloc[0]}")]).exit_code == 0
    )
    assert CliRunner().invoke(app, [*scan, str(trained / "album/public/broken.png")]).exit_code == 1


def test_a_changed_vocabulary_opens_no_photo(trained, tmp_path):
    workspace = trained.copy(tmp_path / "copy")
    shutil.rmtree(workspace / "album")
    vocabulary = workspace / "concepts.yaml"
    vocabulary.write_text(vocabulary.read_text().replace("red square: ", "redness: "))
    assert workspace.work("snakemake features") == {"concepts", "features"}
    features = pd.read_parquet(workspace / "data/features/mine/features.parquet")
    red, people = (set(features.id[features.category == name]) for name in ("redness", "person"))
    assert people and people <= red
