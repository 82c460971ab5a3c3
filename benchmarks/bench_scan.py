"""`privlens scan` against the first release's, as whole commands with their start-up."""

import json
import tempfile
from functools import partial
from pathlib import Path

from measuring import COCO, ROOT, race, show
from PIL import Image
from release import run, unpack_release

PHOTOS = sorted((COCO / "images").glob("*.jpg"))
PHONE_PHOTOS, PHONE_SIZE = 10, (4032, 3024)
# The release has no flag for it. This is what it sees on a processor without bfloat16.
IN_FLOAT32 = (
    "import torch; torch.cpu.get_capabilities = dict; from privlens.cli import main; main()"
)
COMMANDS = {
    "default": (["privlens", "scan"], ["privlens", "scan"]),
    "float32": (["python", "-c", IN_FLOAT32, "scan"], ["privlens", "scan", "--precision=float32"]),
}


def people(lines: list[str]) -> list[int]:
    return [sum(box[0] == "person" for box in json.loads(line)["boxes"]) for line in lines]


def compare(release: Path, precision: str, what: str, photos: Path, rounds: int) -> None:
    old, new = (
        partial(run, checkout, [*command, str(photos), "--json"], release)
        for checkout, command in zip((release, ROOT), COMMANDS[precision], strict=True)
    )
    slow, fast, theirs, ours = race(old, new, rounds)
    same = sum(a == b for a, b in zip(people(theirs.lines), people(ours.lines), strict=True))
    agreement = (
        f"the same person count on {same} of {len(ours.lines)}; "
        f"{theirs.megabytes:.0f} against {ours.megabytes:.0f} MB"
    )
    show(f"scan of {what}, {precision}", slow, fast, "s", agreement)


def main() -> None:
    if not PHOTOS:
        print(f"scan: skipped, as {COCO} is absent. Set PRIVLENS_DATA")
        return
    with tempfile.TemporaryDirectory() as folder:
        release, large = unpack_release(Path(folder)), Path(folder, "large")
        large.mkdir()
        for path in PHOTOS[:PHONE_PHOTOS]:
            Image.open(path).resize(PHONE_SIZE, Image.Resampling.BICUBIC).save(large / path.name)
        for precision in COMMANDS:
            # The best round leaves out what is downloaded or exported once.
            compare(release, precision, "one photo", PHOTOS[0], rounds=3)
            compare(release, precision, f"{len(PHOTOS)} photos", COCO / "images", rounds=1)
            compare(release, precision, f"{PHONE_PHOTOS} of 12 megapixels", large, rounds=1)
