"""`privlens scan` with its real default models, and with a model that the pipeline trained."""

import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pillow_heif
import pytest
import torch
from browser import opened
from everyday import everyday_photos, specimen_passport, written
from loopback import encoded
from PIL import ExifTags, Image
from tiny_yolo import draw
from typer.testing import CliRunner
from witnesses import machine_lines
from workspace import BIN, Workspace, squares

import privlens
from privlens.cli import app
from privlens.scan.observer import Observer

HOSTILE = "=1+1<script>alert(1)\x1b[31m.jpg"
PERSON, DOG = draw(["person"], 1)[0], draw(["dog"], 1)[0]
pytestmark = pytest.mark.xdist_group("networks")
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
def alone(album):
    """The three lines of the manual. It also makes the models' first download."""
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
    assert results["form.jpg"]["reasons"] == ["form or document"]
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
    assert results["copies/form.heic"]["reasons"] == results["form.jpg"]["reasons"]
    assert results["copies/portrait.JPG"]["reasons"] == results["portrait.jpg"]["reasons"]
    assert [list(box) for box in alone[0].boxes] == results["portrait.jpg"]["boxes"]
    assert [path for path, result in results.items() if result["notes"]] == ["copies/portrait.JPG"]


def test_names_stay_text_in_the_csv_and_the_gallery(scanned):
    results, out = scanned
    with (out / "s.csv").open(encoding="utf-8-sig") as stream:
        assert next(csv.DictReader(stream))["path"] == f"'{HOSTILE}"
    with opened(out / "s.html") as page:
        assert sorted(page.locator(".id").all_text_contents()) == sorted(results)
        assert page.locator(".box").count() == sum(
            bool(finding["box"]) for result in results.values() for finding in result["findings"]
        )
        page.check("#to-check")
        assert page.locator(".card:visible").count() == 6


