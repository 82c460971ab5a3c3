"""Text and codes. Every number and address here is made up, or a published example."""

import numpy as np
import onnx
import planted
import pytest
import zxingcpp
from everyday import packaged, specimen_passport, written
from PIL import Image

from privlens.core.geometry import share_inside
from privlens.core.regions import Region
from privlens.images.photos import read_photo
from privlens.vision import onnx_runtime
from privlens.vision.exported import cache
from privlens.vision.finder import Observation
from privlens.vision.text import lines
from privlens.vision.text.finder import TextFinder
from privlens.vision.text.kinds import SURE
from privlens.vision.text.networks import FINDER, without_vanishing_weights
from privlens.vision.text.plates import plate_characters
from privlens.vision.text.recognisers import spans_in

pytestmark = pytest.mark.xdist_group("text")
EXAMPLES = {
    "card number": [
        "4111 1111 1111 1111",
        "4111-1111-1111-1111 12/27",
        "Amex 3782 822463 10005",
        "5555555555554444",
        "4O12 8888 8888 1881",
    ],
    "iban": [
        "GB82 WEST 1234 5698 7654 32",
        "IBAN:DE89370400440532013000 BIC COBADEFF",
        "de89 37O4 0044 0532 0130 00",
    ],
    "email": ["a.sample@example.org", "write to Someone @ example.co.uk"],
    "phone number": ["+44 20 7946 0123", "(202) 555-0142", "020 7946 0123", "Tel. 555 01 42"],
    "identity document": [
        "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
        "L898902C36UTO7408122F1204159ZE184226B<<<<<10",
    ],
}
HARMLESS = [
    "4111 1111 1111 1112",  # their check digits fail
    "GB82 WEST 1234 5698 7654 33",
    "JOE'S DINER OPEN 09.00 - 17.30",
    "01.02.2024 10:45:12",
    "ISBN 978-3-16-148410-0",
    "follow @example",
    "Total 1 234 567.89",
    "<<< BACK",
]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [(text, {kind}) for kind, texts in EXAMPLES.items() for text in texts]
    + [(text, set()) for text in HARMLESS],
)
def test_kinds_in_a_line(text, kinds):
    assert {span.kind for span in spans_in(text)} == kinds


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


def test_small_print_in_a_tall_screenshot(read):
    case = planted.in_screenshot((700, 2400), "email", 16, seed=2)
    assert [box.kind for box in read(case.image)] == ["email"]


def test_a_line_is_read_whole_however_loose_its_outline():
    case = planted.in_photo(Image.new("RGB", (600, 300), "gray"), "card number", 16, 0, seed=3)
    left, top, right, bottom = np.add(case.box, (-10, -35, 10, 35))
    outline = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    line = lines.LineReader().read(case.image, outline)
    assert [*filter(str.isdigit, line.text)] == [*filter(str.isdigit, case.text)]


def test_a_slanted_line_that_two_bands_share_is_found(read):
    case = planted.in_photo(Image.new("RGB", (60, 60), "gray"), "iban", 26, 45, seed=4)
    image = Image.new("RGB", (4032, 1700), "gray")
    image.paste(case.image, (1000, 920 - case.image.height // 2))
    assert [box.kind for box in read(image)] == ["iban"]


def test_bands_cover_a_picture_and_overlap():
    for height in (32, 1024, 3008, 20_000):
        bands = list(lines._bands(2016, height))
        assert (bands[0][0], bands[-1][1]) == (0, height)
        assert all(bands[n][1] - bands[n + 1][0] >= 32 for n in range(len(bands) - 1))


def test_the_same_characters_are_a_plate_on_a_car_and_not_over_a_door(read):
    image = written("AB12 CDE", (400, 300), (140, 200))
    assert read(image) == []
    assert [b.kind for b in read(image, [Region("car", 0.9, (20, 40, 360, 240))])] == [
        "number plate"
    ]


def test_a_passports_lines(read):
    assert [box.kind for box in read(specimen_passport())] == ["identity document"] * 2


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
        return sum(((t != 0) & (abs(t) < np.finfo("float32").tiny)).sum() for t in tensors)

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
