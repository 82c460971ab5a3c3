"""What a file holds besides the picture that it shows is looked at, or it is not public."""

import io
import random
import re
from pathlib import Path

import numpy as np
import pytest
from carriers import (
    pixel_chunk,
    png,
    video,
    with_original_in_xmp,
    with_position,
    with_segment,
    with_thumbnail,
)
from drawn import CLOSE, NEAR, files_in, scene, showing
from loopback import encoded
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import privlens

DOG, PERSON = scene(dog=NEAR), scene(person=CLOSE)


def faint(image, alpha):
    image = image.convert("RGBA")
    image.putalpha(alpha)
    return encoded(image, "PNG")


def frames(kind, *images):
    return encoded(DOG.copy(), kind, save_all=True, append_images=[each.copy() for each in images])


CARRIERS = {
    "thumbnail.jpg": (with_thumbnail(DOG, PERSON), r"private .*\(in its thumbnail\)"),
    "after-its-end.jpg": (encoded(DOG) + encoded(PERSON), r"private .*\(in a further picture\)"),
    "gain-map.jpg": (frames("MPO", PERSON), "private .*one person"),
    "extended-xmp.jpg": (with_original_in_xmp(DOG, PERSON), "private .*one person"),
    "after-its-end.png": (encoded(DOG, "PNG") + encoded(PERSON, "PNG"), "private .*one person"),
    "leftover.png": (
        encoded(DOG, "PNG") + random.Random(0).randbytes(9000),
        "unreadable .*no viewer",
    ),
    "more-rows.png": (png(100, 100, [*np.array(DOG), *np.array(PERSON)]), "unreadable .*no viewer"),
    "second-idat.png": (
        png(100, 100, np.array(DOG), after=pixel_chunk(np.array(PERSON))),
        "unreadable",
    ),
    "second.gif": (frames("GIF", PERSON), r"private .*one person.*\(in frame 2\)"),
    "third.tif": (frames("TIFF", DOG, PERSON), r"private .*\(in frame 3\)"),
    "under.png": (faint(PERSON, 0), r"private .*\(under transparency\)"),
    "long.gif": (
        frames("GIF", *(scene(dog=(n * 5, 50, 30, 30)) for n in range(12))),
        "not looked at in full",
    ),
}
OTHERS = {
    "broken.png": (b"not a photo", "unreadable .*broken.png"),
    "portrait.jp2": (encoded(PERSON, "JPEG2000"), "unreadable .*portrait.jp2"),
    "clip": (b"\0\0\0\x14ftypqt  ", "unreadable .*clip"),
    "scan.pdf": (b"%PDF-1.4", "unreadable .*scan.pdf"),
    ".hidden/person.png": (encoded(PERSON, "PNG"), "private .*person.png"),
    "thread.png": (encoded(Image.new("RGB", (1, 60_000)), "PNG"), "unreadable .*as long as"),
    "moving.jpg": (encoded(DOG) + b"\0\0\0\x18ftypmp42" + bytes(12), "unreadable .*video"),
}


@pytest.mark.parametrize("name", CARRIERS | OTHERS)
def test_a_hook_passes_nothing_that_is_private_or_was_not_looked_at(run, name):
    content, words = (CARRIERS | OTHERS)[name]
    (path := Path("in", name)).parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    DOG.save("in/dog.png")
    done = run("scan in --fail-on-private")
    assert done.exit_code == 1
    assert re.search(words, done.stdout) and re.search("public .*dog.png", done.stdout)


@pytest.mark.parametrize("name", CARRIERS)
def test_a_copy_holds_only_what_is_shown(drawn, name):
    Path("in", name).write_bytes(CARRIERS[name][0])
    (result,) = privlens.clean("in", "out")
    (again,) = privlens.Scanner().scan("out")
    assert (result.status, again.verdict, again.notes) == ("clean", "public", [])
    assert showing(result.copy) <= {"dog"} and len(files_in("out")[name]) < 32_000


def test_the_thumbnail_of_an_image_in_memory_is_looked_at_too(drawn):
    image = Image.open(io.BytesIO(CARRIERS["thumbnail.jpg"][0]))
    assert next(privlens.Scanner().scan(image)).verdict == "private"


def test_faint_pixels_are_covered_too(drawn):
    Path("in/a.png").write_bytes(faint(PERSON, 3))
    (result,) = privlens.clean("in", "out")
    assert (result.status, showing(result.copy)) == ("clean", set())


