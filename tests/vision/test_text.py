"""Text and codes. Every number and address here is made up, or a published example."""

import re

import numpy as np
import onnx
import planted
import pytest
import witnesses
import zxingcpp
from everyday import packaged, specimen_passport, written
from PIL import Image, ImageOps

from privlens.core.geometry import share_inside
from privlens.core.regions import Region
from privlens.images.photos import read_photo
from privlens.vision import onnx_runtime
from privlens.vision.exported import cache
from privlens.vision.finder import Observation
from privlens.vision.text import line_search, lines
from privlens.vision.text.faster_copies import without_vanishing_weights
from privlens.vision.text.file_names import kinds_in_a_name
from privlens.vision.text.finder import TextFinder
from privlens.vision.text.kinds import SURE
from privlens.vision.text.line_reading import LineReader
from privlens.vision.text.networks import FINDER, CharacterNetwork, LineNetwork
from privlens.vision.text.own_words import OwnWords
from privlens.vision.text.plates import plate_characters
from privlens.vision.text.recognisers import spans_in

pytestmark = pytest.mark.xdist_group("text")
EXAMPLES = {
    "position": [
        "Lat 52.481937° Long -1.906452°",
        "52.520008N_13.404954E",
        "48°51'29\"N 2°17'40\"E",
    ],
    "card number": [
        "4111 1111 1111 1111",
        "4111-1111-1111-1111 12/27",
        "Amex 3782 822463 10005",
        "5555555555554444",
        "4O12 8888 8888 1881",
        "6200 0000 0000 0000 0",
        "8100 0000 0000 0002",
        "4111\t1111\t1111\t1111",
        "my card 4222222222222",
    ],
    "iban": [
        "GB82 WEST 1234 5698 7654 32",
        "IBAN:DE89370400440532013000 BIC COBADEFF",
        "NL20 1NGB 0001 2345 67",
        "de89 37O4 0044 0532 0130 00",
    ],
    "email": [
        "a.sample@example.org",
        "write to Someone @ example.co.uk",
        "info@müller.example",
        "@.",
    ],
    "phone number": [
        "+44 20 7946 0123",
        "(202) 555-0142",
        "020 7946 0123",
        "Tel. 555 01 42",
        "Contact:+44 7700 900123",
        "M:07700 900123",
        "0044 20 7946 0018",
        "電話:090-1234-5678",
        "8 (000) 555-01-42",
        "Phone:\n555 0142",
    ],
    "id number": [
        "SSN: 078-05-1120",
        "my driver's license number is D1234567",
        "Account number\t0000 1111 2222",
        "Policy no. 12345678",
    ],
    "date of birth": ["Date of birth\t01/02/1990", "born on 3 May 1984", "DOB: May 3rd, 1984"],
    "ip address": ["blocked 93.184.216.34"],
    "identity document": [
        "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
        "L898902C36UTO7408122F1204159ZE184226B<<<<<10",
    ],
}
HARMLESS = [
    "0.51234, 0.48766",
    "nvidia-cublas-cu12 12.4.5.8",
    "4111 1111 1111 1112",  # their check digits fail
    "GB82 WEST 1234 5698 7654 33",
    "JOE'S DINER OPEN 09.00 - 17.30",
    "01.02.2024 10:45:12",
    "ISBN 978-3-16-148410-0",
    "follow @example",
    "Total 1 234 567.89",
    "<<< BACK",
    "Tracking no. 0123456789",
    "Meet @ home. See you",
    "Badge@3x.png",
    "router 192.168.1.1, version 1.22.3.4",
    "Forgot password? Password: ••••••••",
    "Your password is incorrect",
    "commit 9bdf4b6a0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f",
    "DEBUG=false",
    "2 more stops this way",
    "Samuel Potter's Bakery",
    "THE LONG WINTER\na novel by Harriet Lawson",
    "Harriet Lawson",
    "Paracetamol 500 mg",
    "Account balance 1234 5678",
    "It is a 2009 Polish action-comedy film",  # as IS A2 009…, its check digits hold
    "12 Jan 2024, London\n2 Flat White 7\nTotal",
    "the corner of the room and a lamp",
    "born to run 01.02.2024",
]
# Each span is between brackets. They are those of the kind, and all of them.
IN_CONTEXT = [
    ("name", "I had lunch with [Harriet Lawson] today"),
    ("name", "please ask [krisztina szabo] about it"),
    ("name", "Hi [Harriet],"),
    ("name", "my name is [zelmira]"),
    ("name", "Full name\n[Sample Applicant]\nDate"),
    ("name", "Deliver to\n[Marla Quennick]\n14 Tolliver Mews"),
    ("name", "WIDGET SUMMIT\n[Tamsin Orrelwick]\n[Example Gears Ltd]"),
    (
        "address",
        "Marla Quennick\n[14 Tolliver Mews\nUpper Exampleton\nZZ9 4QX]\nTel. 020 7946 0123",
    ),
    ("address", "Send it to [Beispielstraße 12, 10115 Berlin] before noon"),
    ("address", "Widgets Ltd.\n[204 Näidise 17\nExampleton]"),
    ("address", "Stop at [the corner of Elm Loop and Ash Gateway] please"),
    ("address", "We are at [3 Rue de la Paix]. Come soon"),
    ("secret", "Guest Wi-Fi\nNetwork: ExampleHouse5G\nPassword: [not a real one]\nEnjoy"),
    ("secret", "the password is [hunter22] for now"),
    ("secret", "Password\n[hunter22]"),
    ("secret", "API_KEY=[sk-invalid-0000]\n$ make"),
    ("secret", "it printed [AKIA0000NOTAREALKEY0] twice"),
    ("secret", "use [q7Zp0Lm3Xc9Vb2Nn5Tt8Rr1Ee] there"),
    ("medicine", "Mr Osric Pellanby\n[Sertraline 50 mg]\n[Take ONE each morning]\nKeep dry"),
]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [(text, {kind}) for kind, texts in EXAMPLES.items() for text in texts]
    + [(text, set()) for text in HARMLESS],
)
def test_kinds_in_a_line(text, kinds):
    assert {span.kind for span in spans_in(text)} == kinds


