"""`privlens scan` in its default precision against float32, and `privlens clean`, as whole
commands. model_card.py times `clean --hide face` beside deface."""

import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import planted
from measuring import COCO, DATA, ROOT, race, run, show

from privlens.images.photos import read_photo

PHOTOS = sorted((COCO / "images").glob("*.jpg"))
LARGE, ANGLES = 3_000_000, (0, 7, -20, 90)  # pixels; degrees


def write_phone_photos(folder: Path) -> int:
    """The large camera files, and each again with a line of made-up small print in it."""
    photos = ((path, read_photo(path, 5000).image) for path in sorted(DATA.glob("metadata/*")))
    large = [(path, image) for path, image in photos if image.width * image.height >= LARGE]
    for seed, (path, image) in enumerate(large):
        shutil.copy(path, folder)
        case = planted.in_photo(image, planted.KINDS[seed % 4], 24, ANGLES[seed % 4], seed)
        case.image.save(folder / f"print-{seed}.jpg", quality=92)
    return 2 * len(large)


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


def clean(what: str, photos: Path) -> None:
    """The second round counts, as the first may export networks that a scan does not need."""
    for _ in range(2):
        with tempfile.TemporaryDirectory() as out:
            done = run(["privlens", "clean", str(photos), "--out", out], ROOT, statuses=(0, 1))
    print(f"clean of {what}: {done.seconds:.1f} s, {done.megabytes:.0f} MB", flush=True)


def main() -> None:
    if not PHOTOS:
        print(f"scan: skipped, as {COCO} is absent. Set PRIVLENS_DATA")
        return
    # The best round leaves out what is downloaded or exported once.
    compare("one photo", PHOTOS[0], rounds=3)
    with tempfile.TemporaryDirectory() as folder:
        count = write_phone_photos(Path(folder))
        for what, photos in (
            (f"{len(PHOTOS)} photos", COCO / "images"),
            (f"{count} from phones and cameras", Path(folder)),
        ):
            compare(what, photos, rounds=1)
            clean(what, photos)
