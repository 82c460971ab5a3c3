import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import encoded, jpeg
from PIL import Image

from privlens import PrivlensError, coco, splits
from privlens.datasets import dipa2, own, picalert_tags
from privlens.datasets.base import Detection, Listed
from privlens.datasets.detection_files import read_detection_files
from privlens.features import feature_matrix, object_features
from privlens.pipeline.job import Job
from privlens.settings.sections import Dipa2Dataset, OwnDataset, PicAlertTags

CLEAN = "id,label,split,path\n007,private,train,a/é.jpg\n123e456,public,train,b.jpg\n"
EXPECTED = [Listed("007", 1, "train", "a/é.jpg"), Listed("123e456", 0, "train", "b.jpg")]
PHOTOS = pd.DataFrame({"id": ["007", "b"], "path": ["x/IMG_1.png", ""]})


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def job():
    return Job(None, Path())


def write(name, content):
    (path := Path(name)).parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("id,label", "ID,Label")
        .replace("private", "PRIVATE")
        .replace("train", "Training"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        "My photos, 2026\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("private", "1.0").replace("public", "0"),
        CLEAN.replace(",", ";").replace("private", "1,0").replace("public", "FALSE"),
        CLEAN.replace("private", "1.000e+00").replace("public", "0E+00"),
        CLEAN.replace("a/é", "a\\é"),
        CLEAN.replace("\n123", "\nid,label,split,path\n123"),
    ],
)
def test_manifests_as_people_save_them(text):
    assert own.read_manifest(write("m.csv", text)) == EXPECTED


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(
    ids=st.lists(
        st.text('0a7é ,;"|', min_size=1).map(str.strip).filter(bool), min_size=2, unique=True
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_id_survives_any_dialect(ids, separator, quoting):
    text, rows = io.StringIO(), [Listed(name, n % 2) for n, name in enumerate(ids)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("id", "label"), *(r[:2] for r in rows)]
    )
    assert own.read_manifest(write("m.csv", text.getvalue()), needs_photos=False) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("007", "4.99E+10"), "row 2: a spreadsheet has rounded this id"),
        (CLEAN.replace(",", ";").replace("007", "4,99E+10"), "row 2: a spreadsheet has rounded"),
        (
            "Title\n\n" + CLEAN.replace("123e456", "007"),
            "row 5: the id '007' is already used in row 4",
        ),
        (CLEAN.replace("public", "maybe"), "row 3: unknown label 'maybe'"),
        (CLEAN.replace("public", "2"), "row 3: unknown label '2'"),
        (CLEAN.replace("public,train", "public,"), "row 3: unknown split ''"),
        (CLEAN + "x,public,test,x.jpg", "row 4: the 'test' split.*only one class"),
        (CLEAN.replace("b.jpg", "b,c.jpg"), "row 3: more cells than headings"),
        (CLEAN.replace("a/é", '"a/é'), "row 2: a quote is opened and never closed"),
        (CLEAN.replace("split", "Label"), "two columns are named 'label'"),
        (CLEAN.replace("label", "lable"), "no header row has a column 'label'"),
        (CLEAN.replace("path", "file"), "no row has a 'path' or a 'url'"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("id,label\n", "no rows"),
    ],
)
def test_bad_manifests_are_refused_with_file_row_and_cause(text, message):
    with pytest.raises(PrivlensError, match=rf"m\.csv.*{message}"):
        own.read_manifest(write("m.csv", text))


def test_a_setting_says_which_number_is_private():
    manifest = write("m.csv", "id,label\na,0\nb,1\nc,private")
    assert [p.label for p in own.read_manifest(manifest, 0, needs_photos=False)] == [1, 0, 1]


def test_a_plain_folder(job):
    for name in ("set/Private/a.JPG", "set/public/a.JPG", "set/public/trip/b.png"):
        write(name, jpeg(0))
    photos = own.load(job, OwnDataset(kind="own", folder="set")).photos
    assert [photo[:2] for photo in photos] == [
        ("public/a.JPG", 0),
        ("public/trip/b.png", 0),
        ("Private/a.JPG", 1),
    ]
    with pytest.raises(PrivlensError, match="no 'public' folder"):
        own.load(job, OwnDataset(kind="own", folder="set/public"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.csv", "id,category,confidence,left,top,width,height\n007,cell phone,0.75,20,10,40,30"),
        ("d.csv", "ID;Category;Confidence;x1;y1;x2;y2\n007;Cell_Phone;0,75;20,000;10;60;40\nb;;"),
        ("d.csv", "id,category,score,x,y,w,h\n007,cell phone,75%,20,10,40,30\nunlisted,dog,1"),
        (
            "d.json",
            json.dumps(
                [{"image_id": 7, "category_id": 77, "bbox": [20, 10, 40, 30], "score": 0.75}]
            ),
        ),
        ("d/IMG_1.txt", "67 0.2 0.25 0.2 0.3 0.75\r\n\r\n"),
    ],
)
def test_each_form_of_detections_gives_the_same_box(job, name, text):
    write("x/IMG_1.png", encoded(Image.new("RGB", (200, 100)), "PNG"))
    ready = read_detection_files(job, Path(write(name, text).parts[0]), PHOTOS)
    assert ready.detections == [pytest.approx(Detection("007", "cell phone", 0.75, 20, 10, 40, 30))]
    assert ready.categories == coco.NAMES


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "d.csv",
            "id,category,confidence\n7,dog,0.5",
            "row 2: the id '7' is '007' in the manifest",
        ),
        ("d.csv", "id,category,confidence\n007,dog,75", "row 2: confidence '75' is not between"),
        ("d.csv", "id,category,confidence\n007,dog,0,75", "row 2: more cells than headings"),
        ("d.csv", "id,category,confidence\n007,0,0.5", "row 2: the category must be a name"),
        ("d.csv", "id,category,confidence\n007,dog\0,0.5", "row 2: the category must be a name"),
        (
            "d.csv",
            'id,category,score,x,y,w,h\n007,dog,0.5,"1,300",0,9,9',
            "'1,300' has a thousands",
        ),
        ("d.csv", "id;category;score;x;y;w;h\n007;dog;0,5;0;0;9;1.300", "'1.300' has a thousands"),
        ("d.csv", "id,category,confidence\nz,dog,0.5", "no detection belongs to a listed photo"),
        (
            "d.json",
            '[{"image_id": 7, "category_id": 0, "bbox": [0, 0, 1, 1], "score": 1}]',
            "entry 1: category_id 0",
        ),
        ("d/b.txt", "0 0.5 0.5 0.1 0.1", "row 1: .*save_conf=True"),
        ("d/b.txt", "80 0.5 0.5 0.1 0.1 0.9", "row 1: class 80 has no name"),
    ],
)
def test_bad_detections_are_refused(job, name, text, message):
    with pytest.raises(PrivlensError, match=f"{name}.*{message}"):
        read_detection_files(job, Path(write(name, text).parts[0]), PHOTOS)


