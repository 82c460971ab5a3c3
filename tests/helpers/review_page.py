"""The review's page in a browser, by mouse, touch and keys. Places are in the photo's pixels."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
from browser import opened
from playwright.sync_api import expect
from reviewing import review
from witnesses import filled

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


class Page:
    def __init__(self, page, client):
        self.page, self.client = page, client
        self._touch = page.context.new_cdp_session(page)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def names(self):
        return [Path(name).name for name in self.locator("#cards .id").all_inner_texts()]

    def open(self, name):
        self.click(f".card:has-text('{name}') [data-action=edit]")
        self.wait_until_seen(name)

    def wait_until_seen(self, name):
        expect(self.locator("#name")).to_contain_text(name)
        expect(self.locator("#add")).to_have_attribute("aria-disabled", "false")

    def on_screen(self, x, y):
        stage, (width, _) = self.locator("#stage").bounding_box(), self.evaluate("opened.size")
        return stage["x"] + x * stage["width"] / width, stage["y"] + y * stage["width"] / width

    def drag(self, start, end, midway=lambda: None):
        self.mouse.move(*self.on_screen(*start))
        self.mouse.down()
        self.mouse.move(*self.on_screen(*end), steps=3)
        midway()
        self.mouse.up()

    def swipe(self, *fingers):
        """Each finger has a start and an end."""
        ways = [np.linspace(*(self.on_screen(*end) for end in finger), 8) for finger in fingers]
        for step, points in enumerate(zip(*ways, strict=True)):
            touches = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            kind = "touchMove" if step else "touchStart"
            self._touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
        self._touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def at_rest(self):
        """No tap waits for a second, and no edit is on its way."""
        self.wait_for_function("() => !covers.tap && !covers.nudge && !unanswered")

    def write(self):
        self.at_rest()
        if self.is_visible("#editor"):
            self.click("#close")
        self.click("#write")
        expect(self.locator("#message")).to_contain_text("Wrote")

    def accept_and_write(self):
        self.at_rest()
        name = self.inner_text("#name")
        self.click("#accept")
        self.at_rest()
        self.write()
        return Path("out", Path(name).name)


@contextmanager
def on_the_page(name=None, expected=(), **device):
    """With the editor open at the photo of that name."""
    with review() as client, opened(client.address, expected, **device) as tab:
        page = Page(tab, client)
        if name:
            client.settled()
            page.open(name)
        yield page


def painted(path):
    """The box around the fill."""
    rows, columns = filled(path).nonzero()
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
