"""Faces, outlines, the soft style, the credit, and names of files."""

import io
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from drawn import NEAR, files_in, scene, showing
from PIL import Image
from witnesses import personal_tags

import privlens
from privlens.core.errors import PrivlensError
from privlens.core.geometry import share_inside
from privlens.core.regions import Region
from privlens.images.copies import Finish, make_copy
from privlens.images.photos import read_photo
from privlens.images.pictures import decode
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import RuleJudge
from privlens.scanning.results import Finding
from privlens.sharing.choice import choose
from privlens.sharing.covering import regions_to_paint
from privlens.sharing.options import Options
from privlens.vision import on_demand
from privlens.vision.outlines.finder import outlines_of, outlines_of_two_tries
from privlens.vision.placement import Placement

# Someone large, and apart from them a face that is too small to be a finding.
TWO = {"person": (5, 5, 100, 180), "face": (170, 20, 5, 5)}


@pytest.mark.parametrize(
    ("options", "left", "status"),
    [
        ({}, set(), "clean"),
        ({"hide": "person"}, set(), "clean"),
        ({"hide": "face"}, {"person"}, "still private"),
        ({"people": "faces"}, {"person"}, "clean"),
        ({"people": "faces", "hide": "person"}, {"person"}, "clean"),
        ({"keep": "person"}, {"person", "face"}, "clean"),
        ({"keep": "face"}, {"face"}, "clean"),
    ],
)
def test_who_is_covered(drawn, options, left, status):
    scene((200, 200), **TWO).save("in/a.png")
    (result,) = privlens.clean("in", "out", **options)
    assert (showing(result.copy), result.status) == (left, status)


def showing_in_the_copy(drawn, monkeypatch, faces):
    """Each look at a copy finds the first of these faces that is not covered yet."""

    def finding_another(photos, known, find=drawn.find):
        (found,) = find(photos, known)
        image = photos[0].image
        if image.getpixel((20, 20)) != (48, 48, 48):
            return [found]
        return [replace(found, objects=[face for face in faces if shows(image, face.box)][:1])]

    monkeypatch.setattr(drawn, "find", finding_another)
    scene(face=NEAR).save("in/a.png")
    return privlens.clean("in", "out", hide="face")[0]


def shows(image, box):
    return image.getpixel((box[0] + box[2] / 2, box[1] + box[3] * 0.9)) != (48, 48, 48)


@pytest.mark.parametrize(
    ("confidence", "is_beside_the_paint", "is_a_face"),
    [(0.82, False, True), (0.9, True, True), (0.82, True, False)],  # the last is a neck
)
def test_a_face_that_only_the_copy_shows_is_covered(
    drawn, monkeypatch, confidence, is_beside_the_paint, is_a_face
):
    x, y, _, height = NEAR
    box = (x, y + 1.24 * height, 20, 20) if is_beside_the_paint else (75, 75, 20, 20)
    result = showing_in_the_copy(drawn, monkeypatch, [Region("face", confidence, box)])
    assert result.status == "clean"
    assert shows(Image.open(result.copy).convert("RGB"), box) != is_a_face


def test_a_face_that_shows_after_the_second_cover_withholds_the_copy(drawn, monkeypatch):
    faces = [Region("face", 0.9, box) for box in ((80, 80, 14, 14), (80, 5, 14, 14))]
    result = showing_in_the_copy(drawn, monkeypatch, faces)
    assert [finding.kind for finding in result.failed] == ["face"] and result.copy is None


def test_a_person_is_covered_by_their_outline_and_the_silhouette_is_no_person(drawn, monkeypatch):
    def outlining(photos, known, find=drawn.find):
        if known[0].look.searches == {"outlines"}:
            triangle = ((4, 4), (66, 4), (4, 56))
            return [
                replace(known[0], objects=[r._replace(outline=triangle) for r in known[0].objects])
            ]
        return find(photos, known)

    monkeypatch.setattr(drawn, "find", outlining)
    scene(person=(5, 5, 60, 60)).save("in/a.png")
    (result,) = privlens.clean("in", "out", record="plan.json")
    copy = Image.open(result.copy)
    assert (result.status, copy.getpixel((15, 15)), copy.getpixel((60, 60))) == (
        "clean",
        (48, 48, 48),
        (240, 0, 0),
    )
    privlens.clean(plan="plan.json", out="again")
    assert files_in("again") == files_in("out")