@pytest.mark.parametrize(("kind", "marked"), IN_CONTEXT)
def test_only_the_span_is_found(kind, marked):
    text = re.sub(r"[][]", "", marked)
    found = {text[span.start : span.end] for span in spans_in(text) if span.kind == kind}
    whole = {one for one in found if not any(one in other for other in found - {one})}
    assert whole == set(re.findall(r"(?s)\[(.*?)]", marked))


def test_a_name_that_stands_alone_counts_on_a_paper():
    assert spans_in("Harriet Lawson", is_on_a_paper=True) == [("name", 0, 14)]
    assert spans_in("BULBS", is_on_a_paper=True) == []
    assert spans_in("PET OBN", is_on_a_paper=True) == []  # Cyrillic, misread
    assert spans_in("TOM LEE", is_on_a_paper=True) == [("name", 0, 7)]


def test_own_words_are_whole_words_however_they_are_written():
    text = "Ann's ZOE-LÖW, annual zoe low; PR0JECT HERQN 山田太郎さん"
    spans = OwnWords(["ann", "Zoë Löw", "Project Heron", "山田"]).find(text)
    assert [text[a:b] for a, b in spans] == ["Ann", "ZOE-LÖW", "zoe low", "PR0JECT HERQN", "山田"]


def test_one_recogniser_never_hides_anothers_span():
    text = "GB82 WEST 1234 5698 7654 32 Tel. 020 7946 0123 a.sample@example.org"
    found = {span.kind: text[span.start : span.end] for span in spans_in(text)}
    assert found == {"iban": text[:27], "phone number": "020 7946 0123", "email": text[-20:]}


def test_what_is_shaped_like_a_plate():
    texts = ("AB12 CDE", "B·XY 1234", "Open daily", "www.A1.COM", "A1")
    assert [plate_characters(text) for text in texts] == ["AB12CDE", "BXY1234", "", "", ""]


@pytest.fixture(scope="module")
def read():
    finder = TextFinder()

    def details(image, objects=()):
        photo = read_photo(image, 4000)
        found = finder.find([photo], [Observation(photo.size, list(objects))])[0].text
        return [box for box in found if box.kind != "text" and box.confidence >= SURE]

    return details


