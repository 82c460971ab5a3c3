import csv
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import encoded, jpeg
from PIL import Image

from privlens import PrivlensError
from privlens.core import spreadsheets, table_files
from privlens.core.joining import Manifest
from privlens.datasets import coco, dipa2, own, picalert_tags
from privlens.datasets.base import Context, Detection, Listed
from privlens.datasets.detection_files import read_detection_files
from privlens.datasets.own_features import read_own_features
from privlens.datasets.tables import optional_tables
from privlens.scoring.agreement import agreement, ceiling
from privlens.settings.datasets import Dipa2Dataset, OwnDataset, PicAlertTags
from privlens.stages.job import Sources

CLEAN = "id,label,split,path\n007,private,train,a/é.jpg\n123e456,public,train,b.jpg\n"
EXPECTED = [Listed("007", 1, "train", "a/é.jpg"), Listed("123e456", 0, "train", "b.jpg")]
BOXES = "id,category,confidence,left,top,width,height\n"
PHOTOS = Manifest({"007": "x/IMG_1.png", "b": ""})
A_AND_B = Manifest({"a": "", "b": ""}, ["a", "b"]), pd.Series({"a": 0, "b": 1})


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
        CLEAN.replace(",", ";").encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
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
    assert own.read_manifest(write("m.csv", text)).photos == EXPECTED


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
    assert own.read_manifest(write("m.csv", text.getvalue()), needs_photos=False).photos == rows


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
        ("Title\n" * 50 + CLEAN, "among the first 50 rows"),
        ("id,label,path\nдичь1,1,a\nдичь2,0,b".encode("cp1251"), "encoding was not recognised"),
        (b"id,label\n\x81\x8d\x00\x01\xff" * 9, "not readable as text"),
        (b"PK\x03\x04 and no more", "not a readable .xlsx"),
        ("id,label\n", "no rows"),
    ],
)
def test_bad_manifests_are_refused_with_file_row_and_cause(text, message):
    with pytest.raises(PrivlensError, match=rf"m\.csv.*{message}"):
        own.read_manifest(write("m.csv", text))


def test_a_setting_says_which_number_is_private():
    manifest = write("m.csv", "id,label\na,0\nb,1\nc,private")
    assert [p.label for p in own.read_manifest(manifest, 0, needs_photos=False).photos] == [1, 0, 1]


