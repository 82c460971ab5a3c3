"""The editor in a browser, against the real server, down to the pixels that are written."""

from pathlib import Path

import pytest
from drawn import CLOSE, CORNER, LINE, NEAR, files_in, group, scene, seen_of, showing
from playwright.sync_api import expect
from review_page import PHONE, on_the_page, painted

pytestmark = pytest.mark.slow
THREE = [((10 + 100 * n, 20, 70, 170), (30 + 100 * n, 24, 30, 30)) for n in range(3)]
PERSON = (3, 3, 34, 34)  # what is painted for someone NEAR


@pytest.fixture
def two(drawn):
    scene(person=NEAR).save("in/a.png")
    scene(person=NEAR, dog=CORNER).save("in/b.png")


def edits_of(page, name):
    return page.client.detail(name)["hasEdits"]


@pytest.mark.parametrize("how", ["mouse", "touch", "keyboard"])
def test_one_tap_keeps_one_person_of_a_group(people, how):
    group(*THREE).save("in/a.png")
    with on_the_page("a.png", **(PHONE if how == "touch" else {})) as page:
        assert page.locator("#numbers span").all_inner_texts() == ["1", "2", "3"]
        if how == "keyboard":
            page.get_by_label("2. person", exact=True).press("Space")
        else:
            tap = page.touchscreen.tap if how == "touch" else page.mouse.click
            tap(*page.on_screen(145, 120))
        expect(page.locator("#about")).to_contain_text("shown by your choice: person")
        assert seen_of(page.accept_and_write()) == [(0, 0), seen_of("in/a.png")[1], (0, 0)]


def test_a_click_on_a_face_means_its_own_person_and_not_the_neighbour_whose_box_holds_it(people):
    # She is in front. Her box is the larger, and his holds her face.
    his, hers = ((100, 10, 70, 80), (104, 12, 24, 24)), ((135, 40, 120, 155), (138, 44, 26, 26))
    group(his, hers).save("in/a.png")
    with on_the_page("a.png") as page:
        page.mouse.click(*page.on_screen(150, 56))
        him, her, _ = seen_of(page.accept_and_write())
    assert (him[1], her[1]) == (0, 26 * 26)


def test_the_child_that_someone_holds_stays_covered(people):
    people.unseen = [1]
    adult, child = ((60, 10, 120, 185), (100, 14, 40, 40)), ((90, 80, 60, 100), (105, 84, 28, 28))
    group(adult, child).save("in/a.png")
    with on_the_page("a.png") as page:
        page.click("#switches label:has-text('person')")
        assert [face for _, face in seen_of(page.accept_and_write())] == [40 * 40, 0, 0]


def test_a_drag_draws_unless_it_starts_on_the_painted_shape_of_the_selected_cover(people):
    triangle = (20, 20), (200, 20), (20, 190)
    people.outlines = {0: ((16, 16), (212, 16), (16, 199))}
    group((triangle, (24, 24, 30, 30))).save("in/a.png")
    with on_the_page("a.png") as page:
        page.drag((60, 80), (90, 100))  # on the person, who is not selected
        page.at_rest()
        page.click("[aria-label='Move 1. person']")
        page.drag((170, 150), (190, 180))  # within their box, beside them
        expect(page.locator("#switches [data-action=delete]:visible")).to_have_count(2)
        assert seen_of(page.accept_and_write())[0] == (0, 0)


def test_a_swipe_scrolls_and_a_pinch_zooms_and_neither_moves_or_uncovers(drawn):
    scene(person=CLOSE).save("in/a.png")
    with on_the_page("a.png", **PHONE) as page:
        page.swipe(((30, 55), (30, 10)))
        page.wait_for_function("() => editor.scrollTop > 20")
        page.swipe(((25, 50), (5, 50)), ((35, 50), (90, 50)))
        page.wait_for_function("() => visualViewport.scale > 1.2")
        page.at_rest()
        assert not edits_of(page, "a.png")


def test_a_double_tap_zooms_and_uncovers_nobody(drawn):
    scene(person=CLOSE).save("in/a.png")
    with on_the_page("a.png") as page:
        page.mouse.dblclick(*page.on_screen(30, 30))
        page.at_rest()
        assert page.input_value("#zoom") == "4" and not edits_of(page, "a.png")