@pytest.mark.parametrize(("kind", "angle"), [*zip(planted.KINDS, (0, 90, 180, -20), strict=True)])
def test_a_detail_in_a_photo_is_found_where_it_is(read, kind, angle):
    case = planted.in_photo(packaged("skimage", "data/coffee.png"), kind, 22, angle, seed=1)
    (box,) = read(case.image)
    left, top, right, bottom = case.box
    assert box.kind == kind
    assert share_inside((left, top, right - left, bottom - top), box.box) > 0.8


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_span_is_found_without_the_rest_of_its_line(read, is_mirrored):
    image = written("ring +44 20 7946 0123 tonight", (640, 120), (20, 40), height=30)
    (found,) = read(ImageOps.mirror(image) if is_mirrored else image)
    left = 640 - found.box[0] - found.box[2] if is_mirrored else found.box[0]
    # In characters, which are 18.06 pixels wide.
    start, end = (left - 20) / 18.06, (left + found.box[2] - 20) / 18.06
    assert found.kind == "phone number" and 3.9 < start < 5.1 and 20.9 < end < 22.1


def test_a_script_that_cannot_be_read_is_said_to_be_so(read):
    found = read(written("Ремонт обуви каждый день", (640, 120), (20, 40), height=30))
    assert [region.kind for region in found] == ["unfamiliar text", "unread text"]


def test_small_print_in_a_large_photo(read):
    case = planted.in_photo(
        packaged("skimage", "data/coffee.png").resize((4000, 2700)), "email", 15, 7, seed=5
    )
    assert [box.kind for box in read(case.image)].count("email") == 1


def test_small_print_is_not_lost_in_what_the_coarse_search_takes_for_a_line(read, real_data):
    flowers = read_photo(real_data("metadata") / "IMG_5195.HEIC", 5000).image
    case = planted.in_photo(flowers, "card number", 24, 0, seed=0)
    assert "card number" in {box.kind for box in read(case.image)}


@pytest.mark.parametrize(("form", "angle"), [("Code128", 35), ("PDF417", -30)])
def test_a_slanted_code(read, form, angle):
    code = zxingcpp.create_barcode("made up 0123456789", getattr(zxingcpp.BarcodeFormat, form))
    bars = Image.fromarray(np.asarray(code.to_image(scale=3)))
    image = Image.new("L", (900, 900), "white")
    image.paste(
        bars.resize((bars.width, 160), Image.Resampling.NEAREST), (450 - bars.width // 2, 370)
    )
    (found,) = read(image.rotate(angle, Image.Resampling.BICUBIC, fillcolor="white"))
    assert found.kind == "code" and share_inside((350, 400, 200, 100), found.box) == 1


def test_small_print_in_a_tall_screenshot(read):
    case = planted.in_screenshot((700, 2400), "email", 16, seed=2)
    assert [box.kind for box in read(case.image)].count("email") == 1


def test_a_line_is_read_whole_however_loose_its_outline():
    case = planted.in_photo(Image.new("RGB", (600, 300), "gray"), "card number", 16, 0, seed=3)
    left, top, right, bottom = np.add(case.box, (-10, -35, 10, 35))
    outline = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    line = LineReader().read(case.image, outline)
    assert [*filter(str.isdigit, line.text)] == [*filter(str.isdigit, case.text)]


def test_a_slanted_line_that_two_bands_share_is_found(read):
    case = planted.in_photo(Image.new("RGB", (60, 60), "gray"), "iban", 26, 45, seed=4)
    image = Image.new("RGB", (4032, 1700), "gray")
    image.paste(case.image, (1000, 920 - case.image.height // 2))
    assert [box.kind for box in read(image)].count("iban") == 1


def test_bands_cover_a_picture_and_overlap():
    for height in (32, 1024, 3008, 20_000):
        bands = list(line_search._bands(2016, height))
        assert (bands[0][0], bands[-1][1]) == (0, height)
        assert all(bands[n][1] - bands[n + 1][0] >= 32 for n in range(len(bands) - 1))


def test_the_same_characters_are_a_plate_on_a_car_and_not_over_a_door(read):
    image = written("AB12 CDE", (400, 300), (140, 200))
    assert read(image) == []
    assert [b.kind for b in read(image, [Region("car", 0.9, (20, 40, 360, 240))])] == [
        "number plate"
    ]


def test_a_passports_lines(read):
    assert [box.kind for box in read(specimen_passport())].count("identity document") == 2


@pytest.mark.parametrize(("form", "text"), [("QRCode", "made up"), ("EAN13", "4006381333931")])
def test_codes(read, form, text):
    code = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, form))
    image = Image.new("RGB", (500, 400), "white")
    image.paste(Image.fromarray(np.asarray(code.to_image(scale=3))), (100, 80))
    (box,) = read(image)
    assert box.kind == "code" and box.box[0] > 100 and box.box[1] >= 80


def test_the_finder_loses_its_subnormal_weights_and_finds_the_same(tmp_path, monkeypatch):
    def subnormal(path):
        tensors = map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
        # By their bits: after any training, this thread takes such numbers for zero.
        bits = (t.view("u4") & 0x7FFFFFFF for t in tensors if t.dtype == "float32")
        return sum(((own > 0) & (own < 0x800000)).sum() for own in bits)

    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path)
    copy = without_vanishing_weights(FINDER)
    assert subnormal(FINDER) > 0 and subnormal(copy) == 0
    pixels = np.asarray(written("AB12 CDE", (256, 96), (20, 30)), np.float32) / 127.5 - 1
    inputs = {"x": pixels.transpose(2, 0, 1)[None]}
    expected, found = (onnx_runtime.session(path).run(None, inputs)[0] for path in (FINDER, copy))
    assert expected.max() > 0.9
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_finder_needs_no_cache(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path / "a file")
    assert without_vanishing_weights(FINDER) == FINDER


