"""Renews docs/pictures/ from the demo's results. Run it in the checkout, after `make`."""

import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import privlens

PICTURES = Path("docs/pictures")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    test = privlens.load_features("demo").query("split == 'test' and label == 1")
    photo = test[(test["person count"] == 1) & (test["cat count"] > 0)].iloc[0]
    figure = privlens.load_model("data/train/demo/mlp/seed-789").plot(photo)
    figure.savefig(PICTURES / "why.png", dpi=100)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1160, "height": 900})
        page.goto(Path("reports/demo/index.html").resolve().as_uri() + "#?shown=4")
        others = "nav, section:not(#overview, #gallery), #gallery > :not(#cards)"
        page.add_style_tag(content=f"{others} {{ display: none !important }}")
        page.locator("body").screenshot(path=PICTURES / "page.png")
    Image.open(PICTURES / "page.png").save(PICTURES / "page.webp", quality=85)
    (PICTURES / "page.png").unlink()


if __name__ == "__main__":
    main()
