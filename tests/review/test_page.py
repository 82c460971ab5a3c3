"""The review's page in a browser, against the real server, down to the pixels that are written."""

import threading
from pathlib import Path

import numpy as np
import pytest
from browser import opened
from drawn import CLOSE, CORNER, LINE, NEAR, files_in, scene, showing
from PIL import Image
from playwright.sync_api import expect
from reviewing import review

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)>'\".png"


def painted(path):
    """The box around the fill."""
    rows, columns = (np.asarray(Image.open(path)) == 48).all(2).nonzero()
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def drag(page, start, end):
    """In the pixels of a photo that has 100 on each side."""
    stage = page.locator("#stage").bounding_box()
    start, end = (
        (stage["x"] + x * stage["width"] / 100, stage["y"] + y * stage["height"] / 100)
        for x, y in (start, end)
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def names(page):
    return [Path(name).name for name in page.locator(".card .id").all_inner_texts()]


def write(page):
    page.click("#write")
    expect(page.locator("#message")).to_contain_text("Wrote")


def test_the_riskiest_come_first_while_others_are_scanned_and_filters_agree_with_cards(
    drawn, monkeypatch
):
    go_on = threading.Event()

    def slow_for_dogs(photos, known, find=drawn.find):
        assert photos[0].image.getpixel((85, 85)) != (0, 0, 240) or go_on.wait(60)
        return find(photos, known)

    monkeypatch.setattr(drawn, "find", slow_for_dogs)
    scene().save(Path("in", HOSTILE))
    for name, things in {"a": {"person": NEAR}, "b": {"iban": LINE}, "z": {"dog": CORNER}}.items():
        scene(**things).save(f"in/{name}.png")
    Path("in/cut.jpg").write_bytes(b"\xff\xd8\xff")
    with review() as client, opened(client.address) as page:
        expect(page.locator("#tally")).to_contain_text("Scanning: 4 of 5")
        assert names(page) == ["b.png", "a.png", "cut.jpg", HOSTILE]
        go_on.set()
        expect(page.locator(".card")).to_have_count(5)
        page.select_option("#kind", "person")
        assert (names(page), page.inner_text(".card .kinds")) == (["a.png"], "person")
        page.select_option("#kind", "")
        page.uncheck(".level-filter[value=high]")
        page.click("#accept-clean")
        expect(page.locator("#write")).to_have_text("Write 3 copies")
        assert not Path("out").exists()
        write(page)
    assert set(files_in("out")) == {"a.png", "z.png", HOSTILE}


def test_regions_are_moved_resized_switched_off_and_drawn_with_undo(drawn):
    scene(person=NEAR).save("in/a.png")
    with review() as client, opened(client.address) as page:

        def written():
            expect(page.locator("#saved")).to_have_text("Saved")
            page.click("#close")
            write(page)
            page.click("[data-action=edit]")
            expect(page.locator("#editor")).to_be_visible()
            return painted("out/a.png")

        page.click("[data-action=accepted]")
        page.click("[data-action=edit]")
        expect(page.locator(".region")).to_have_count(1)
        drag(page, (20, 20), (30, 40))
        assert written() == (13, 23, 34, 34)
        page.click(".region")
        drag(page, (47, 57), (60, 70))
        assert written() == (13, 23, 47, 47)
        page.uncheck("#switches input")
        drag(page, (20, 30), (30, 45))
        expect(page.locator("#about")).to_contain_text("still private")
        assert written() == (20, 30, 10, 15)
        for _ in range(4):
            page.click("#undo")
        page.click("#redo")
        assert written() == (13, 23, 34, 34)


def test_by_keyboard_alone_on_a_phone_in_the_dark(drawn):
    scene(person=NEAR, home_interior=CORNER).save("in/a.png")
    scene(dog=CLOSE).save("in/b.png")
    with review() as client, opened(client.address) as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.emulate_media(color_scheme="dark")
        expect(page.locator(".card")).to_have_count(2)

        def tab_to(selector, key="Tab"):
            for _ in range(30):
                if page.evaluate("s => document.activeElement.matches(s)", selector):
                    return page.keyboard.press("Enter")
                page.keyboard.press(key)
            pytest.fail(f"{selector} cannot be reached")

        tab_to("[data-action=edit]")
        expect(page.locator("#accept")).to_have_text("Accept all the same")
        widths = page.evaluate("[document.documentElement.scrollWidth, editor.scrollWidth]")
        assert max(widths) <= 360
        assert page.evaluate("getComputedStyle(editor).backgroundColor") == "rgb(21, 24, 30)"
        page.keyboard.press("a")
        expect(page.locator("#name")).to_have_text("in/b.png")
        for key in ["n", *["ArrowLeft"] * 5, *["Shift+ArrowDown"] * 3, "Space", "Control+z", "a"]:
            page.keyboard.press(key)
        expect(page.locator("#write")).to_have_text("Write 2 copies")
        expect(page.locator("#editor")).to_be_hidden()
        tab_to("#write", "Shift+Tab")
        expect(page.locator("#message")).to_have_text("Wrote 2 copies.")
    assert (showing("out/a.png"), painted("out/b.png")) == (set(), (35, 40, 20, 23))


def test_disagreeing_teaches_the_profile_and_says_what_else_changes(drawn):
    for name, things in {"a": {"dog": NEAR}, "b": {"dog": CLOSE}, "c": {}}.items():
        scene(**things).save(f"in/{name}.png")
    with review() as client, opened(client.address) as page:
        client.settled()
        looks = drawn.looks
        page.click(".card:has-text('a.png') [data-action=edit]")
        page.click("text=To me, this photo is private")
        expect(page.locator("#editor .message")).to_have_text(
            "Taught. This photo is now private. "
            "That changes 1 other verdict: in/b.png is now private"
        )
        expect(page.locator("#switches label")).to_have_text("1. dog")
        client.settled()
    assert drawn.looks == looks + 4  # the two with dogs are planned and verified again
    with review() as client:
        assert [photo["verdict"] for photo in client.settled().values()] == [
            "private",
            "private",
            "public",
        ]
    assert drawn.looks == looks + 4 and Path("privlens-profile.json").exists()
