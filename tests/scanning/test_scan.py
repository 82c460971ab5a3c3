"""`privlens scan` with its real default models."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import torch
from browser import opened
from everyday import everyday_photos, specimen_passport, written
from PIL import ExifTags, Image
from tiny_yolo import draw
from witnesses import filled, machine_lines
from workspace import BIN

import privlens
from privlens.scanning.output.terminal import printable

HOSTILE = "=1+1<script>alert(1)\x1b[31m.jpg"
PERSON = draw(["person"], 1)[0]
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("networks")]
CARD = "4111 1111 1111 1111"


def offline(folder, *arguments):
    """As a user's process: under pytest, Ultralytics' analytics are off anyway. strace also sees
    what compiled libraries, such as ONNX Runtime, do."""
    if not shutil.which("strace"):
        pytest.skip("needs strace on the PATH")
    switches = ("PYTEST", "YOLO", "ORT_", "HF_HUB_DISABLE_TELEMETRY")
    environment = {name: v for name, v in os.environ.items() if not name.startswith(switches)}
    with tempfile.NamedTemporaryFile("r") as calls:
        watch = ["strace", "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg,execve"]
        command = [*watch, "-o", calls.name, BIN / "privlens", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        seen = calls.read()
    assert "execve(" in seen and "AF_INET" not in seen, seen[-2000:]
    return done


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
    written(CARD, (400, 200), (30, 80)).save(folder / "note.png")
    (folder / HOSTILE).write_bytes((folder / "cat.jpg").read_bytes()[:4000])
    return folder


@pytest.fixture(scope="module")
def cleaned(album, tmp_path_factory):
    """It also makes the first download of every network, which later commands may not."""
    photos = [album / "portrait.jpg", album / "form.jpg"]
    return privlens.clean(photos, tmp_path_factory.mktemp("cleaned"))


@pytest.fixture(scope="module")
def alone(album, cleaned):
    """The three lines of the manual."""
    return list(privlens.scan(album / "portrait.jpg"))


@pytest.fixture(scope="module")
def scanned(album, alone, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    before = {path: path.read_bytes() for path in album.rglob("*.*")}
    outputs = "--json", "--csv", out / "s.csv", "--html", out / "s.html"
    done = offline(album, "scan", ".", *outputs, "--fail-on-private")
    assert CARD[:9] not in done.stdout + done.stderr + (out / "s.html").read_text()
    assert done.returncode == 1, done.stderr
    assert {path: path.read_bytes() for path in album.rglob("*.*")} == before
    return {line["path"]: line for line in map(json.loads, done.stdout.splitlines())}, out


def test_everyday_photos(scanned):
    results, _ = scanned
    assert results["portrait.jpg"]["reasons"] == ["one person, close up"]
    assert {"form or document", "address"} <= {*results["form.jpg"]["reasons"]}
    assert (results["note.png"]["level"], results["note.png"]["reasons"][0]) == (
        "high",
        "card number",
    )
    assert {path: result["verdict"] for path, result in results.items()} == {
        HOSTILE: "unreadable",
        "note.png": "private",
        **dict.fromkeys(["cat.jpg", "coffee.jpg", "landscape.jpg"], "public"),
        **dict.fromkeys(
            ["form.jpg", "portrait.jpg", "copies/form.heic", "copies/portrait.JPG"], "private"
        ),
    }


def test_copies_and_company_change_nothing(scanned, alone):
    results, _ = scanned
    assert {*results["copies/form.heic"]["reasons"]} == {*results["form.jpg"]["reasons"]}
    assert results["copies/portrait.JPG"]["reasons"] == ["one person, close up", "GPS position"]
    assert [list(box) for box in alone[0].boxes] == results["portrait.jpg"]["boxes"]
    assert [path for path, result in results.items() if result["notes"]] == ["copies/portrait.JPG"]


def test_names_stay_text_in_the_csv_and_the_gallery(scanned):
    results, out = scanned
    with (out / "s.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["path"] == f"'{HOSTILE}"
    with opened(out / "s.html") as page:
        assert sorted(page.locator(".id").all_text_contents()) == sorted(map(printable, results))
        assert page.locator(".box").count() == sum(
            bool(finding["box"]) for result in results.values() for finding in result["findings"]
        )
        page.check("#to-check")
        assert page.locator(".card:visible").count() == 6


def test_a_person_is_covered_by_their_outline_and_a_form_in_all_its_answers(cleaned):
    portrait, form = (filled(Path(result.copy)) for result in cleaned)
    assert [result.status for result in cleaned] == ["clean", "clean"]
    assert portrait[120:330, 170:350].all()  # her face
    assert not portrait[100:250, 440:].any()  # the sky beside it, within her box
    original = np.asarray(Image.open(cleaned[1].path), int)
    is_ink = original[..., 2] > original[..., 0] + 60  # the answers are blue
    assert is_ink.sum() > 500 and form[is_ink].all() and form.mean() < 0.25


def test_small_faces_are_found_with_no_weights_of_the_users(cleaned, tmp_path):
    portrait, crowd = (
        everyday_photos()["portrait.jpg"].resize((77, 90)),
        Image.new("RGB", (1000, 560), "#789"),
    )
    places = [(40 + 160 * n, 300 + 20 * (n % 2)) for n in range(6)]
    for place in places:
        crowd.paste(portrait, place)
    crowd.save(tmp_path / "crowd.png")
    offline(tmp_path, "clean", "crowd.png", "--out", "out", "--hide", "face")
    fill = filled(tmp_path / "out/crowd.png")
    assert all(fill[y + 22 : y + 46, x + 28 : x + 51].all() for x, y in places)
    assert fill.mean() < 0.04


def test_a_passport_is_cleaned_without_a_connection(alone, tmp_path):
    specimen_passport().save(original := tmp_path / "passport.png")
    done = offline(tmp_path, "clean", original, "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(machine_lines(original)) == 2 and not machine_lines(tmp_path / "out/passport.png")
    portrait = Image.open(tmp_path / "out/passport.png").crop((70, 70, 160, 200))
    assert len(portrait.getcolors(2**16)) == 1


def test_a_detector_that_knows_only_faces_runs_beside_detr_without_a_connection(
    alone, yolo_weights, tmp_path
):
    stored = torch.load(yolo_weights, weights_only=False)
    stored["model"].names = {n: f"other {n}" for n in range(80)} | {0: "Human_Face"}
    torch.save(stored, tmp_path / "faces.pt")
    wall = Image.new("RGB", (416, 416), PERSON.getpixel((0, 0)))
    wall.paste(PERSON, (160, 160))
    wall.save(tmp_path / "a.png")
    options = ["--out", "out", "--detector", "faces.pt", "--hide", "face", "--json"]
    result = json.loads(offline(tmp_path, "clean", "a.png", *options).stdout)
    assert {finding["kind"] for finding in result["covered"]} == {"face"}


def test_the_rule_strategy_3_is_there_by_name(album, alone):
    (result,) = privlens.scan(album / "portrait.jpg", model="strategy_3")
    assert (result.verdict, result.reasons) == ("private", ["one person, close up"])