def test_features_are_the_count_and_the_highest_confidence():
    boxes = [("a", "dog", 0.7), ("a", "person", 0.625), ("a", "person", 0.875), ("c", "cat", 0.5)]
    features = object_features(pd.DataFrame(boxes, columns=["id", "category", "confidence"]))
    matrix = feature_matrix(features, ["a", "b", "c"], ["cat", "person"])
    assert matrix.tolist() == [[[0, 0], [2, 0.875]], [[0, 0], [0, 0]], [[1, 0.5], [0, 0]]]


LISTED = pd.DataFrame([Listed(str(number), int(number < 100)) for number in range(400)])


def test_splits_are_stratified_seeded_and_free_of_row_order():
    first = splits.assign(LISTED, None, 0)
    sizes = first.groupby(["label", "split"]).size()
    assert sizes[1].to_dict() == (sizes[0] // 3).to_dict() == {"train": 60, "val": 20, "test": 20}
    assert splits.assign(LISTED[::-1], None, 0).sort_index().equals(first)
    assert not splits.assign(LISTED, None, 1).split.equals(first.split)


def test_a_missing_validation_split_comes_out_of_training():
    result = splits.assign(LISTED.assign(split=["train", "test"] * 200), None, 0)
    assert result.split.value_counts().to_dict() == {"test": 200, "train": 160, "val": 40}
    assert (result.split[1::2] == "test").all()


def test_each_photo_is_held_out_once_and_never_trained_on_then():
    folds = list(splits.partitions(splits.assign(LISTED, 5, 0), 5))
    assert (sum(test.astype(int) for _, _, test in folds) == 1).all()
    for masks in folds:
        assert (sum(mask.astype(int) for mask in masks) == 1).all()
        assert [LISTED.label[mask].sum() for mask in masks] == [64, 16, 20]


def test_too_few_of_a_class_is_refused():
    with pytest.raises(PrivlensError, match="'test' split has no usable private photo"):
        splits.require_both_classes("mine", splits.assign(LISTED[98:], None, 0), None)


def test_dipa2s_rule(job):
    def answer(audience=None, manual=False):
        entry = {
            "thing": {
                "ifNoPrivacy": audience is None,
                "sharingOwner": [n == audience for n in range(7)],
            }
        }
        return {
            "defaultAnnotation": {} if manual else entry,
            "manualAnnotation": entry if manual else {},
        }

    cases = {
        "half": [answer(1), answer()],
        "third": [answer(0), answer(2), answer(5)],
        "drawn": [answer(6, True)],
    }
    for photo, answers in cases.items():
        write(f"images/{photo}.jpg", jpeg(0))
        for number, content in enumerate(answers):
            write(f"annotations/P/labels/{photo}{number}", json.dumps(content))
    index = {
        photo: {"P": [f"{photo}{n}" for n in range(len(answers))]}
        for photo, answers in cases.items()
    }
    write("img_annotation_map.json", json.dumps(index | {"absent": {}}))
    write(
        "annotations.csv",
        'imagePath,DIPACategory,bbox,width,height\nhalf.jpg,Screen,"[[10, 20, 50, 40]]",100.0,80.0',
    )
    dataset = dipa2.load(job, Dipa2Dataset(kind="dipa2", root="."))
    assert {photo.id: photo.label for photo in dataset.photos} == {
        "half": 1,
        "third": 0,
        "drawn": 1,
    }
    assert dataset.flagged == [("half", "Screen", 0.1, 0.25, 0.5, 0.5)]


def test_the_real_dipa2(job, real_data):
    photos = dipa2.load(job, Dipa2Dataset(kind="dipa2", root=str(real_data("dipa2")))).photos
    assert (len(photos), sum(photo.label for photo in photos)) == (1056, 461)


def test_the_real_picalert_tags(job, real_data):
    source = PicAlertTags(kind="picalert_tags", root=str(real_data("picalert-tags")))
    photos = picalert_tags.load(job, source).photos
    tags = pd.DataFrame(picalert_tags.read_detections(job, source, None).detections)
    assert (len(photos), sum(photo.label for photo in photos)) == (3987, 2007)
    assert tags.id.nunique() == 3987
    assert not tags.category.str.contains(r"[\[\]:;]").any()
