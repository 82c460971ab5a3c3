"""The review's server: its guards, what it saves, and what it writes."""

import http.client
import io
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pillow_heif
import pytest
import requests
from drawn import CORNER, NEAR, files_in, scene, showing
from PIL import ExifTags, Image
from reviewing import Client, review
from workspace import HELPERS

import privlens
from privlens.images.photos import read_photo

WITH_DRAWN_SCENES = """
import drawn
from privlens import cli
from privlens.scanning import judges
judges.DefaultFinder = lambda *_: drawn.DrawnFinder()
cli.main()
"""


@pytest.fixture
def client(drawn):
    scene(person=NEAR, dog=CORNER).save("in/a.png")
    with review() as running:
        running.settled()
        yield running


def test_strangers_are_refused_and_nothing_may_be_cached_or_loaded(client):
    url = urlsplit(client.address)
    root, body = f"http://{url.netloc}", {"seen": {0: ""}, "decision": "left out"}
    refused = [
        requests.get(f"{root}/", timeout=30),
        requests.get(f"{root}/{'x' * 32}/photos/0/original", timeout=30),
        requests.get(f"{root}/é/", timeout=30),
        client.get("photos/0/original", headers={"Host": f"example.org:{url.port}"}),
        *(
            client.post("decisions", body, headers={"Origin": origin})
            for origin in ("http://example.org", "null", f"http://127.0.0.1:{url.port + 1}")
        ),
    ]
    assert {answer.status_code for answer in refused} == {403}
    assert client.settled()["a.png"]["decision"] == "undecided"
    served = [client.get(path) for path in ("", "files/list.js", "photos/0/copy", "changes/0")]
    served.append(client.post("decisions", body, headers={"Origin": root}))
    assert url.hostname == "127.0.0.1" and all(answer.ok for answer in served)
    for answer in served + refused:
        assert answer.headers["Cache-Control"] == "no-store"
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_only_the_given_photos_are_served_and_only_by_id(client):
    url = urlsplit(client.address)
    for path in (
        "photos/1/original",
        "photos/-1",
        "photos/in/a.png",
        "files/../server.py",
        "files/server.py",
    ):
        connection = http.client.HTTPConnection(
            url.netloc, timeout=30
        )  # it leaves the path as it is
        connection.request("GET", url.path + path)
        assert connection.getresponse().status == 404


def test_a_request_that_is_malformed_or_too_large_changes_nothing(client):
    before = client.get("photos/0").json()

    def edit(action="add", **more):
        body = {"picture": before["picture"], "action": action} | more
        return client.post("photos/0/edits", body)

    def raw(data, kind="application/json"):
        address = client.address + "photos/0/edits"
        return requests.post(address, data, headers={"Content-Type": kind}, timeout=30)

    answers = [
        (400, raw("{")),
        (400, raw("[" * 100_000)),
        (400, raw('{"picture": "", "action": "add", "box": [NaN, 0, 5, 5]}')),
        (415, raw('{"picture": "", "action": "reset"}', "text/plain")),
        (413, raw(" " * 2_000_001)),
        (400, edit(box=[0, 0, -5, 5])),
        (400, edit(box=[0, 0, 5, 5], path="b.png")),
        (422, edit(box=[500, 500, 5, 5])),
        (409, edit(box=[0, 0, 5, 5], picture="another")),
        (409, edit("show", thing="gone")),
        (409, client.post("decisions", {"seen": {0: "an earlier copy"}, "decision": "accepted"})),
        (404, client.post("decisions", {"seen": {0: "", 9: ""}, "decision": "left out"})),
    ]
    assert [(a.status_code, bool(a.json()["error"])) for _, a in answers] == [
        (s, True) for s, _ in answers
    ]
    assert client.get("photos/0").json() == before


def test_nothing_is_written_until_it_is_accepted_and_asked_for(client):
    assert client.write() and not Path("out").exists()
    client.decide("accepted", "a.png")
    assert not Path("out").exists()
    assert not client.write()["a.png"]["due"] and showing("out/a.png") == {"dog"}
    client.decide("left out", "a.png")
    assert client.write() and not files_in("out")


def test_another_picture_in_the_same_file_gets_neither_the_edits_nor_the_acceptance(client):
    client.draw("a.png", CORNER)
    client.decide("accepted", "a.png")
    scene(person=(50, 5, 40, 40)).save("in/a.png")
    photo = client.write()["a.png"]
    assert (photo["decision"], files_in("out")) == ("undecided", {})
    assert [cover["box"][0] for cover in client.detail("a.png")["switches"]] == [48]