def test_a_plain_folder():
    for name in ("set/Private/a.JPG", "set/public/a.JPG", "set/public/trip/b.png"):
        write(name, jpeg(0))
    photos = own.load(OwnDataset(kind="own", folder="set"), Context()).photos
    assert [photo[:2] for photo in photos] == [
        ("public/a.JPG", 0),
        ("public/trip/b.png", 0),
        ("Private/a.JPG", 1),
    ]
    with pytest.raises(PrivlensError, match="no 'public' folder"):
        own.load(OwnDataset(kind="own", folder="set/public"), Context())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.csv", "id,category,confidence,left,top,width,height\n007,cell phone,0.75,20,10,40,30"),
        ("d.csv", "ID;Category;Confidence;x1;y1;x2;y2\n007;Cell_Phone;0,75;20,000;10;60;40\nb;;"),
        ("d.csv", "id,category,score,cx,cy,w,h\n007,cell phone,75%,40,25,40,30\nunlisted,dog,1"),
        (
            "d.json",
            json.dumps(
                [{"image_id": 7, "category_id": 77, "bbox": [20, 10, 40, 30], "score": 0.75}]
            ),
        ),
        ("d/IMG_1.txt", "67 0.2 0.25 0.2 0.3 0.75\r\n\r\n"),
        ("d/IMG_1.txt", "67 0.2 0.25 0.2 0.3 0.75\n" * 2),  # a second run appended its own
        ("d/IMG_1.txt", "67 0.2 0.25 0.2 0.3 0.75 3"),  # with a track id
        ("d.csv", f"{BOXES}007,cell phone,0.75,0.1,0.1,0.2,0.3"),  # in shares
        ("d.csv", BOXES + "007,cell phone,0.75,20,10,40,30\n" * 2),
        (
            "d.json",
            '[{"image_id": 7, "category_id": 77, "bbox": [0.1, 0.1, 0.2, 0.3], "score": 0.75}]',
        ),
    ],
)
def test_each_form_of_detections_gives_the_same_box(name, text):
    write("x/IMG_1.png", encoded(Image.new("RGB", (200, 100)), "PNG"))
    units = None if "0.1" in text else "pixels"
    numbering = "from_0" if name.endswith(".txt") else "coco"
    ready = read_detection_files(Path(write(name, text).parts[0]), PHOTOS, numbering, None, units)
    assert ready.detections == [pytest.approx(Detection("007", "cell phone", 0.75, 20, 10, 40, 30))]
    assert ready.categories == coco.NAMES


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.csv", "id,category,confidence\n7,dog,0.5\n007,dog,1", "row 2 and row 3 are both for"),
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
        ("d/b.txt", "0 0.5 0.5 0.1", "row 1: expected class, x, y, width, height"),
        ("d.csv", "id,category,certainty\n007,dog,0.5", "Is it 'certainty'"),
        ("d.xml", "<annotation><object>", "not readable as XML"),
        ("d.csv", f'{BOXES}007,dog,1,"1,300",0,9,9\nb,dog,0.85,1,1,9,9', "row 2: .*thousands"),
        ("d.csv", f'{BOXES}007,dog,75%,"1,300",0,9,9', "row 2: .*thousands"),
        ("d.csv", f"{BOXES}007,person,0.9,200,10,-180,285", "row 2: the box's width is negative"),
        ("d.csv", "id,category,score,x1,y1,x2,y2\n007,dog,1,0,50,9,20", "height is negative"),
        (
            "d.json",
            '[{"image_id": 7, "category_id": 1, "bbox": [9, 9, -3, 5], "score": 1}]',
            "bbox",
        ),
        ("d/b.txt", "0 0.5 0.5 0.1 0.1 0.9 0.5", "row 1: 7 values, but only a track id"),
        ("d/b.txt", "0 50 50 10 10 0.9", "row 1: the box is not in shares"),
        ("d/b.txt", "80 0.5 0.5 0.1 0.1 0.9", "row 1: class 80 has no name"),
    ],
)
def test_bad_detections_are_refused(name, text, message):
    numbering = "from_0" if name.endswith(".txt") else "coco"
    with pytest.raises(PrivlensError, match=f"{name}.*{message}"):
        read_detection_files(Path(write(name, text).parts[0]), PHOTOS, numbering)


def test_dipa2s_rule():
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
    dataset = dipa2.load(Dipa2Dataset(kind="dipa2", root="."), Context())
    assert {photo.id: photo.label for photo in dataset.photos} == {
        "half": 1,
        "third": 0,
        "drawn": 1,
    }
    assert dataset.flagged == [("half", "Screen", 0.1, 0.25, 0.5, 0.5)]


def test_the_real_dipa2(real_data):
    photos = dipa2.load(Dipa2Dataset(kind="dipa2", root=str(real_data("dipa2"))), Context()).photos
    assert (len(photos), sum(photo.label for photo in photos)) == (1056, 461)


def test_the_real_picalert_tags(real_data):
    source = PicAlertTags(kind="picalert_tags", root=str(real_data("picalert-tags")))
    photos = picalert_tags.load(source, Context()).photos
    tags = pd.DataFrame(picalert_tags.read_detections(source, None, Context()).detections)
    assert (len(photos), sum(photo.label for photo in photos)) == (3987, 2007)
    assert tags.id.nunique() == 3987
    assert not tags.category.str.contains(r"[\[\]:;]").any()


def ready(path, photos=PHOTOS, **options):
    return read_detection_files(Path(path), photos, **options)


