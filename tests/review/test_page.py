"""The review's list in a browser, against the real server."""

import threading
from pathlib import Path

import pytest
from drawn import CORNER, LINE, NEAR, files_in, scene
from playwright.sync_api import expect
from review_page import on_the_page

import privlens

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)>'\".png"


@pytest.fixture
def go_on(drawn, monkeypatch):
    """Until it is set, the scan waits at any photo with a dog in its corner."""
    event = threading.Event()

    def slow_for_dogs(photos, known, find=drawn.find):
        assert photos[0].image.getpixel((85, 85)) != (0, 0, 240) or event.wait(60)
        return find(photos, known)

    monkeypatch.setattr(drawn, "find", slow_for_dogs)
    return event


def test_the_riskiest_come_first_and_the_filters_counts_agree_with_the_cards(drawn):
    scene().save(Path("in", HOSTILE))
    for name, things in {"a": {"person": NEAR}, "b": {"iban": LINE}, "z": {"dog": CORNER}}.items():
        scene(**things).save(f"in/{name}.png")
    Path("in/cut.jpg").write_bytes(b"\xff\xd8\xff")
    with on_the_page() as page:
        expect(page.locator(".card")).to_have_count(5)
        assert page.names() == ["b.png", "a.png", "cut.jpg", HOSTILE, "z.png"]
        page.select_option("#kind", "person")
        assert (page.names(), page.inner_text(".card .kinds")) == (["a.png"], "1 person")
        assert page.locator("[data-count]").all_inner_texts() == ["0", "1", "0", "0", "0"]
        page.select_option("#kind", "")
        page.uncheck(".level-filter[value=high]")
        expect(page.locator("#kind")).to_contain_text("iban (0)")
        page.click("#accept-clean")
        expect(page.locator("#write")).to_have_text("Write 3 copies")
        page.client.decide("left out", "b.png")
        expect(page.locator("#tally")).to_have_text("3 accepted, 1 left out, 0 undecided")
        assert not Path("out").exists()
        page.write()
    assert set(files_in("out")) == {"a.png", "z.png", HOSTILE}


def test_during_the_scan_no_card_jumps_under_the_pointer(go_on):
    scene().save("in/a.png")
    scene(iban=LINE, dog=CORNER).save("in/z.png")
    with on_the_page() as page:
        expect(page.locator("#tally")).to_contain_text("Scanning: 1 of 2")
        page.hover(".card")
        go_on.set()
        expect(page.locator(".card")).to_have_count(2)
        assert page.names() == ["a.png", "z.png"]
        page.click("#sort")
        assert page.names() == ["z.png", "a.png"]


def test_an_open_editor_gets_the_photos_that_are_scanned_later(go_on):
    scene().save("in/a.png")
    scene(iban=LINE, dog=CORNER).save("in/z.png")
    with on_the_page() as page:
        page.open("a.png")
        go_on.set()
        expect(page.locator("#next")).to_have_attribute("aria-disabled", "false")
        page.keys("j")
        page.wait_until_seen("z.png")


def test_a_dropped_poll_is_told_only_while_it_lasts_and_an_old_tab_gets_words(drawn):
    scene().save("in/Marla Quennick.png")
    with on_the_page("Quennick", expected=["ERR_FAILED", "403", "/earlier/"]) as page:
        expect(page.locator("#teach")).to_be_hidden()  # it is private by its name
        page.route("**/changes/*", lambda route: route.abort())
        expect(page.locator("#editor .connection")).to_contain_text("does not answer")
        page.unroute("**/changes/*")
        expect(page.locator("#editor .connection")).to_be_hidden()
        page.goto(page.client.address.rsplit("/", 2)[0] + "/earlier/")
        assert page.inner_text("body").startswith("Open the address that `privlens review` has")


def test_all_else_that_is_in_the_folder_is_shown_and_a_copy_can_be_removed(drawn):
    scene(dog=NEAR).save("gone.png")
    privlens.clean("gone.png", "out")
    Path("gone.png").unlink()
    Path("out/notes.txt").write_text("mine")
    scene().save("in/a.png")
    with on_the_page() as page:
        expect(page.locator("#also")).to_contain_text("did not write 1 file there, such as notes")
        page.wait_for_function("() => document.querySelector('#also img')?.naturalWidth")
        page.click("#also [data-action='left out']")
        expect(page.locator("#write")).to_have_text("Write 0 copies, remove 1")
        page.write()
        expect(page.locator("#also .card")).to_have_count(0)
    assert list(files_in("out")) == ["notes.txt"]
