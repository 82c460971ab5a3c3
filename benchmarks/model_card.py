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
from covers import faces, made_up, outlines, small_groups, texts, unfamiliar
from faults import faults
from fit_rule import load_dipa2
from measuring import COCO, DATA
from PIL import Image
from scipy.stats import binomtest
from witnesses import decodes, filled, looks_alike, machine_lines, personal_tags

import privlens
from privlens.vision.text import kinds

COVERED = 0.95  # of a box's pixels
ANGLES, HEIGHTS = (0, 7, -20, 45, 90, 180), (16, 24)


def show(what: str, outcomes: Iterable[bool]) -> None:
    outcomes = list(outcomes)
    count, total = sum(outcomes), len(outcomes)
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    print(
        f"| {what} | {count} of {total} | {count / total:.1%} | {low:.0%}–{high:.0%} |", flush=True
    )


def names(result: privlens.ScanResult, kind: str) -> bool:
    return any(f.kind == kind and f.level in ("medium", "high") for f in result.findings)


def copies_of(what: str, paths: list[Path], out: Path) -> dict[int, Path]:
    """By the photo's place in `paths`: the copies that were written."""
    results = privlens.clean(paths, out)
    show(f"{what}: a copy is written", (bool(result.copy) for result in results))
    return {place: Path(result.copy) for place, result in enumerate(results) if result.copy}


def plates(out: Path) -> None:
    table = pd.read_csv(DATA / "plates/plates.csv")
    paths = [DATA / "plates" / name for name in table.file]
    show("plates: named", (names(result, kinds.PLATE) for result in privlens.scan(paths)))
    # The boxes include the plate's frame, so its characters are taken to be the middle.
    middles = [
        np.s_[round(y + 0.2 * h) : round(y + 0.8 * h), round(x + 0.1 * w) : round(x + 0.9 * w)]
        for x, y, w, h in table[["left", "top", "width", "height"]].to_numpy()
    ]
    covered, kept = [], []
    for place, copy in copies_of("plates", paths, out).items():
        fill = filled(copy)
        covered.append(fill[middles[place]].mean() >= COVERED)
        kept.append(1 - (fill & ~filled(paths[place])).mean())
    show("plates: characters covered", covered)
    show_kept("plates", kept)
    print("least kept:", *(paths[place].name for place in np.argsort(kept)[:10]))


def show_kept(what: str, shares: list[float]) -> None:
    print(f"| {what}: picture kept | median {np.median(shares):.1%} | worst {min(shares):.1%} | |")


def specimens(out: Path) -> None:
    paths = sorted((DATA / "specimens").iterdir())
    named = (names(result, "identity document") for result in privlens.scan(paths))
    show("specimens: named", named)
    copies = copies_of("specimens", paths, out).values()
    for what, photos in (("before", paths), ("after", copies)):
        show(f"specimens: a machine-readable line {what}", (bool(machine_lines(p)) for p in photos))
    show_kept("specimens", [1 - filled(copy).mean() for copy in copies])


def codes(out: Path) -> None:
    paths = sorted((DATA / "codes").iterdir())
    show("codes: named", (names(result, kinds.CODE) for result in privlens.scan(paths)))
    copies = copies_of("codes", paths, out).values()
    for what, photos in (("before", paths), ("after", copies)):
        show(f"codes: decoded {what}", map(decodes, photos))
    show_kept("codes", [1 - filled(copy).mean() for copy in copies])


def small_print(_: Path) -> None:
    photos = [Image.open(path) for path in sorted((COCO / "images").glob("*.jpg"))]
    scanner, found = privlens.Scanner(), defaultdict(list)
    for number, angle in enumerate(ANGLES):
        cases = []
        for seed, (kind, height) in enumerate(product(planted.KINDS, HEIGHTS), 40320 + 20 * number):
            photo = photos[seed % len(photos)]
            photo = photo.resize(
                (4032, 4032 * photo.height // photo.width), Image.Resampling.BICUBIC
            )
            cases.append((kind, height, planted.in_photo(photo, kind, height, angle, seed).image))
        results = scanner.scan(image for *_, image in cases)
        for (kind, height, _), result in zip(cases, results, strict=True):
            for group in (f"{height} pixels", "all"):
                found[group].append(names(result, kind))
    for group, outcomes in sorted(found.items()):
        show(f"small print: {group}", outcomes)


def everyday(_: Path) -> None:
    results = list(privlens.scan(DATA / "everyday/images"))
    largest = [_largest_person(Path(result.path)) for result in results]
    private = np.array([result.verdict == "private" for result in results])
    has_text = (any(f.kind in kinds.STORED_KINDS and f.box for f in r.findings) for r in results)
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
    results = privlens.clean(paths, out) + privlens.clean(paths, out / "bare", hide="none")
    copies = [(Path(result.path), Path(result.copy)) for result in results if result.copy]
    show("metadata: a copy is written", (bool(result.copy) for result in results))
    show("metadata: tags beyond the pixels' before", (bool(personal_tags(p)) for p in paths))
    show("metadata: the same after", (bool(personal_tags(p)) for _, p in copies))
    show("metadata: looks as its original", (looks_alike(*pair) for pair in copies))


def dipa2(out: Path) -> None:
    """On every sixth photo. fit_rule.py gives the balanced accuracy, on all."""
    dataset, covered, kept = load_dipa2(), defaultdict(list), []
    photos = sorted(dataset.photos)[::6]
    results = privlens.clean([photo.path for photo in photos], out)
    show("DIPA2: a copy is written", (bool(result.copy) for result in results))
    photos = [photo for photo, result in zip(photos, results, strict=True) if result.copy]
    results = [result for result in results if result.copy]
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
    show_kept("DIPA2", kept)


PARTS = (
    faces,
    small_groups,
    outlines,
    texts,
    made_up,
    unfamiliar,
    faults,
    plates,
    specimens,
    codes,
    small_print,
    everyday,
    metadata,
    dipa2,
)

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))
