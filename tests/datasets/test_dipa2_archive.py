"""DIPA2's download, from a small archive in its layout. Its photos and judgements are made up."""

import hashlib
import io
import json
import random
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from loopback import Reply, encoded
from manual import opening
from PIL import Image
from workspace import Workspace, squares

from privlens import PrivlensError
from privlens.datasets import dipa2, dipa2_archive
from privlens.datasets.base import Context
from privlens.features import splits
from privlens.settings.datasets import Dipa2Dataset

# Enough for the smaller part to have both classes in each split of each fold.
IDS = [f"{number:04}" for number in range(150)]
KEPT = [photo for photo in IDS if hashlib.sha256(photo.encode()).digest()[0] % 5]


def members():
    files, index = {"../code.py": random.Random(0).randbytes(100_000)}, {}
    for number, photo in enumerate(IDS):
        body, label = squares(number)
        size = (800, 700) if number == 1 else (96, 96)
        files[f"images/{photo}.jpg"] = encoded(
            Image.open(io.BytesIO(body)).resize(size), quality=95
        )
        index[photo] = {"Prolific": [f"{photo}_{person}_label.json" for person in "abc"]}
        for person, name in zip("abc", index[photo]["Prolific"], strict=True):
            flagged = {"thing": {"ifNoPrivacy": not label, "sharingOwner": [1] + [0] * 6}}
            answers = {"workerId": person, "defaultAnnotation": flagged, "manualAnnotation": {}}
            files[f"annotations/Prolific/labels/{name}"] = json.dumps(answers).encode()
            about = {"workerId": person, "age": "30", "gender": "Other", "nationality": "U.K."}
            files[f"annotations/Prolific/workerinfo/{person}.json"] = json.dumps(about).encode()
    files["img_annotation_map.json"] = json.dumps(index).encode()
    files["annotations.csv"] = b'imagePath,DIPACategory,bbox,width,height\n0001.jpg,A,"[]",9,9'
    return files


def archive(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"Fed-DIPA2-310b6ce/dipa2/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return stream.getvalue()


@pytest.fixture
def load(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def photos(**given):
        return dipa2.load(Dipa2Dataset(kind="dipa2", archive=server.url, **given), Context()).photos

    return photos


def test_one_flag_leads_from_the_archive_to_the_report(server, tmp_path, yolo_weights):
    whole, etag = archive(members()), {"ETag": '"1"'}
    replies = [Reply(502), Reply(200, whole, etag, cut_after=len(whole) * 3 // 4)]
    server.answer = lambda _: replies.pop(0) if replies else Reply(200, whole, etag)
    workspace = Workspace.create(tmp_path, {"manifest": "absent"}, models={"strategy_2": {}})
    workspace.use_tiny_yolo(yolo_weights)
    with workspace.params() as params:
        params["datasets"]["dipa2"] = {"archive": server.url, "detector": "yolov3"}
    ((_, command),) = opening("results")
    _, analysis, _ = workspace.analysed(command.removeprefix("snakemake --config dataset=").strip())
    assert server.resumed_from[0] > 0
    assert analysis.table.balanced_accuracy["strategy_2"] > 70
    assert list(pd.read_parquet(tmp_path / "data/features/dipa2/photos.parquet").id) == IDS
    assert not list(tmp_path.rglob("code.py"))

    # The results' folds must not depend on what the workspace has run before.
    with workspace.params() as params:
        params["datasets"]["dipa2"]["part"] = "results"
    workspace.make("features", "dipa2")
    photos = pd.read_parquet(tmp_path / "data/features/dipa2/photos.parquet")
    assert list(photos.id) == KEPT and splits.dealt_with(photos, 0)


def test_one_setting_gives_the_part_behind_the_results(load, server):
    server.routes["/"] = Reply(body=archive(members()))
    photos = load(part="results")
    assert [photo.id for photo in photos] == KEPT != IDS
    image = Image.open(next(photo.path for photo in photos if photo.id == "0001"))
    at_76 = Image.open(io.BytesIO(encoded(image, quality=76)))
    assert (image.size, image.quantization) == ((640, 560), at_76.quantization)

    Path(photos[0].path).write_bytes(b"altered")
    assert load(part="results") == photos
    assert Image.open(photos[0].path).size
    assert len(load()) == len(IDS) and len(server.requests) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: archive(files)[:-9], "ended before"),
        (lambda _: b"<html>", "not a whole copy"),
        (
            lambda files: archive(files | {"images/0001.jpg": files["images/0001.jpg"][:900]}),
            "0001.jpg is damaged",
        ),
        (
            lambda files: archive({n: d for n, d in files.items() if "0003_b" not in n}),
            "lacks .*0003_b",
        ),
    ],
)
def test_a_damaged_archive_is_refused_and_fetched_again(load, server, change, cause):
    server.routes["/"] = Reply(body=change(members()))
    with pytest.raises(PrivlensError, match=cause):
        load()
    server.routes["/"] = Reply(body=archive(members()))
    assert len(load()) == len(IDS)


def test_githubs_archive_must_hold_the_known_judgements(load, server, monkeypatch):
    server.routes["/"] = Reply(body=archive(members()))
    monkeypatch.setattr(dipa2_archive, "DIPA2_ARCHIVE", server.url)
    with pytest.raises(PrivlensError, match="its judgements are not those"):
        load()


def test_the_known_hashes_are_those_of_the_real_part(real_data):
    known = dipa2_archive.KNOWN_JUDGEMENTS, dipa2_archive.KNOWN_PHOTOS
    assert dipa2_archive.results_digests(real_data("dipa2")) == known