def test_a_workbook_and_parquet_give_what_text_gives():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype=str)
    frame.set_index("id").to_parquet("m.parquet")
    with pd.ExcelWriter("m.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="read me")
        frame.to_excel(book, sheet_name="photos", startrow=2, index=False)
    for name in ("m.xlsx", "m.parquet"):
        assert own.read_manifest(Path(name)).photos == EXPECTED


def test_a_workbooks_numbers_are_numbers_and_two_such_sheets_are_refused():
    frame = pd.DataFrame({"id": [49910698552, 7], "label": [1, 0]})
    frame.to_excel("m.xlsx", index=False)
    photos = own.read_manifest(Path("m.xlsx"), needs_photos=False).photos
    assert photos == [Listed("49910698552", 1), Listed("7", 0)]
    with pd.ExcelWriter("m.xlsx") as book:
        for sheet in "ab":
            frame.to_excel(book, sheet_name=sheet)
    with pytest.raises(PrivlensError, match="2 sheets"):
        own.read_manifest(Path("m.xlsx"))


def test_a_manifest_past_the_limit_is_refused_before_any_row_is_read(monkeypatch):
    manifest = write("m.csv", "id,label\n" + "a,1\n" * 1_000_001)
    monkeypatch.setattr(spreadsheets, "Row", None)
    with pytest.raises(PrivlensError, match="limit of 1,000,000 rows"):
        own.read_manifest(manifest)


def test_housekeeping_and_links_to_above_are_no_part_of_a_folder():
    for side in ("private", "public"):
        for name in ("a.jpg", "@eaDir/a.jpg/THUMB.jpg", ".thumbnails/a.png", "#recycle/b.jpg"):
            write(f"set/{side}/{name}", jpeg(0))
        for link in ("up", "again"):
            Path(f"set/{side}/{link}").symlink_to("..")
    photos = own.load(OwnDataset(kind="own", folder="set"), Context(watch=Sources().watch)).photos
    assert [photo.id for photo in photos] == ["public/a.jpg", "private/a.jpg"]


def test_x_and_y_are_read_as_stated_and_else_give_no_box():
    write("d.csv", "id,category,score,x,y,w,h\n007,person,0.9,40,25,40,30")
    assert ready("d.csv", box_origin="centre").detections[0][3:] == (20, 10, 40, 30)
    assert ready("d.csv", box_origin="corner").detections[0][3:] == (40, 25, 40, 30)
    unstated = ready("d.csv")
    assert pd.isna([*unstated.detections[0][3:]]).all()
    assert "box_origin" in unstated.note


def test_detections_without_boxes_are_never_taken_for_repeats():
    assert len(ready(write("d.csv", "id,category,score\n" + "007,person,1\n" * 2)).detections) == 2


@pytest.mark.parametrize(
    ("numbering", "names", "words"),
    [
        ("coco", ["cat", "potted plant"], "is COCO's own"),
        ("from_1", ["dog", "laptop"], "is COCO's 80 categories from 1"),
        ("from_0", ["horse", "mouse"], "is COCO's 80 categories from 0"),
    ],
)
def test_the_numbering_can_be_stated_and_is_said(numbering, names, words):
    boxes = [{"image_id": 7, "category_id": n, "bbox": [0, 0, 9, 9], "score": 1} for n in (17, 64)]
    found = ready(write("d.json", json.dumps(boxes)), numbering=numbering)
    assert [detection.category for detection in found.detections] == names
    assert words in found.note


@pytest.mark.parametrize("given", ["d", "d/labels"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dataset.yaml", "names: [plate, person]"),
        ("data.yml", "nc: 2\nnames:\n  0: plate\n  1: Person"),
        ("obj.names", "plate\nperson\n"),
        ("labels/classes.txt", "plate\nperson\n"),
    ],
)
def test_yolo_names_come_from_the_export_or_must_be_stated(given, name, text):
    write("d/labels/b.txt", "1 0.5 0.5 0.2 0.6 0.9")
    with pytest.raises(PrivlensError, match=r"nothing names its classes.*`numbering: from_0`"):
        ready(given)
    assert ready(given, numbering="from_0").detections[0].category == "bicycle"
    write(f"d/{name}", text)
    assert ready(given).detections[0].category == "person"


def test_two_yolo_runs_in_one_folder_are_refused():
    for run in ("exp", "exp2"):
        write(f"d/{run}/labels/b.txt", "0 0.5 0.5 0.2 0.6 0.9")
    with pytest.raises(PrivlensError, match=r"and exp2/labels/b\.txt are both for the photo 'b'"):
        ready("d")


@pytest.mark.parametrize(
    "file", ["caf\u00e9.jpg", "cafe\u0301.bmp", "caf\u00e9.avif", "caf\u00e9.odd"]
)
@pytest.mark.parametrize("stem", ["caf\u00e9", "cafe\u0301"])
def test_a_yolo_file_finds_its_photo_whatever_its_accents_and_suffix(file, stem):
    write(f"d/{stem}.txt", "0 0.5 0.5 0.2 0.6 0.9")
    photos = Manifest({"one": f"x/{file}", "two": "x/other.jpg"})
    assert [box.id for box in ready("d", photos, numbering="from_0").detections] == ["one"]


JUDGED = "id,annotator,label,path,Country\n"
JUDGED += "a,Ann,1,a.jpg,UK\na,bob,0,,Japan\nb,ann,0,b.jpg,uk\nc,Ann,1,c.jpg,UK\n"


@pytest.mark.parametrize(("votes", "label"), [("half", 1), ("any", 1), ("majority", 0), (0.6, 0)])
def test_a_row_per_judgement(votes, label):
    dataset = own.read_manifest(write("m.csv", JUDGED), votes=votes, subgroups=["country"])
    assert [(p.id, p.label, p.path) for p in dataset.photos[:2]] == [
        ("a", label, "a.jpg"),
        ("b", 0, "b.jpg"),
    ]
    assert dataset.judgements[1:3] == [("a", "bob", 0), ("b", "Ann", 0)]
    assert optional_tables(dataset)["subgroups"].value.tolist() == ["UK", "Japan", "UK", "UK"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a,bob", "a,ANN", "row 3: 'Ann' has judged 'a' already, in row 2"),
        ("a,bob", "a,", "row 3: the annotator is empty"),
        ("0,,Japan", "0,other.jpg,Japan", "row 3: the path of 'a' is 'a.jpg' in an earlier row"),
        ("Country", "Countries", "no column 'country' for subgroups; did you mean 'countries'"),
    ],
)
def test_judgements_that_contradict_each_other_are_refused(old, new, message):
    with pytest.raises(PrivlensError, match=message):
        own.read_manifest(write("m.csv", JUDGED.replace(old, new)), subgroups=["country"])