def test_complaint_8_ultralytics_opens_no_connection_either(album, alone, yolo_weights):
    done = offline(album, "scan", "coffee.jpg", HOSTILE, "--detector", yolo_weights)
    assert done.returncode == 0, done.stderr
    assert "coffee.jpg" in done.stdout and "unreadable" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_passport_is_cleaned_without_a_connection(alone, tmp_path):
    specimen_passport().save(original := tmp_path / "passport.png")
    done = offline(tmp_path, "clean", original, "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(machine_lines(original)) == 2 and not machine_lines(tmp_path / "out/passport.png")
    portrait = Image.open(tmp_path / "out/passport.png").crop((70, 70, 160, 200))
    assert len(portrait.getcolors(2**16)) == 1


def test_a_detector_that_knows_only_faces_runs_beside_detr(alone, yolo_weights, tmp_path):
    stored = torch.load(yolo_weights, weights_only=False)
    stored["model"].names = {n: f"other {n}" for n in range(80)} | {0: "Human_Face"}
    torch.save(stored, tmp_path / "faces.pt")
    wall = Image.new("RGB", (416, 416), PERSON.getpixel((0, 0)))
    wall.paste(PERSON, (160, 160))
    wall.save(tmp_path / "a.png")
    options = {"detector": tmp_path / "faces.pt", "hide": "face"}
    (result,) = privlens.clean(tmp_path / "a.png", tmp_path / "out", **options)
    assert {finding.kind for finding in result.covered} == {"face"}


def test_the_released_rule_is_there_by_name(album, alone):
    (result,) = privlens.scan(album / "portrait.jpg", model="strategy_3")
    assert (result.verdict, result.reasons) == ("private", ["one person, close up"])


def test_a_photo_is_never_an_output(album):
    done = subprocess.run(
        [BIN / "privlens", "scan", "--csv", "cat.jpg", "form.jpg"], cwd=album, capture_output=True
    )
    assert (done.returncode, b"cat.jpg: name a file to write" in done.stderr) == (2, True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, yolo_weights):
    """A folder dataset taken through detection, concepts and text to six kinds of model."""
    models = {
        "logistic": {},
        "with_concepts": {"kind": "logistic", "inputs": "objects_and_concepts"},
        "with_text": {"kind": "logistic", "inputs": "objects_concepts_and_text"},
        "strategy_2": {},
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
    written(CARD, (330, 96), (10, 30)).save(workspace / "album/private/card.png")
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


def test_text_is_a_feature_of_which_only_kinds_and_places_are_stored(trained):
    features = privlens.load_features("mine", workspace=trained.folder)
    assert list(features.index[features["card number (read) count"] > 0]) == ["private/card.png"]
    read = pd.read_parquet(trained / "data/detect/mine/text/read.parquet")
    assert {*read.select_dtypes(exclude="number").stack()} - {*features.index} == {
        "card number",
        "text",
    }
    assert CARD[:9] not in trained.log("text")
    model = trained / "data/train/mine/with_text/fixed"
    (result,) = privlens.scan(trained / "album/private/card.png", model=model)
    stored = pd.read_parquet(model / "predictions.parquet").set_index("id").probability
    assert (result.verdict == "private") == (stored["private/card.png"] > 0.5)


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


@pytest.fixture
def hook(trained, tmp_path, monkeypatch):
    """An upload hook on a folder that holds one public photo. Red squares are its people."""
    monkeypatch.chdir(tmp_path)
    Path("upload").mkdir()
    DOG.save("upload/dog.png")
    model = ["--model", str(trained / "data/train/mine/strategy_2/fixed")]
    return lambda *more: CliRunner().invoke(
        app, ["scan", "upload", "--fail-on-private", *model, *more]
    )


def hidden_under_transparency():
    image = PERSON.convert("RGBA")
    image.putalpha(0)
    return encoded(image, "PNG")


def frames(kind, *images):
    return encoded(
        DOG.copy(), kind, save_all=True, append_images=[image.copy() for image in images]
    )


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("person.png", encoded(PERSON, "PNG"), "private .*person.png"),
        ("broken.png", b"not a photo", "unreadable .*broken.png"),
        ("portrait.jp2", encoded(PERSON, "JPEG2000"), "unreadable .*portrait.jp2"),
        ("clip", b"\0\0\0\x14ftypqt  ", "unreadable .*clip"),
        ("scan.pdf", b"%PDF-1.4", "unreadable .*scan.pdf"),
        (".hidden/person.png", encoded(PERSON, "PNG"), "private .*person.png"),
        ("thread.png", encoded(Image.new("RGB", (1, 60_000)), "PNG"), "unreadable .*as long as"),
        ("second.gif", frames("GIF", PERSON), r"private .*one person.*\(in frame 2\)"),
        ("third.tif", frames("TIFF", DOG, PERSON), r"private .*\(in frame 3\)"),
        ("under.png", hidden_under_transparency(), r"private .*\(under transparency\)"),
        (
            "long.gif",
            frames("GIF", *(draw(["dog"], n)[0] for n in range(12))),
            "not looked at in full",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hook_passes_nothing_that_is_private_or_was_not_looked_at(hook, name, content, words):
    (path := Path("upload", name)).parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    done = hook()
    assert done.exit_code == 1
    assert re.search(words, done.stdout) and re.search("public .*dog.png", done.stdout)


def test_a_hook_passes_public_photos_and_counts_files_without_pictures(hook):
    Path("upload/notes.txt").write_text("a dog")
    Path("upload/still.gif").write_bytes(frames("GIF", DOG.point(lambda value: value + 1)))
    for _ in range(2):  # the second finds the first one's outputs
        done = hook("--csv", "upload/s.csv", "--html", "upload/s.html")
        assert done.exit_code == 0
        assert "2 public, 0 unreadable; not looked at: " in done.stderr


def test_a_motion_photos_video_is_named(hook):
    Path("upload/moving.jpg").write_bytes(encoded(DOG.copy()) + b"\0\0\0\x18ftypmp42")
    assert re.findall(r"(\w+)\.\w+ .*holds a video", hook().stdout) == ["moving"]


@pytest.mark.parametrize("option", ["--csv", "--html"])
@pytest.mark.parametrize("name", ["clip.mov", "IMG_0001", "labels.csv", "link"])
def test_only_an_earlier_output_is_replaced(hook, option, name):
    Path("kept").write_text("the user's")
    Path(name).symlink_to("kept") if name == "link" else Path(name).write_text("the user's")
    assert "is no earlier output" in str(hook(option, name).exception)
    assert Path(name).read_text() == "the user's"


def test_links_and_pipes_are_written_through(hook):
    Path("link").symlink_to("real.csv")
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        page = pool.submit(Path("pipe").read_text)
        assert hook("--csv", "link", "--html", "pipe").exit_code == 0
        assert "dog.png" in page.result()
    assert Path("link").is_symlink() and Path("pipe").is_fifo()
    assert "dog.png,public" in Path("real.csv").read_text()


def test_a_closed_pipe_and_a_narrow_code_page_cost_nothing(hook, trained):
    Path("upload/dog.png").rename("upload/Łódź.png")
    model = trained / "data/train/mine/strategy_2/fixed"
    command = [BIN / "privlens", "scan", "upload", "--model", model, "--fail-on-private", "--csv"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    with Path("out.txt").open("w") as out:
        whole = subprocess.Popen([*command, "/dev/stdout"], stdout=out, env=windows)
    cut = subprocess.Popen([*command, "s.csv"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    cut.stdout.close()
    assert (whole.wait(), cut.wait()) == (0, 0)
    assert "Łódź.png,public" in Path("s.csv").read_text("utf-8")
    printed = Path("out.txt").read_text("utf-8")
    assert re.search("public +upload/Łódź.png", printed) and "Łódź.png,public" in printed


def test_a_scanner_takes_paths_and_images_and_loads_its_networks_once(hook, trained, monkeypatch):
    model = trained / "data/train/mine/strategy_2/fixed"
    scanner = privlens.Scanner(str(model))
    assert next(privlens.scan("upload", model=model)).verdict == "public"
    monkeypatch.setattr(Observer, "__init__", None)
    assert next(privlens.scan("upload", model=model)).verdict == "public"
    table = pd.DataFrame(scanner.scan([PERSON, "upload", Image.open("upload/dog.png")]))
    assert table.verdict.tolist() == ["private", "public", "public"]
    assert table.path.tolist() == ["", "upload/dog.png", "upload/dog.png"]


def test_a_changed_vocabulary_opens_no_photo(trained, tmp_path):
    workspace = trained.copy(tmp_path / "copy")
    for folder in ("album", ".snakemake"):  # as in a clone, which has never had the photos
        shutil.rmtree(workspace / folder)
    vocabulary = workspace / "concepts.yaml"
    vocabulary.write_text(vocabulary.read_text().replace("red square: ", "redness: "))
    assert workspace.work("snakemake features") == {"concepts", "features"}
    features = pd.read_parquet(workspace / "data/features/mine/features.parquet")
    red, people = (set(features.id[features.category == name]) for name in ("redness", "person"))
    assert people and people <= red
