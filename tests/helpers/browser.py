import shutil
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(place, expected=(), **device):
    """A file or an address in headless Chromium. Any error, dialog or request for anything else
    fails, but for messages that hold one of the `expected` words."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    problems, address = [], place if isinstance(place, str) else place.as_uri()
    # A report's page with photos asks that file whether it is still the current one.
    own = "data:", address, urljoin(address, "../details/current.css")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(**device)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
        page.goto(address)
        yield page
    assert not [each for each in problems if not any(word in str(each) for word in expected)]