def test_own_features():
    text = "ID;Scene_1;x;label\nb;-0,5;1e3;1\na;0;2,125;0\nunlisted;1;1;1\n"
    expected = {"id": ["a", "b"], "Scene_1": [0, -0.5], "x": [2.125, 1000]}
    table, note = read_own_features(write("f.csv", text), *A_AND_B)
    assert note == "These columns are not taken as features: label."
    assert table.to_dict("list") == expected
    table.to_parquet("f.parquet")
    assert read_own_features(Path("f.parquet"), *A_AND_B)[0].equals(table)
    for change, message in (
        (";-0,5;", "row 2: feature Scene_1 '' is not a number"),
        ("\nb", "such as 'b'"),
    ):
        with pytest.raises(PrivlensError, match=message):
            read_own_features(
                write("f.csv", text.replace(change, ";;" if ";" in change else "\nz")), *A_AND_B
            )


def test_dipa2s_annotators_agree_as_the_reference_says(real_data):
    dataset = dipa2.load(Dipa2Dataset(kind="dipa2", root=str(real_data("dipa2"))), Context())
    votes = pd.DataFrame(dataset.judgements)
    assert (len(votes), votes.annotator.nunique()) == (4204, 600)
    assert set(dataset.subgroups["country"]) == {"Japan", "UK"}
    given = votes.id.factorize()[0], votes.label.to_numpy(), "half"
    assert agreement(*given) == pytest.approx(58.2, abs=0.05)
    assert ceiling(*given) == pytest.approx((71, 68, 73, 64), abs=1)


def test_a_numbering_is_taken_only_if_no_other_fits():
    def read(*numbers):
        boxes = [
            {"image_id": 7, "category_id": n, "bbox": [0, 0, 9, 9], "score": 1} for n in numbers
        ]
        return [d.category for d in ready(write("d.json", json.dumps(boxes))).detections]

    assert (read(17, 90), read(0, 15), read(12, 80)) == (
        ["cat", "toothbrush"],
        ["person", "cat"],
        ["stop sign", "toothbrush"],
    )
    with pytest.raises(PrivlensError, match=r"16 is 'bird' by coco, 'cat' by from_1.*'numbering'"):
        read(1, 16)


def test_boxes_that_may_be_percentages_are_read_as_stated_or_not_drawn():
    write("x/IMG_1.png", encoded(Image.new("RGB", (200, 400)), "PNG"))
    write("d.csv", f"{BOXES}007,person,0.9,10,25,50,75")
    assert ready("d.csv", box_units="percent").detections[0][3:] == (20, 100, 100, 300)
    assert ready("d.csv", box_units="pixels").detections[0][3:] == (10, 25, 50, 75)
    assert pd.isna([*ready("d.csv").detections[0][3:]]).all() and "box_units" in ready("d.csv").note