def test_an_outline_has_a_margin_and_no_holes_and_a_doubtful_one_is_none():
    rows, columns = np.mgrid[:128, :128] + 0.5
    distance = np.hypot(rows - 64, columns - 64)
    ring = np.where((distance < 40) & (distance > 10), 10, -10).astype(np.float32)
    view, box = (100, 200, 512, 512), (196, 296, 320, 320)
    (outline,) = outlines_of(ring, view, box)
    radii = np.hypot(*(np.array(outline) - (356, 456)).T)
    assert radii.min() > 163 and radii.max() < 184
    assert outlines_of(np.where(rows < 64, ring, -10).astype(np.float32), view, box) == []


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "I;16", "P"])
def test_a_soft_cover_is_the_same_whatever_lay_under_it(mode):
    def copy(seed):
        pixels = np.tile(np.linspace(60, 200, 700, dtype=np.uint8), (90, 1))
        pixels[20:60, 50:650] = np.random.default_rng(seed).integers(0, 255, (40, 600))
        Image.fromarray(pixels).convert(mode).save(stream := io.BytesIO(), "PNG")
        return make_copy(
            decode(stream.getvalue()), [Region("", 1, (50, 20, 600, 40))], Finish("soft")
        ).data

    assert copy(0) == copy(1)
    image = Image.open(io.BytesIO(copy(0)))
    pixels = np.asarray(image if mode == "I;16" else image.convert("L"), float)
    assert np.abs(pixels[40] - pixels[0]).max() < 15


def test_a_plan_remembers_its_style(drawn):
    scene(person=NEAR).save("in/a.png")
    privlens.clean("in", "out", style="soft", record="plan.json")
    privlens.clean(plan="plan.json", out="same")
    privlens.clean(plan="plan.json", out="solid", style="solid")
    colours = [
        Image.open(f"{folder}/a.png").getpixel((20, 20)) for folder in ("out", "same", "solid")
    ]
    assert colours == [(153, 153, 153), (153, 153, 153), (48, 48, 48)]
    with pytest.raises(PrivlensError, match="'solid' or 'soft'"):
        privlens.clean("in", "out", style="blur")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
@pytest.mark.parametrize("things", [{}, {"person": NEAR}])
def test_the_credit_is_kept_and_nothing_else(drawn, suffix, things):
    path, image = Path(f"in/a.{suffix}"), scene(**things)
    pillow_heif.from_pillow(image).save(path) if suffix == "heic" else image.save(path)
    tags = ["-XMP:Creator=Zoë <Sample>", "-EXIF:Copyright=© 2020", "-XMP:Description=A & B"]
    tags += ["-GPSLatitude=51.5", "-XMP:City=SECRET", "-SerialNumber=SECRET"]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)
    (result,) = privlens.clean("in", "out", keep_credit=True)
    (read,) = json.loads(
        subprocess.run(["exiftool", "-json", result.copy], capture_output=True).stdout
    )
    assert (read["Creator"], read["Rights"], read["Description"]) == (
        "Zoë <Sample>",
        "© 2020",
        "A & B",
    )
    assert b"SECRET" not in Path(result.copy).read_bytes() and "GPSLatitude" not in read
    assert "Creator" not in str(personal_tags(Path(privlens.clean("in", "bare")[0].copy)))


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("Marla-Quennick-clinic.png", ["name"]),
        ("marla_quennick/a.png", ["name"]),
        ("call 020 7946 0123.png", ["phone number"]),
        ("14_Tolliver_Mews.png", ["address"]),
        ("a.sample@example.org.png", ["email"]),
        ("4111111111111111.png", ["card number"]),
        ("ProjectHeron2.png", ["word"]),
        *(
            (f"{harmless}.png", [])
            for harmless in (
                *(
                    "PXL_20230101_123456789",
                    "WhatsApp Image 2024-01-02 at 10.11.12",
                    "0065e1098f7a353b",
                ),
                *(
                    "123456_4111111111111111_654321_n",
                    "Screenshot_2024-05-06-07-08-09",
                    "2019 Abbey Road",
                ),
            )
        ),
    ],
)
def test_a_name_is_read_like_any_text_and_no_copy_carries_a_finding(drawn, name, kinds):
    Path("in", name).parent.mkdir(exist_ok=True)
    scene().save(Path("in", name))
    Path("words.txt").write_text("Project Heron")
    (scanned,) = privlens.Scanner(words="words.txt").scan("in")
    assert [finding.kind for finding in scanned.findings] == kinds
    (result,) = privlens.clean("in", "out", words="words.txt")
    (copy,) = files_in("out")
    assert (copy != name, result.status) == (bool(kinds), "clean")
    assert not kinds or (copy in result.notes[0] and copy.startswith(("photo-", "folder-")))
    assert privlens.clean("in", "out", words="words.txt") == [result]


def test_an_earlier_copy_under_a_telling_name_is_removed(drawn):
    Path("in/Marla Quennick").mkdir()
    scene().save("in/Marla Quennick/a.png")
    privlens.clean("in", "out", keep="name")
    assert list(files_in("out")) == ["Marla Quennick/a.png"]
    privlens.clean("in", "out")
    assert [path.name[:7] for path in Path("out").iterdir()] == ["folder-"]


