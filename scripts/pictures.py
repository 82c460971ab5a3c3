"""Renews docs/pictures/. Run it in the checkout, after `make`. It needs Graphviz.

The photographs are those inside installed packages. The passport and the note are made up.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright
from ruamel.yaml import YAML

import privlens
from privlens.pipeline.workspace import create_workspace
from privlens.review.command import serving
from privlens.sharing.options import Options

sys.path += ["tests/helpers", "benchmarks"]
from everyday import packaged, specimen_passport
from planted import in_photo

PICTURES = Path("docs/pictures").resolve()
TILE, GAP = (300, 210), 8


def screenshot(address: str, style: str, name: str, click: str = "", part: str = "body") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1160 if name == "page" else 1260, "height": 900})
        page.goto(address)
        if style:
            page.add_style_tag(content=style)
        if click:
            page.click(click)
            page.wait_for_selector("#accept[aria-disabled=false]")
        shot = Image.open(io.BytesIO(page.locator(part).screenshot()))
    shot.save(PICTURES / f"{name}.webp", quality=85)


def of_the_demo() -> None:
    test = privlens.load_features("demo", boxes=True).query("split == 'test' and label == 1")
    photo = test[(test["person count"] == 1) & (test["cat count"] > 0)].iloc[0]
    figure = privlens.load_model("data/train/demo/mlp/seed-789").plot(photo)
    figure.savefig(PICTURES / "why.png", dpi=100)
    figure = privlens.load_model("data/train/demo/box_net/seed-789").plot(photo)
    figure.savefig(PICTURES / "boxes.png", dpi=100)
    others = "nav, section:not(#overview, #gallery), #gallery > :not(#cards)"
    address = Path("reports/demo/index.html").resolve().as_uri() + "#?shown=4"
    screenshot(address, f"{others} {{ display: none !important }}", "page")


def of_scan_and_clean(folder: Path) -> None:
    photos = {
        "portrait.jpg": packaged("skimage", "data/camera.png").crop((0, 30, 512, 390)),
        "passport.jpg": specimen_passport(),
        "note.jpg": in_photo(packaged("skimage", "data/coffee.png"), "email", 24, 7, 3).image,
        "cat.jpg": packaged("skimage", "data/chelsea.png"),
    }
    for name, image in photos.items():
        image.save(folder / name, quality=92)
    subprocess.run(["privlens", "scan", *photos, "--html", "scan.html"], cwd=folder, check=True)
    screenshot((folder / "scan.html").as_uri(), "body { padding: 0 1rem 1rem }", "gallery")
    sheet = Image.new("RGB", (3 * TILE[0] + 2 * GAP, 2 * TILE[1] + GAP), "white")
    results = privlens.clean([folder / name for name in [*photos][:3]], folder / "copies")
    for column, result in enumerate(results):
        for row, path in enumerate((result.path, result.copy)):
            tile = ImageOps.pad(Image.open(path), TILE, color="white")
            sheet.paste(tile, (column * (TILE[0] + GAP), row * (TILE[1] + GAP)))
    sheet.save(PICTURES / "clean.webp", quality=85)


def of_review(folder: Path) -> None:
    with chdir(folder), serving(Options([Path("portrait.jpg")], Path("shared"))) as served:
        screenshot(served.address, "", "review", "text=Check and edit", "#editor")


def of_the_rules() -> None:
    """Snakemake's own graph, without its targets. The settings call for every rule."""
    with tempfile.TemporaryDirectory() as scratch:
        create_workspace(Path(scratch))
        params = YAML().load(Path(scratch, "params.yaml"))
        params["datasets"]["ready"] = {"manifest": "labels.csv", "detections": "boxes.csv"}
        params["comparisons"] = {"both": ["demo", "ready"]}
        params["datasets"]["demo"]["concepts"] = True
        params["explain"]["on_pixels"] = 10
        YAML().dump(params, Path(scratch, "params.yaml"))
        command = ["snakemake", "compare", "--rulegraph", "--config", "comparison=both"]
        graph = subprocess.check_output(command, cwd=scratch, text=True)
    (target,) = re.findall(r'(\d+)\[label = "compare"', graph)
    graph = re.sub(rf"(?m)^\s*({target}\[.*|\d+ -> {target})$", "", graph)
    graph = re.sub(r'color = "[^"]*"', 'color = "#1f5fa8"', graph)
    graph = subprocess.check_output(["tred"], input=graph, text=True)  # only the direct steps
    subprocess.run(["dot", "-Tsvg", "-o", PICTURES / "rules.svg"], input=graph.encode(), check=True)


if __name__ == "__main__":
    of_the_rules()
    of_the_demo()
    with tempfile.TemporaryDirectory() as scratch:
        of_scan_and_clean(Path(scratch))
        of_review(Path(scratch))
