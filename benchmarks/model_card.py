"""The figures of docs/model-card.md, through `privlens.scan` and `privlens.clean`.

`python benchmarks/model_card.py [PART…]`. What a copy covers is measured on its pixels.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import planted
from fit_rule import load_dipa2
from measuring import COCO, DATA
from PIL import Image
from scipy.stats import binomtest, bootstrap
from witnesses import decodes, filled, looks_alike, machine_lines, personal_tags

import privlens
from privlens.vision.text import kinds

COVERED = 0.95  # of a box's pixels
ANGLES, HEIGHTS = (0, 7, -20, 45, 90, 180), (16, 24, 48)


def show(what: str, outcomes: Iterable[bool]) -> None:
    outcomes = list(outcomes)
    count, total = sum(outcomes), len(outcomes)
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    print(
        f"| {what} | {count} of {total} | {count / total:.1%} | {low:.0%}–{high:.0%} |", flush=True
    )


def names(result: privlens.ScanResult, kind: str) -> bool:
    return any(f.kind == kind and f.level in ("medium", "high") for f in result.findings)


def copies_of(paths: list[Path], out: Path) -> list[Path]:
    return [Path(result.copy) for result in privlens.clean(paths, out)]


def plates(out: Path) -> None:
    table = pd.read_csv(DATA / "plates/plates.csv")
    paths = [DATA / "plates" / name for name in table.file]
    show("plates: named", (names(result, kinds.PLATE) for result in privlens.scan(paths)))
    # The boxes include the plate's frame, so its characters are taken to be the middle.
    middles = (
        np.s_[round(y + 0.2 * h) : round(y + 0.8 * h), round(x + 0.1 * w) : round(x + 0.9 * w)]
        for x, y, w, h in table[["left", "top", "width", "height"]].to_numpy()
    )
    pairs = zip(copies_of(paths, out), middles, strict=True)
    show("plates: characters covered", (filled(c)[middle].mean() >= COVERED for c, middle in pairs))


def specimens(out: Path) -> None:
    paths = sorted((DATA / "specimens").iterdir())
    show("specimens: named", (names(result, kinds.DOCUMENT) for result in privlens.scan(paths)))
    for what, photos in (("before", paths), ("after", copies_of(paths, out))):
        show(f"specimens: a machine-readable line {what}", (bool(machine_lines(p)) for p in photos))


def codes(out: Path) -> None:
    paths = sorted((DATA / "codes").iterdir())
    show("codes: named", (names(result, kinds.CODE) for result in privlens.scan(paths)))
    for what, photos in (("before", paths), ("after", copies_of(paths, out))):
        show(f"codes: decoded {what}", map(decodes, photos))


def made_up_text(_: Path) -> None:
    photos = [Image.open(path) for path in sorted((COCO / "images").glob("*.jpg"))]
    scanner, found = privlens.Scanner(), defaultdict(list)

    def look(cases: list[tuple[str, int, planted.Planted]], *groups: str) -> None:
        for (kind, height, _), result in zip(
            cases, scanner.scan(case.image for *_, case in cases), strict=True
        ):
            for group in (*groups, kind, f"{height} pixels", "all"):
                found[group].append(names(result, kind))

    def in_photo(seed: int, angle: int, side: int, heights: Iterable[int]) -> list:
        cases = []
        for number, (kind, height) in enumerate(product(planted.KINDS, heights), seed):
            photo = photos[number % len(photos)]
            photo = photo.resize(
                (side, side * photo.height // photo.width), Image.Resampling.BICUBIC
            )
            cases.append((kind, height, planted.in_photo(photo, kind, height, angle, number)))
        return cases

    for number, angle in enumerate(ANGLES):
        for side, heights in ((640, HEIGHTS), (1600, HEIGHTS[:2]), (4032, HEIGHTS[:2])):
            cases = in_photo(10 * side + 20 * number, angle, side, heights)
            look(cases, f"photos {side} wide", f"at {angle}°")
    for size in ((1170, 2532), (1920, 1080)):
        choices = enumerate(product(planted.KINDS, (16, 22, 32)), size[0])
        cases = [(k, h, planted.in_screenshot(size, k, h, seed)) for seed, (k, h) in choices]
        look(cases, "screenshots")
    for group, outcomes in sorted(found.items()):
        show(f"made-up text: {group}", outcomes)


def everyday(_: Path) -> None:
    results = list(privlens.scan(DATA / "everyday/images"))
    largest = [_largest_person(Path(result.path)) for result in results]
    private = np.array([result.verdict == "private" for result in results])
    has_text = (any(f.kind in kinds.KINDS and f.box for f in r.findings) for r in results)
    show("everyday: private", private)
    show("everyday: a finding from text or a code", has_text)
    show("everyday: private, with all people under 3%", private[[0 < s < 0.03 for s in largest]])
    show("everyday: private, with a person over 25%", private[[s > 0.25 for s in largest]])


def _largest_person(photo: Path) -> float:
    """Its share of the photo, by COCO's annotators."""
    labels = DATA / "everyday/labels" / f"{photo.stem}.txt"
    rows = map(str.split, labels.read_text().splitlines() if labels.exists() else [])
    return max((float(row[3]) * float(row[4]) for row in rows if row[0] == "0"), default=0)


def metadata(out: Path) -> None:
    paths = sorted((DATA / "metadata").iterdir())
    copies = copies_of(paths, out)
    bare = [Path(result.copy) for result in privlens.clean(paths, out / "bare", hide="none")]
    show("metadata: tags beyond the pixels' before", (bool(personal_tags(p)) for p in paths))
    show("metadata: the same after", (bool(personal_tags(p)) for p in copies + bare))
    show("metadata: looks as its original", map(looks_alike, paths * 2, copies + bare))


def dipa2(out: Path) -> None:
    """On every third photo. fit_rule.py gives the balanced accuracy, on all."""
    dataset, covered, kept = load_dipa2(), defaultdict(list), []
    photos = sorted(dataset.photos)[::3]
    results = privlens.clean([photo.path for photo in photos], out)
    for photo, result in zip(photos, results, strict=True):
        fill = filled(Path(result.copy)) & bool(result.covered)
        kept.append(1 - fill.mean())
        for box in (box for box in dataset.flagged if box.id == photo.id):
            corners = np.array([box.left, box.top, box.left + box.width, box.top + box.height])
            left, top, right, bottom = (corners.clip(0, 1) * (fill.shape[::-1] * 2)).astype(int)
            part = fill[top : bottom + 1, left : right + 1]
            for group in (box.kind, "all"):
                covered[group].append(bool(part.size) and part.mean() >= 0.5)
    for group in sorted(covered, key=lambda group: -len(covered[group]))[:8]:
        show(f"DIPA2: flagged boxes at least half covered, {group}", covered[group])
    show("DIPA2: copies with a cover", (bool(result.covered) for result in results))
    show("DIPA2: still private", (result.status != "clean" for result in results))
    changed = [share for share, result in zip(kept, results, strict=True) if result.covered]
    for what, shares in (("all photos", kept), ("those with a cover", changed)):
        low, high = bootstrap([shares], np.mean, rng=0).confidence_interval
        print(f"| DIPA2: picture kept, {what} | | {np.mean(shares):.1%} | {low:.0%}–{high:.0%} |")


PARTS = (plates, specimens, codes, made_up_text, everyday, metadata, dipa2)

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))