YOLO, README = "1 0.2 0.25 0.2 0.3\n", "An album\n60 pictures with 2 classes"
VOC = (
    "<annotation><filename>IMG_1.png</filename><object><name>Person</name><bndbox><xmin>20</xmin>"
    "<ymin>10</ymin><xmax>60</xmax><ymax>40</ymax></bndbox></object></annotation>"
)
CVAT = (
    '<annotations><image name="x/IMG_1.png"><box label="person" xtl="20" ytl="10" xbr="60" '
    'ybr="40"/></image></annotations>'
)
ANNOTATIONS = {
    "images": [{"id": 3, "file_name": "IMG_1.png"}],
    "categories": [{"id": 2, "name": "person"}],
    "annotations": [{"image_id": 3, "category_id": 2, "bbox": [20, 10, 40, 30]}],
}
ROBOFLOW = {"d/train/labels/IMG_1_png.rf.0000.txt": YOLO, "d/data.yaml": "names: [cup, person]"}


@pytest.mark.parametrize(
    ("given", "files"),
    [
        (
            "d",
            {
                "d/obj_train_data/IMG_1.txt": YOLO,
                "d/obj.names": "cup\nperson",
                "d/train.txt": "a.png",
            },
        ),
        ("d/obj_train_data", {"d/obj_train_data/IMG_1.txt": YOLO, "d/obj.names": "cup\nperson"}),
        ("d", ROBOFLOW | {"d/README.roboflow.txt": README}),
        ("d/train/labels", ROBOFLOW),
        ("d", {"d/Annotations/IMG_1.xml": VOC, "d/ImageSets/Main/default.txt": "IMG_1"}),
        ("d/1.xml", {"d/1.xml": VOC}),
        ("d/annotations.xml", {"d/annotations.xml": CVAT}),
        ("d.json", {"d.json": json.dumps(ANNOTATIONS)}),
        ("d.csv", {"d.csv": "id,category,x1,y1,x2,y2\n007,person,20,10,60,40"}),
    ],
)
def test_labelling_tools_exports_are_read_and_their_boxes_count_as_certain(given, files):
    write("x/IMG_1.png", encoded(Image.new("RGB", (200, 100)), "PNG"))
    for name, text in files.items():
        write(name, text)
    found = ready(given, box_units="pixels")
    assert found.detections == [pytest.approx(Detection("007", "person", 1, 20, 10, 40, 30))]
    assert (found.note, found.without_entry) == (
        "Boxes without a confidence count as certain.",
        {"b"},
    )


def test_ids_in_another_code_page_are_not_taken_for_photos_without_detections():
    manifest = write("m.csv", "id,label\nŁódź1,1\nb,0".encode("cp1250"))
    photos = Manifest({p.id: "" for p in own.read_manifest(manifest, needs_photos=False).photos})
    with pytest.raises(PrivlensError, match=r"'Łódź1' reads .*CSV UTF-8"):
        ready(write("d.csv", "id,category,score\nŁódź1,dog,1\nb,dog,1"), photos)


@pytest.mark.parametrize("missing", ["NA", "#N/A", "NaN", "NULL"])
def test_what_r_and_its_kin_write_for_no_value_is_no_group(missing):
    manifest = write(
        "m.csv", f"id,label,group,url\na,1,{missing},{missing}\nb,0,trip,\nc,0,{missing},"
    )
    dataset = own.read_manifest(manifest, needs_photos=False)
    assert (dataset.groups, dataset.photos[0].url) == ({"b": "trip"}, "")


@pytest.mark.parametrize("rounds", [1, 2])
def test_row_numbers_are_no_feature_and_that_is_said(rounds):
    table = pd.DataFrame({"id": [*"abcdefghij"], "x": 3})
    for _ in range(rounds):
        table.to_csv("f.csv")
        table = pd.read_csv("f.csv")
    features, note = read_own_features(Path("f.csv"), *A_AND_B)
    assert [*features] == ["id", "x"] and "not taken as features" in note


def test_a_refusal_names_the_limit_that_was_passed():
    table = write("f.csv", ",".join(["id", *(f"f{number}" for number in range(2001))]))
    with pytest.raises(PrivlensError, match="limit of 20,000,000 values"):
        read_own_features(table, Manifest(dict.fromkeys(map(str, range(10_000)), "")), None)


def test_a_workbook_past_the_limit_is_refused_without_being_parsed(monkeypatch):
    with zipfile.ZipFile("m.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", "<row><c><v>1</v></c></row>" * 1_000_002)
    monkeypatch.setattr(pd, "read_excel", None)
    with pytest.raises(PrivlensError, match="limit of 1,000,000 rows"):
        table_files.readings(Path("m.xlsx"))
