"""Both routes against a stand-in for Zenodo and Flickr. Its ids, labels and photos are made up."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from loopback import Reply, jpeg
from workspace import ROOT, Workspace, squares
from zenodo import serve_record, zipped

import privlens
from privlens import PrivlensError
from privlens.datasets import archives, privacyalert, published
from privlens.datasets.base import Context
from privlens.datasets.curated import LABELS_ARCHIVE
from privlens.features.splits import A_COPY
from privlens.report.tables.table1 import markdown
from privlens.settings.loading import load_settings

# Smaller than the paper's, but for the test of the real excerpts.
SIZES = {"train": 200, "val": 100, "test": 100}
SPLITS = [split for split, size in SIZES.items() for _ in range(size)]
IDS = [str(49_900_000_000 + 7 * number) for number in range(len(SPLITS))]
PLACEHOLDER = Reply(302, headers={"Location": "/pw/images/en-us/photo_unavailable_l.png"})
# By a photo's number modulo 50: 7 in 50 is 14%.
FATES = {
    0: (Reply(404), "gone"),
    1: (Reply(404), "gone"),
    2: (Reply(410), "gone"),
    3: (Reply(410), "gone"),
    4: (PLACEHOLDER, "gone"),
    5: (Reply(403), "forbidden"),
    6: (Reply(body=b"<html>"), "not a photo"),
}
LOST_BEFORE = {IDS[-1], IDS[-2]}


@pytest.fixture(autouse=True)
def smaller_splits(monkeypatch):
    monkeypatch.setattr(privacyalert, "SPLIT_SIZES", SIZES)


def flickr_path(photo):
    return f"/65535/{photo}_0123abcdef_c.jpg"


def url_lists(folder, site):
    """In another order than the labels."""
    return {
        f"{folder}/{split}_urls.csv": "\n".join(
            [
                "urls",
                *[site + flickr_path(p) for p, s in zip(IDS, SPLITS, strict=True) if s == split][
                    ::-1
                ],
            ]
        )
        for split in SIZES
    }


def curated(site, labels):
    header = "ID,Image Name,batch,Label 2-class,Final,Fold 0,Original"
    codes = {"train": 0, "val": 1, "test": 2}
    rows = [
        f"{n},{photo},1,-1,-1,-1,-1"
        if photo in LOST_BEFORE
        else f"{n},{photo},1,{labels[n]},0,1,{codes[SPLITS[n]]}"
        for n, photo in enumerate(IDS)
    ]
    return {
        "all/curated_ipd/annotations/labels_splits.csv": f"{header}\n0,1,1,0,0,0,0",
        "all/curated_privacyalert/annotations/labels_splits.csv": "\n".join([header, *rows]),
        **url_lists("all/curated_privacyalert/resources", site),
    }


def original(site, labels):
    files = url_lists("privacy_detection_dataset_v2/ImFiles", site)
    for split in SIZES:
        rows = [
            f"{p},{('Public', 'Private')[y]}"
            for p, y, s in zip(IDS, labels, SPLITS, strict=True)
            if s == split
        ]
        name = f"privacy_detection_dataset_v2/Dataset_split/{split}_with_labels_2classes.csv"
        files[name] = "\n".join(["Filename,privacy", *rows])
    return files


def misbehave(server):
    """Now and then: a burst of 429s, a 503, a dropped connection, half a photo."""
    lock, count = threading.Lock(), 0

    def answer(path):
        nonlocal count
        with lock:
            count += 1
            turn = count % 150
        reply = server.routes.get(path, Reply(404))
        if 60 <= turn < 65:
            return Reply(429, headers={"Retry-After": 0})
        faults = {
            20: Reply(503),
            40: Reply(cut_after=-1),
            80: Reply(reply.status, reply.body, reply.headers, 50),
        }
        return faults.get(turn, reply)

    server.answer = answer


def assert_report(workspace, name):
    workspace.make()
    photos = pd.read_parquet(workspace / f"data/features/{name}/photos.parquet").set_index("id")
    assert photos.split.value_counts().to_dict() == SIZES | {"test": 98, "": 2}
    results, analysis, _ = workspace.analysed()
    table = analysis.table
    assert table.paper_balanced_accuracy["strategy_2"] == 74.11
    assert table.balanced_accuracy["strategy_2"] > 80
    text = markdown(results, table, analysis.lost)
    assert "Ours / the paper's" in text
    assert "| unknown | unknown | lost before the paper | 2 |" in text
    assert "not the paper's" not in text
    return photos, text


def test_from_zenodo_and_flickr_to_the_report(server, tmp_path, yolo_weights):
    bodies, labels = map(list, zip(*map(squares, range(len(IDS))), strict=True))
    bodies[310] = bodies[10]  # the same bytes in two splits
    for number, photo in enumerate(IDS):
        server.routes[flickr_path(photo)] = FATES.get(number % 50, [Reply(body=bodies[number])])[0]
    serve_record(server, {LABELS_ARCHIVE: zipped(curated(server.url, labels))})
    misbehave(server)
    workspace = Workspace.create(
        tmp_path, {"zenodo": server.url, "concepts": False}, "privacyalert"
    )
    workspace.use_tiny_yolo(yolo_weights)
    photos, text = assert_report(workspace, "privacyalert")
    for number, photo in enumerate(IDS[:-2]):
        expected = FATES.get(number % 50, [None, ""])[1]
        assert photos.lost[photo] == (A_COPY if number == 310 else expected)
        assert photos.lost[photo] or (workspace / photos.path[photo]).read_bytes() == bodies[number]
    gone = sum(labels[number] for number in range(200) if number % 50 < 5)
    assert f"| train | private | gone | {gone} |" in text
    assert "| copy of a photo in another split | 1 |" in text

    server.requests.clear()
    assert workspace.make() == set()
    assert workspace.make("detect", force=["list_photos"]) == {"dataset", "download", "detect"}
    assert not server.requests


def published_detections():
    """With the labels that they follow."""
    labels, files = [int(number % 4 == 0) for number in range(len(IDS))], {}
    for number, photo in enumerate(IDS):
        # One person, or: three empty lists, the older "nothing", too faint a person.
        categories, confidence = [([0], [0.9]), ([], []), ([], []), ([80], [0])][number % 4]
        if number % 8 == 2:
            categories, confidence = [0, 27], [0.31, 0.7]
        content = {
            "bboxes": [[1, 2, 3, 4]] * len(categories),
            "categories": categories,
            "confidence": confidence,
        }
        files[f"PrivacyAlert/dets/batch{number % 7}/{photo}.json"] = json.dumps(content)
    return labels, files


def test_a_published_file_that_is_missing_is_damage(server, tmp_path):
    labels, files = published_detections()
    del files[f"PrivacyAlert/dets/batch0/{IDS[0]}.json"]
    contents = {LABELS_ARCHIVE: curated(server.url, labels), "objects_privacyalert.zip": files}
    serve_record(server, {name: zipped(content) for name, content in contents.items()})
    workspace = Workspace.create(tmp_path, {"zenodo": server.url}, "privacyalert_published")
    with pytest.raises(PrivlensError, match=rf"such as '{IDS[0]}'.*this copy is incomplete"):
        workspace.make("features")


def test_jobs_that_ask_at_once_fetch_and_unpack_an_archive_once(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = published_detections()[1]
    serve_record(server, {"objects.zip": zipped(files)})

    def unpacked(_):
        folder = archives.unpack(archives.from_zenodo(server.url, 15348506, "objects.zip", 9))
        return {path.relative_to(folder).as_posix(): path.stat() for path in folder.glob("*/*/*/*")}

    with ThreadPoolExecutor(8) as pool:
        first, *others = pool.map(unpacked, range(16))
    assert first.keys() == files.keys()
    for other in others:
        assert [s.st_ctime_ns for s in other.values()] == [s.st_ctime_ns for s in first.values()]
    assert sum("download=1" in path for path in server.paths) == 1


def test_from_the_published_detections_to_the_report(server, tmp_path):
    labels, files = published_detections()
    contents = {
        LABELS_ARCHIVE: curated(server.url, labels),
        "objects_privacyalert.zip": files,
    }
    serve_record(
        server, {name: zipped(content) for name, content in contents.items()}, older_listing=True
    )
    workspace = Workspace.create(tmp_path, {"zenodo": server.url}, name := "privacyalert_published")
    workspace.make(f"data/download/{name}/on_disk")  # all that a cluster's nodes cannot fetch
    server.routes.clear()
    _, text = assert_report(workspace, name)
    assert "| 100.00 | 100.00 | 100.00 | 100.00 | 100.00 | 100.00 |" in text
    assert "their scores go down to 0.310" in text
    assert not any(path.endswith(".jpg") for path in server.paths)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = load_settings(ROOT / "params.yaml", {"dataset": "privacyalert"})
    return lambda **given: (
        privacyalert.load(settings.source.model_copy(update=given), Context()).photos
    )


@pytest.mark.parametrize("layout", [curated, original])
def test_an_archive_a_folder_and_photos_that_the_user_has(load, layout):
    labels = [number % 2 for number in range(len(IDS))]
    Path("given.zip").write_bytes(zipped(layout("http://127.0.0.1", labels)))
    shutil.unpack_archive("given.zip", "folder")
    Path("photos").mkdir()
    Path(f"photos/{IDS[201]}_0123abcdef_c.JPG").write_bytes(jpeg(0))
    photos = load(source="given.zip", photos="photos")
    assert photos == load(source="folder", photos="photos")
    assert photos == load(source=shutil.make_archive("t", "gztar", "folder"), photos="photos")
    assert photos[201][:5] == (
        IDS[201],
        1,
        "val",
        f"photos/{IDS[201]}_0123abcdef_c.JPG",
        "http://127.0.0.1" + flickr_path(IDS[201]),
    )


def test_the_real_excerpts(real_data, tmp_path, monkeypatch):
    folder = real_data("privacyalert")
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    shutil.copy(
        folder / "curated_privacyalert/annotations/labels_splits.EXCERPT.csv", "labels_splits.csv"
    )
    settings = load_settings(ROOT / "params.yaml", {"dataset": "privacyalert_published"})
    excerpts = {"source": ".", "detections": str(folder), "missing": "lost"}
    source = settings.source.model_copy(update=excerpts)
    photos = pd.DataFrame((dataset := published.load(source, Context())).photos)
    assert "not the paper's" in dataset.note  # it is only an excerpt
    splits = [split for split, size in privacyalert.SPLIT_SIZES.items() for _ in range(size)]
    truth = pd.read_csv(folder / "labels.csv", dtype={"photoid": str}).assign(true_split=splits)
    both = photos[photos.lost == ""].merge(truth, left_on="id", right_on="photoid")
    assert len(both) >= 8
    assert (both.label == both.privacy).all() and (both.split == both.true_split).all()
    found = published.read_detections(source, photos, Context()).detections
    assert [d.category for d in found if d.id == "49910698552"] == ["tie"]


def test_a_corrupted_archive_is_not_kept(load, server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    serve_record(server, {LABELS_ARCHIVE: zipped({"a.csv": "right"})})
    next(iter(server.routes.values())).body = zipped({"a.csv": "wrong"})
    with pytest.raises(PrivlensError, match="a damaged copy"):
        load(zenodo=server.url)
    assert not list(archives.ARCHIVES.rglob("*.zip"))


def test_a_refusal_is_explained(load, server):
    server.answer = lambda _: Reply(403)
    with pytest.raises(PrivlensError, match=r"(?s)403.*save that file with a browser"):
        load(zenodo=server.url)
    assert server.user_agents == {f"privlens/{privlens.__version__}"}


@pytest.mark.parametrize("member", ["../../outside.csv", "a\\..\\..\\outside.csv"])
def test_no_member_is_written_outside(load, member):
    Path("bad.zip").write_bytes(zipped({member: "x"}))
    with pytest.raises(PrivlensError, match="points outside"):
        load(source="bad.zip")
    assert not list(Path().rglob("*.csv"))


@pytest.mark.slow
def test_the_published_tags_are_read_from_the_archive_of_labels(server, tmp_path):
    labels, files = published_detections()
    archive = curated(server.url, labels)
    for folder, private in {"deep_tags": "crib, cot", "user_tags": "marla@mail.example"}.items():
        rows = [
            f"{n}\t{label}\t{photo}\tswing {private if label else 'pier'} word{n}"
            for n, (photo, label) in enumerate(zip(IDS, map(int, labels), strict=True))
        ]
        name = f"all/curated_privacyalert/annotations/tags/{folder}/dt_plus_ut_overall1_2.tsv"
        archive[name] = "\n".join(rows)
    serve_record(
        server, {LABELS_ARCHIVE: zipped(archive), "objects_privacyalert.zip": zipped(files)}
    )
    models = {"tags_only": {"kind": "logistic", "drop": ["all objects"]}}
    entry = {"zenodo": server.url, "tags": "deep"}
    results, analysis, _ = Workspace.create(
        tmp_path, entry, "privacyalert_published", models
    ).analysed()
    assert results.data.vocabulary.tags == [
        f"{tag} (tag)" for tag in ("cot", "crib", "pier", "swing")
    ]
    assert analysis.table.balanced_accuracy["tags_only"] == 100