def test_without_a_network_that_a_photo_needs_it_is_neither_public_nor_clean(
    drawn, monkeypatch, tmp_path
):
    absent = on_demand.OnDemand(
        on_demand.Source("x:Y", str(tmp_path), ""), Placement("cpu", "float32")
    )

    def needing_it(photos, known, find=drawn.find):
        if photos[0].image.getpixel((20, 20)) == (0, 0, 240):
            absent.loaded()
        return find(photos, known)

    monkeypatch.setattr(drawn, "find", needing_it)
    scene(dog=NEAR).save("in/a.png")
    scene().save("in/b.png")
    assert [result.verdict for result in privlens.Scanner().scan("in")] == ["unreadable", "public"]
    first, second = privlens.clean("in", "out")
    assert (first.status, second.status) == ("not copied", "clean")
    assert "this model lacks" in first.notes[0]


def test_a_slanted_line_is_covered_by_its_outline_and_counts_as_hidden(drawn, monkeypatch):
    slanted = Region("email", 1.0, (10, 10, 80, 80), ((10, 18), (18, 10), (90, 82), (82, 90)))

    def reading_it(photos, known, find=drawn.find):
        (found,) = find(photos, known)
        return [replace(found, text=[slanted] if known[0].look.is_thorough else [])]

    monkeypatch.setattr(drawn, "find", reading_it)
    scene().save("in/a.png")
    (result,) = privlens.clean("in", "out")
    assert result.status == "clean" and 0.1 < result.covered_share < 0.15


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
def test_own_words_match_without_their_strokes_and_a_code_page_is_refused(drawn, encoding):
    Path("words.txt").write_text("Łukasz\nDvořák\n" + "Søren" * (encoding != "cp1250"), encoding)
    for name in ("Lukasz", "dvorak", "SOREN"):
        scene().save(f"in/{name}.png")
    if encoding == "cp1250":
        with pytest.raises(PrivlensError, match=r"words\.txt: is not UTF-8"):
            privlens.Scanner(words="words.txt")
    else:
        assert {r.verdict for r in privlens.Scanner(words="words.txt").scan("in")} == {"private"}


def test_two_tries_that_agree_give_an_outline_where_one_alone_is_in_doubt():
    first = np.full((128, 128), -10, np.float32)
    first[:, 30:100] = 10  # the detector's box is nearly twice as wide
    whole = (0, 0, 512, 512)
    assert outlines_of(first, whole, whole) == []
    (outline,) = outlines_of_two_tries(first, np.roll(first, 4, axis=1), whole, whole)
    columns = np.array(outline)[:, 0]
    assert 95 < columns.min() < 120 and 416 < columns.max() < 440
    assert outlines_of_two_tries(first, np.roll(first, 28, axis=1), whole, whole) == []


@pytest.mark.parametrize(("ground", "fill"), [(30, (176, 184, 192)), (230, (48, 48, 48))])
@pytest.mark.parametrize("hidden", [0, 255])
def test_a_cover_stands_out_from_its_ground_whatever_it_hides(ground, fill, hidden):
    image = Image.new("RGB", (200, 80), (ground,) * 3)
    image.paste((hidden,) * 3, (20, 20, 180, 60))
    image.save(stream := io.BytesIO(), "PNG")
    copy = make_copy(decode(stream.getvalue()), [Region("", 1, (20, 20, 160, 40))])
    assert Image.open(io.BytesIO(copy.data)).getpixel((100, 40)) == fill


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_an_orientation_that_is_only_in_xmp_is_ignored_as_in_browsers(drawn, tmp_path, suffix):
    scene((120, 60), person=NEAR).save(path := tmp_path / f"a.{suffix}")
    subprocess.run(["exiftool", "-q", "-XMP-tiff:Orientation#=6", path], check=True)
    assert read_photo(path).size == (120, 60)
    for hide in ("person", "none"):
        (result,) = privlens.clean(path, tmp_path / hide, hide=hide)
        assert Image.open(result.copy).size == read_photo(Path(result.copy)).size == (120, 60)


def test_a_card_is_covered_with_the_signature_and_the_bar_code_beside_its_lines(drawn):
    lines = [Region("text", 0.99, (400, top, 300, 20)) for top in (300, 340, 380)]
    evidence = Evidence((1200, 900), [], 0.8, {"identity document": 0.99}, lines)
    choice = choose(Options(dry_run=True), RuleJudge())
    painted = regions_to_paint(Finding("identity document", "high"), evidence, choice)
    for unseen in [(420, 410, 150, 45), (400, 245, 300, 45)]:
        assert max(share_inside(unseen, region.box) for region in painted) == 1
    assert sum(region.area for region in painted) < 0.15 * 1200 * 900


@pytest.mark.slow
def test_scan_does_not_pass_a_recognisable_face_as_too_small():
    from everyday import packaged

    head = packaged("skimage.data", "astronaut.png").crop((130, 20, 320, 260)).resize((150, 190))
    photo = Image.new("RGB", (1600, 1000), "#b9c4a8")
    photo.paste(head, (700, 500))
    tiny = photo.resize((640, 400))
    results = privlens.scan([photo, tiny])
    assert [(each.verdict, each.reasons[0]) for each in results] == [
        ("private", "face"),
        ("public", "one person, too small to recognise"),
    ]
