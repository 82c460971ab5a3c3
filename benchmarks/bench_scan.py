"""`privlens scan` in its default precision against float32, as whole commands."""

import json
import tempfile
from functools import partial
from pathlib import Path

from measuring import COCO, ROOT, race, run, show
from PIL import Image

PHOTOS = sorted((COCO / "images").glob("*.jpg"))
PHONE_PHOTOS, PHONE_SIZE = 10, (4032, 3024)


def people(lines: list[str]) -> list[int]:
    return [sum(box[0] == "person" for box in json.loads(line)["boxes"]) for line in lines]


def compare(what: str, photos: Path, rounds: int) -> None:
    exact, default = (
        partial(run, ["privlens", "scan", str(photos), "--json", "--precision", precision], ROOT)
        for precision in ("float32", "auto")
    )
    slow, fast, theirs, ours = race(exact, default, rounds)
    same = sum(a == b for a, b in zip(people(theirs.lines), people(ours.lines), strict=True))
    agreement = (
        f"the same person count on {same} of {len(ours.lines)}; "
        f"{theirs.megabytes:.0f} against {ours.megabytes:.0f} MB"
    )
    show(f"scan of {what}, float32 against the default", slow, fast, "s", agreement)


def main() -> None:
    if not PHOTOS:
        print(f"scan: skipped, as {COCO} is absent. Set PRIVLENS_DATA")
        return
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder)
        for path in PHOTOS[:PHONE_PHOTOS]:
            Image.open(path).resize(PHONE_SIZE, Image.Resampling.BICUBIC).save(large / path.name)
        # The best round leaves out what is downloaded or exported once.
        compare("one photo", PHOTOS[0], rounds=3)
        compare(f"{len(PHOTOS)} photos", COCO / "images", rounds=1)
        compare(f"{PHONE_PHOTOS} of 12 megapixels", large, rounds=1)