def test_a_cover_that_is_moved_off_needs_a_new_decision_and_undo_restores_the_old(two):
    with on_the_page("a.png") as page:
        page.client.share("a.png")
        page.click("[aria-label='Move 1. person']")
        page.drag((20, 20), (30, 40))
        expect(page.locator("#about")).to_contain_text("shows again since you accepted it: person")
        expect(page.locator("#accept")).to_have_attribute("aria-pressed", "false")
        page.client.write()
        # Until that decision, the accepted copy has the cover in both places.
        assert painted("out/a.png") == (3, 3, 44, 54)
        assert not showing("out/a.png")
        page.click("#undo")
        expect(page.locator("#accept")).to_have_attribute("aria-pressed", "true")
        page.click("#redo")
        page.at_rest()
        page.click("[aria-label='Move 2. person']")
        page.drag((48, 58), (61, 71))  # by its corner
        assert painted(page.accept_and_write()) == (13, 23, 47, 47)


@pytest.mark.parametrize("how", ["double click", "two keys", "in a filtered list"])
def test_accepting_twice_accepts_one_photo(two, how):
    with on_the_page(None if "list" in how else "a.png") as page:
        if "list" in how:
            page.set_viewport_size({"width": 420, "height": 900})
            expect(page.locator(".card")).to_have_count(2)
            page.select_option("#decision", "undecided")
            button = page.locator("[data-action=accepted]").first.bounding_box()
            page.mouse.click(button["x"] + 9, button["y"] + 9)
            expect(page.locator(".card")).to_have_count(1)
            page.mouse.click(button["x"] + 9, button["y"] + 9, click_count=2)
        elif how == "two keys":
            page.keys("a", "a")
        else:
            page.dblclick("#accept", delay=60)
        page.write()
    assert list(files_in("out")) == ["a.png"]


def test_input_never_reaches_another_photo_and_no_old_picture_shows_under_its_name(two):
    with on_the_page("a.png") as page:
        held = []
        page.route("**/photos/1/*?of=*size=large", lambda route: held.append(route))
        page.click("[aria-label='Move 1. person']")
        page.drag((20, 20), (60, 60), midway=lambda: page.keys("j"))
        page.keys("ArrowDown", "n", "a")
        expect(page.locator("#name")).to_have_text("in/b.png")
        assert page.locator(".stage img:visible").count() == 0
        page.wait_for_function("() => !unanswered")
        page.wait_for_timeout(100)
        for route in held:
            route.continue_()
        page.unroute("**/photos/1/*?of=*size=large")
        page.wait_until_seen("b.png")
        page.keys("ArrowDown", "Space", "Delete")
        page.at_rest()
        assert not edits_of(page, "a.png") and not edits_of(page, "b.png")
        assert page.client.settled()["b.png"]["decision"] == "undecided"
        assert painted(page.accept_and_write()) == PERSON


def test_zooming_keeps_the_place_at_full_detail_and_arrows_follow_it(drawn):
    scene((4000, 3000), dog=(3000, 2200, 200, 200)).save("in/a.png")
    scene().save("in/b.png")
    previews = []
    with on_the_page("a.png") as page:
        page.mouse.dblclick(*page.on_screen(3100, 2300))
        page.select_option("#zoom", "16")
        page.wait_for_function("() => document.querySelector('#original').naturalWidth === 4000")
        page.keys("n")
        page.at_rest()
        left, top, width, height = page.client.detail("a.png")["switches"][0]["box"]
        assert abs(left + width / 2 - 3100) < 20 and abs(top + height / 2 - 2300) < 20
        page.wait_for_function("() => !document.querySelector('#copy.outdated')")
        page.on("request", lambda request: "/copy?" in request.url and previews.append(1))
        page.on("response", lambda answer: "/copy?" in answer.url and previews.append(-1))
        page.keys(*["ArrowRight"] * 25)
        page.wait_for_timeout(300)
        page.keys("ArrowRight")
        page.at_rest()
        assert page.client.detail("a.png")["switches"][0]["box"][0] == left + 26
        page.keys("Control+z")
        page.at_rest()
        assert max(sum(previews[:n]) for n in range(len(previews) + 1)) == 1
        page.click("#accept")
        page.wait_until_seen("b.png")
        assert page.input_value("#zoom") == "1"
        page.write()
    assert painted("out/a.png") == (left, top, width, height)


def test_by_keyboard_alone_a_cover_is_made_and_deleted_and_the_copies_are_written(drawn):
    scene(person=NEAR, home_interior=CORNER).save("in/a.png")
    scene(dog=CLOSE).save("in/b.png")
    with on_the_page(viewport={"width": 360, "height": 700}, color_scheme="dark") as page:
        expect(page.locator(".card")).to_have_count(2)
        for _ in range(30):
            page.keys("Tab")
            if page.evaluate("document.activeElement.matches('[data-action=edit]')"):
                break
        page.keys("Enter")
        page.wait_until_seen("a.png")
        widths = page.evaluate("[document.documentElement.scrollWidth, editor.scrollWidth]")
        assert max(widths) <= 360
        assert page.evaluate("getComputedStyle(editor).backgroundColor") == "rgb(21, 24, 30)"
        page.keys("a")
        page.wait_until_seen("b.png")
        page.keys("n", "ArrowUp", "Delete")
        page.at_rest()
        expect(page.locator("#switches label")).to_have_count(0)
        page.keys("n", *["ArrowLeft"] * 5, *["Shift+ArrowDown"] * 3, "a")
        expect(page.locator("#write")).to_have_text("Write 2 copies")
        expect(page.locator("#editor")).to_be_hidden()
        page.keys("w")
        expect(page.locator("#message")).to_have_text("Wrote 2 copies.")
    assert (showing("out/a.png"), painted("out/b.png")) == (set(), (35, 40, 20, 23))


