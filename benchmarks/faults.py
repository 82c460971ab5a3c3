"""The pictures of text and codes that were once misread: is each box covered, or kept?"""

import json
from pathlib import Path

from measuring import DATA
from witnesses import filled

import privlens

# The boxes are upright, so those of slanted lines hold some background.
COVERED, KEPT = 0.9, 0.9


def faults(out: Path) -> None:
    truth = json.loads((DATA / "faults/truth.json").read_bytes())
    names = [name for name, own in truth.items() if own["must_cover"] or own["must_keep"]]
    counts = {"must_cover": [0, 0], "must_keep": [0, 0]}
    for name, result in zip(
        names, privlens.clean([DATA / "faults" / n for n in names], out), strict=True
    ):
        if not result.copy:
            print(f"{name}: no copy: {result.notes}")
            continue
        fill = filled(Path(result.copy))
        for wanted, count in counts.items():
            for x, y, width, height in truth[name][wanted]:
                share = fill[y : y + height, x : x + width].mean()
                is_right = share >= COVERED if wanted == "must_cover" else 1 - share >= KEPT
                count[0], count[1] = count[0] + is_right, count[1] + 1
                if not is_right:
                    kinds = {finding.kind for finding in result.covered}
                    print(f"{name}: {wanted} {x, y, width, height} is {share:.0%} covered: {kinds}")
    for wanted, (right, total) in counts.items():
        print(f"| faults: {wanted} | {right} of {total} | | |")