def test_a_second_review_of_one_folder_is_refused(client):
    with pytest.raises(privlens.PrivlensError, match="another `privlens review`"), review():
        pass


@pytest.mark.parametrize("style", ["solid", "soft"])
def test_the_preview_is_what_is_written_in_every_orientation_and_format(drawn, style):
    image, box = scene((160, 100), dog=(100, 10, 40, 30), tv=(10, 60, 30, 30)), [0, 0, 50, 50]
    for number, suffix in enumerate(["jpg", "png", "webp", "tif", "avif", "jpg", "jpg", "heic"], 1):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = number
        saved = pillow_heif.from_pillow(image) if suffix == "heic" else image
        saved.save(f"in/{number}.{suffix}", exif=exif.tobytes(), quality=95)
    with review(style=style, record=Path("plan.json")) as client:
        for name in client.settled():
            client.draw(name, box)
        photos = client.share(*client.settled())
        for name, photo in photos.items():
            written = read_photo(Path("out", name.replace("heic", "jpg"))).image
            original = read_photo(Path("in", name)).image
            assert list(written.size) == photo["size"]
            assert style == "soft" or np.abs(np.asarray(written, int)[5:45, 5:45] - 48).max() < 6
            for which, expected in (("copy", written), ("original", original)):
                for address in (photo[which], photo[which] + "&size=small"):
                    shown = np.asarray(Image.open(io.BytesIO(client.get(address).content)), int)
                    assert np.abs(shown - expected).mean() < 2, (name, address)
    privlens.clean(plan="plan.json", out="again")
    assert files_in("again") == files_in("out")


def test_the_command_opens_the_browser_and_loses_no_edit_when_it_is_killed(drawn):
    scene(person=NEAR).save("in/a.png")
    Path("browser").write_text('#!/bin/sh\necho "$1"\n')
    Path("browser").chmod(0o755)
    environment = os.environ | {"PYTHONPATH": HELPERS, "BROWSER": "./browser"}
    command = [sys.executable, "-c", WITH_DRAWN_SCENES, "review", "in", "--out", "out"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed, _, opened = (process.stdout.readline().split()[-1] for _ in range(3))
            first = Client(printed)
            assert printed.split("/")[3] not in opened  # other accounts can read a command line
            once, twice = (requests.get(opened, timeout=30) for _ in range(2))
            assert (once.status_code, once.url) == (200, printed)
            assert (twice.status_code, twice.url) == (403, opened) and "been used" in twice.text
            assert first.draw("a.png", CORNER)
        finally:
            process.send_signal(signal.SIGKILL)
    with review() as client:
        assert client.address.split("/")[3] != printed.split("/")[3]
        assert client.detail("a.png")["switches"][-1]["box"] == list(CORNER)
    assert drawn.looks == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopped_while_it_writes_and_scans_it_leaves_no_debris_and_says_what_is_unwritten(
    drawn, how
):
    for number in range(4):
        scene(person=(number, 5, 30, 30)).save(f"in/{number}.png")
    with review() as client:
        client.decide("accepted", *client.settled())
    scene(dog=NEAR).save("in/slow.png")
    slowly = """
import drawn, os, time
def link(*given, link=os.link, **more):
    print("writing", flush=True)
    time.sleep(1)
    link(*given, **more)
os.link = link
drawn.DrawnFinder.find = lambda *_: time.sleep(600)
"""
    command = [sys.executable, "-c", slowly + WITH_DRAWN_SCENES, "review", "in", "--out", "out"]
    with subprocess.Popen(
        [*command, "--no-browser"],
        env=os.environ | {"PYTHONPATH": HELPERS},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            Client(process.stdout.readline().split()[-1]).post("write", {})
            assert [process.stdout.readline() for _ in range(2)][1] == "writing\n"
            process.send_signal(how)
            printed = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    if how == signal.SIGINT:
        assert (
            printed.startswith("Stopping") and "3 to write or remove, such as in/1.png" in printed
        )
        assert (process.returncode, list(files_in("out"))) == (1, ["0.png"])
    elif sys.platform == "linux":
        assert not files_in("out")
    with review() as client:
        client.write()
    assert sorted(files_in("out")) == ["0.png", "1.png", "2.png", "3.png"]