def test_back_closes_the_editor_and_stays_in_the_review(two):
    with on_the_page("a.png") as page:
        page.evaluate("history.back()")
        expect(page.locator("#editor")).to_be_hidden()
        page.open("b.png")
        page.click("#close")
        page.open("a.png")
        assert page.url == page.client.address


def test_a_double_click_on_undo_undoes_two_steps_and_no_button_moves(drawn):
    scene(person=NEAR).save("in/a.png")

    def places():
        return page.eval_on_selector_all(
            ".tools *", "all => all.map(e => [e.offsetLeft, e.offsetTop])"
        )

    with on_the_page("a.png") as page:
        before = places()
        for left in (50, 65, 80):
            page.drag((left, 50), (left + 8, 60))
            page.at_rest()
        page.get_by_label("1. person", exact=True).click()
        page.client.decide("accepted", "a.png")
        expect(page.locator("#accept")).to_have_attribute("aria-pressed", "true")
        assert places() == before
        page.dblclick("#undo")
        assert painted(page.accept_and_write()) == (3, 3, 70, 57)


def test_the_warnings_follow_the_copy_as_it_is_now(drawn):
    scene(home_interior=CORNER).save("in/a.png")
    scene(person=(1, 1, 98, 96)).save("in/b.png")
    with on_the_page("a.png") as page:
        page.drag((10, 10), (14, 14))
        expect(page.locator("#saved")).to_have_text("Saved")
        expect(page.locator("#about")).to_contain_text("still private; not covered: home interior")
        page.keys("j")
        page.wait_until_seen("b.png")
        expect(page.locator("#about")).to_contain_text("of the picture is covered")
        page.get_by_label("1. person", exact=True).click()
        expect(page.locator("#about")).to_contain_text("shown by your choice: person")
        expect(page.locator("#about")).not_to_contain_text("of the picture is covered")


def test_escape_cancels_a_drag(drawn):
    scene(number_plate=LINE).save("in/a.png")
    with on_the_page("a.png") as page:
        page.mouse.click(*page.on_screen(30, 74))
        page.at_rest()
        page.drag((30, 74), (60, 20), midway=lambda: page.keys("Escape"))
        assert showing(page.accept_and_write()) == set() and not edits_of(page, "a.png")


def test_on_a_phone_a_small_cover_moves_and_does_not_stretch(drawn):
    scene((640, 480)).save("in/a.png")
    with on_the_page("a.png", **PHONE) as page:
        page.client.draw("a.png", [300, 200, 24, 24])
        expect(page.locator("#numbers span")).to_have_count(1)
        page.touchscreen.tap(*page.on_screen(312, 212))
        page.at_rest()
        page.swipe(((320, 220), (420, 270)))
        assert painted(page.accept_and_write()) == pytest.approx((400, 250, 24, 24), abs=2)


def test_on_a_phone_a_lessons_answer_is_beside_its_button_and_only_for_its_photo(drawn):
    for name, things in {"a": {"dog": NEAR}, "b": {"dog": CLOSE}, "c": {}}.items():
        scene(**things).save(f"in/{name}.png")
    with on_the_page("a.png", **PHONE) as page:
        looks = drawn.looks
        page.tap("text=To me, this photo is private")
        page.tap("#teach", force=True)
        expect(page.locator("#lesson")).to_contain_text("in/b.png: it is now private")
        expect(page.locator("#lesson")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#teach")).to_be_in_viewport()
        expect(page.locator("#switches label")).to_have_text("1. dog")
        expect(page.locator("#editor")).not_to_contain_text("looked at again")
        expect(page.locator("#editor .message")).to_be_hidden()
        assert drawn.looks == looks + 4  # the two with dogs are planned and verified again
        page.tap("#undo-lesson")
        expect(page.locator("#switches label")).to_have_count(0)
        assert not Path("privlens-profile.json").exists()
        page.tap("#teach")
        expect(page.locator("#switches label")).to_have_count(1)
        page.tap("#next")
        page.wait_until_seen("b.png")
        expect(page.locator("#lesson")).to_be_hidden()
        assert showing(page.accept_and_write()) == set()