def test_a_motion_photos_video_is_looked_at(drawn, tmp_path):
    for name, last in (("a.jpg", DOG), ("b.jpg", PERSON)):
        Path("in", name).write_bytes(encoded(DOG) + video([DOG] * 9 + [last] * 3, tmp_path))
    harmless, private = privlens.Scanner().scan("in")
    assert (harmless.verdict, private.reasons) == (
        "public",
        ["one person, close up (in its video)"],
    )
    assert "holds a video" in harmless.notes[0]


def test_a_thumbnail_that_repeats_the_photo_costs_no_second_look(drawn):
    large = DOG.resize((800, 800))
    Path("in/a.jpg").write_bytes(with_thumbnail(large, large.resize((160, 160))))
    (result,) = privlens.Scanner().scan("in")
    assert (result.verdict, result.notes, drawn.looks) == (
        "public",
        ["thumbnail in the metadata"],
        1,
    )


def test_a_position_is_a_medium_finding_that_can_be_ignored(drawn):
    Path("in/a.jpg").write_bytes(with_position(DOG))
    (result,) = privlens.Scanner().scan("in")
    assert (result.verdict, result.reasons) == ("private", ["GPS position"])
    assert result.findings == [privlens.Finding("position", "medium")]
    (result,) = privlens.Scanner(ignore="position").scan("in")
    assert (result.verdict, result.notes) == ("public", ["GPS position in the metadata"])
    assert [result.status for result in privlens.clean("in", "out")] == ["clean"]


def test_content_credentials_get_a_note(drawn):
    box = b"JP\0\1\0\0\0\1\0\0\0\x40jumb\0\0\0\x1ejumdc2pa" + bytes(20)
    Path("in/a.jpg").write_bytes(with_segment(encoded(DOG), 0xEB, box))
    assert next(privlens.Scanner().scan("in")).notes == ["content credentials in the metadata"]


def test_a_hook_passes_public_photos_and_counts_files_without_pictures(run):
    Path("in/notes.txt").write_text("a dog")
    Path("in/still.gif").write_bytes(frames("GIF", DOG.point(lambda value: value + 1)))
    for _ in range(2):  # the second finds the first one's outputs
        done = run("scan in --fail-on-private --csv in/s.csv --html in/s.html")
        assert done.exit_code == 0
        assert "1 public, 0 unreadable; not looked at: " in done.stderr


def in_xmp(properties):
    return f'<x:xmpmeta><rdf:Description xmlns:exif="e" {properties}/></x:xmpmeta>'.encode()


def as_a_raw_profile(kind, data):
    info = PngInfo()
    info.add_text(f"Raw profile type {kind}", f"\n{kind}\n{len(data)}\n{data.hex()}\n", zip=True)
    return encoded(DOG, "PNG", pnginfo=info)


@pytest.mark.parametrize(("latitude", "verdict"), [("51,30.5N", "private"), ("0,0.0N", "public")])
def test_a_position_is_found_wherever_xmp_may_lie(drawn, latitude, verdict):
    xmp, photo = in_xmp(f'exif:GPSLatitude="{latitude}"'), encoded(DOG)
    plain = b"http://ns.adobe.com/xap/1.0/\0"
    extended = b"http://ns.adobe.com/xmp/extension/\0" + bytes(40)
    files = {
        "extended.jpg": with_segment(photo, 0xE1, extended + xmp),
        "first.jpg": with_segment(with_segment(photo, 0xE1, plain + in_xmp("")), 0xE1, plain + xmp),
        "raw.png": as_a_raw_profile("xmp", xmp),
        **{"a.jpg": photo, "a.jpg.xmp": xmp, "b.jpg": photo, "b.XMP": xmp},
    }
    for name, data in files.items():
        Path("in", name).write_bytes(data)
    assert [result.verdict for result in privlens.Scanner().scan("in")] == [verdict] * 5
    privlens.clean("in", "out")
    assert [result.verdict for result in privlens.Scanner().scan("out")] == ["public"] * 5


def test_a_position_is_found_in_exif_within_a_pngs_texts(drawn):
    exif = Image.open(io.BytesIO(with_position(DOG))).info["exif"]
    Path("in/a.png").write_bytes(as_a_raw_profile("APP1", exif))
    assert next(privlens.Scanner().scan("in")).reasons == ["GPS position"]