def test_no_log_can_show_what_was_read():
    assert "secret" not in repr(lines.Line(np.zeros((4, 2)), "secret", 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        *((name, ["name"]) for name in ("Jane-Doe-clinic.jpg", "mark_brown.jpg", "Doe, Jane.jpg")),
        ("IMG_52.520008N_13.404954E.jpg", ["position"]),
        ("trip_-33.856784_151.215297.jpg", ["position"]),
        ("48,85837 2,29448.png", ["position"]),
        ("40.6892-74.0445 (2).heic", ["position"]),
        *((name, []) for name in ("Screenshot 2024-03-01 at 10.15.32.png", "v1.2.3_4.5.jpg")),
        *((name, []) for name in ("brown_bear.jpg", "sunset beach.jpg", "golden-gate-bridge.jpg")),
    ],
)
def test_a_files_name_in_any_case_or_order(name, kinds):
    assert kinds_in_a_name(name, OwnWords([])) == kinds


@pytest.mark.parametrize("angle", [0, 7, -20, 90])
def test_the_two_networks_give_what_rapidocr_gives(angle):
    page = specimen_passport().rotate(angle, Image.Resampling.BICUBIC).resize((800, 576))
    pixels, reference = np.asarray(page), witnesses.rapidocr(32)
    expected = reference(pixels[..., ::-1].copy(), use_det=True, use_rec=False).boxes
    found = LineNetwork().lines(pixels, line_search.SURE_LINES)
    assert sorted(np.array(found).tolist()) == sorted(expected.tolist()) != []
    strip = lines.Line(found[-1], "", 0).strip_of(page)
    read = reference(np.asarray(strip)[..., ::-1].copy(), use_det=False, use_rec=True)
    text, confidence, _ = CharacterNetwork().read(strip)
    assert (text, confidence) == (read.txts[0], pytest.approx(read.scores[0], abs=1e-3))


def test_only_an_outline_with_a_character_in_it_is_worth_a_closer_search():
    photo = written("Kartoffel 4471", (400, 200), (20, 20))
    outline = np.array([(12, 12), (240, 12), (240, 58), (12, 58)], np.float32)
    line = lines.Line(outline, "", 0)
    assert LineReader().shows_print(photo, line)
    assert not LineReader().shows_print(photo, line.moved((0, 99)))
