"""The layouts of the authors' record and of VISPR, filled with made-up data."""

import json
import shutil

import pandas as pd
import pytest
from workspace import Workspace
from zenodo import serve_record, zipped

from privlens import PrivlensError
from privlens.core.storage import read_table
from privlens.datasets import vispr
from privlens.datasets.base import Context
from privlens.datasets.curated import LABELS_ARCHIVE
from privlens.features.feature_set import FeatureSet
from privlens.settings.datasets import Vispr

NAMES = {
    "PicAlert": [f"{4_365_720_000 + n}_1e7dcef901_z" for n in range(30)],
    "VISPR": [f"2017_{19_784_400 + n}" for n in range(30)],
}
NAMES["IPD"] = NAMES["PicAlert"] + NAMES["VISPR"]


def record():
    """Every other photo is private, and shows a person in a bedroom."""
    labels, archives = {}, {}
    for dataset, names in NAMES.items():
        rows = [
            f"{n},{name},0,{(n % 2) ^ (dataset == 'IPD')},0,{n % 3},{(n + 1) % 3}"
            for n, name in enumerate(names)
        ]
        labels[f"curated_{dataset.lower()}/annotations/labels_splits.csv"] = "\n".join(
            ["ID,Image Name,batch,Label 2-class,Final,Fold 0,Fold 1", *rows]
        )
    sources = [{"image": n, "dataset": d} for d in ("PicAlert", "VISPR") for n in NAMES[d]]
    labels["curated_ipd/annotations/ipd_imgs_curated.json"] = json.dumps({"annotations": sources})
    for dataset, archive in (("PicAlert", "picalert"), ("VISPR", "VISPR")):
        objects, scenes = {}, {}
        for n, name in enumerate(NAMES[dataset]):
            found = {
                "bboxes": [[1, 2, 3, 4]],
                "categories": [0 if n % 2 else 2],
                "confidence": [0.9],
            }
            objects[f"{dataset}/dets/batch0{n % 2}/{name}.json"] = json.dumps(found)
            scenes[f"{dataset}/scenes/batch0/{name}.csv"] = (
                f"scene;conf\nbedroom;{n % 2 / 2}\narena/hockey;0.25"
            )
        archives |= {f"objects_{archive}.zip": objects, f"scenes_{archive}.zip": scenes}
    return {name: zipped(files) for name, files in (archives | {LABELS_ARCHIVE: labels}).items()}


def features_of(workspace, name):
    workspace.make("features")
    data = FeatureSet.read(workspace / f"data/features/{name}/features.parquet")
    people = set(data.features.id[data.features.category == "person"])
    assert set(data.photos.id[data.photos.label == 1]) == people and len(people) >= 15
    return data


@pytest.mark.parametrize("dataset", NAMES)
def test_each_is_read_with_its_own_meaning_of_zero(server, tmp_path, dataset):
    serve_record(server, record())
    name = f"{dataset.lower()}_published"
    data = features_of(Workspace.create(tmp_path, {"zenodo": server.url}, name), name)
    splits = data.photos.set_index("id").split[NAMES[dataset]]
    assert list(splits[:3]) == ["train", "val", "test"] and not data.vocabulary.own
    assert not any("scenes" in path for path in server.paths)


def test_ipd_with_scenes_sources_and_another_fold(server, tmp_path):
    serve_record(server, record())
    settings = {"zenodo": server.url, "scenes": True, "split_column": "fold 1"}
    data = features_of(Workspace.create(tmp_path, settings, "ipd_published"), "ipd_published")
    assert data.photos.set_index("id").split[NAMES["IPD"][0]] == "val"
    assert data.vocabulary.own == ["scene arena/hockey", "scene bedroom"]
    bedrooms = data.features[data.features.category == "scene bedroom"]
    assert set(bedrooms.confidence) == {0.5} and len(bedrooms) == 30
    sources = read_table(data.folder / "subgroups.parquet").groupby("value").id
    assert {name: set(ids) for name, ids in sources} == {
        d: set(NAMES[d]) for d in ("PicAlert", "VISPR")
    }


def test_the_authors_files_as_ones_own_and_the_private_number_is_asked(tmp_path):
    for name, content in record().items():
        (tmp_path / name).write_bytes(content)
        shutil.unpack_archive(tmp_path / name, tmp_path)
    given = {"manifest": "curated_vispr/annotations/labels_splits.csv", "detections": "VISPR/dets"}
    workspace = Workspace.create(tmp_path, given)
    with pytest.raises(PrivlensError, match="which number means private"):
        workspace.make("features")
    with workspace.params() as params:
        params["datasets"]["mine"]["private_value"] = 1
    assert set(features_of(workspace, "mine").photos.id) == set(NAMES["VISPR"])


def test_visprs_original(tmp_path):
    attributes = {"train": ["a0_safe"], "val": ["a9_face_complete", "a31_passport"], "test": ["a1"]}
    for number, (split, labels) in enumerate(attributes.items()):
        name = f"annotations/{split}2017/2017_{number}.json"
        entry = {"id": f"2017_{number}", "image_path": f"images/{number}.jpg", "labels": labels}
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(entry))
        (tmp_path / f"{split}2017.txt").write_text(f"{name}\r\n")
    dataset = vispr.load(Vispr(kind="vispr", root=str(tmp_path)), Context())
    photos = pd.DataFrame(dataset.photos)
    assert list(photos.label) == [0, 1, 1] and list(photos.split) == list(attributes)
    assert photos.path[2] == str(tmp_path / "images/2.jpg")
    assert dataset.subgroups["attributes"][1] == "a9_face_complete;a31_passport"
    with pytest.raises(PrivlensError, match="Set the dataset's 'root'"):
        vispr.load(Vispr(kind="vispr", root=str(tmp_path / "images")), Context())
