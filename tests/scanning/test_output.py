"""What `scan` prints and writes."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from browser import opened
from drawn import CLOSE, CORNER, LINE, NEAR, scene
from workspace import ROOT

WITH_DRAWN_SCENES = """
import drawn
from privlens import cli
from privlens.scanning import judges
judges.DefaultFinder = lambda *_: drawn.DrawnFinder()
cli.main()
"""


@pytest.fixture
def hook(run):
    """An upload hook on a folder that holds one public photo."""
    scene(dog=NEAR).save("in/dog.png")
    return lambda *more: run("scan in --fail-on-private", *more)


def test_a_photo_is_never_an_output(hook):
    assert "dog.png: name a file to write" in str(
        hook("--csv", "in/dog.png", "in/dog.png").exception
    )


def test_a_files_name_cannot_steer_the_terminal(hook):
    Path("in/\x1b[31m.jpg").write_text("not a photo")
    assert "\x1b" not in (printed := hook().stdout) and "\\x1b[31m.jpg" in printed


@pytest.mark.parametrize("option", ["--csv", "--html"])
@pytest.mark.parametrize("name", ["clip.mov", "IMG_0001", "labels.csv", "link"])
def test_only_an_earlier_output_is_replaced(hook, option, name):
    Path("kept").write_text("the user's")
    Path(name).symlink_to("kept") if name == "link" else Path(name).write_text("the user's")
    assert "is no earlier output" in str(hook(option, name).exception)
    assert Path(name).read_text() == "the user's"


def test_links_and_pipes_are_written_through(hook):
    Path("link").symlink_to("real.csv")
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        page = pool.submit(Path("pipe").read_text)
        assert hook("--csv", "link", "--html", "pipe").exit_code == 0
        assert "dog.png" in page.result()
    assert Path("link").is_symlink() and Path("pipe").is_fifo()
    assert "dog.png,public" in Path("real.csv").read_text()


def test_a_closed_pipe_and_a_narrow_code_page_cost_nothing(hook):
    Path("in/dog.png").rename("in/Łódź.png")
    command = [sys.executable, "-c", WITH_DRAWN_SCENES, "scan", "in", "--fail-on-private", "--csv"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests/helpers")}
    with Path("out.txt").open("w") as out:
        narrow = environment | {"PYTHONIOENCODING": "ascii"}
        whole = subprocess.Popen([*command, "/dev/stdout"], stdout=out, env=narrow)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    cut = subprocess.Popen([*command, "s.csv"], env=environment, **pipes)
    cut.stdout.close()
    assert (whole.wait(), cut.wait()) == (0, 0)
    assert "Łódź.png,public" in Path("s.csv").read_text("utf-8")
    printed = Path("out.txt").read_text("utf-8")
    assert re.search(r"public +in/\\u0141", printed) and "Łódź.png,public" in printed


@pytest.mark.slow
def test_the_gallery_ties_boxes_to_kinds_enlarges_pictures_and_survives_back(drawn, run):
    scene(person=CLOSE, iban=LINE, home_interior=CORNER).save("in/a.png")
    scene().save("in/b.png")
    run("scan in --html s.html")
    with opened(Path("s.html").absolute(), expected=["about:blank"]) as page:
        card = page.locator(".card").first
        on_boxes = {b.get_attribute("title"): b.inner_text() for b in card.locator(".box").all()}
        kinds = card.locator(".kind").all_inner_texts()
        assert {f"{number} {kind}" for kind, number in on_boxes.items()} == {"1 iban", "2 person"}
        assert {"1 iban", "2 person"} < set(kinds) and "(no box: it is of" in kinds[-1]
        card.locator(".picture").press("Enter")
        sizes = [
            page.locator(f"{where} .picture").first.bounding_box() for where in ("dialog", ".card")
        ]
        assert sizes[0]["width"] > 1.8 * sizes[1]["width"]
        page.keyboard.press("Escape")
        page.check("#to-check")
        page.goto("about:blank")
        page.go_back()
        page.wait_for_timeout(100)
        assert page.locator(".card:visible").count() == 2 - page.is_checked("#to-check")
