"""One photo's way to its copy: scan, plan, paint, verify. Nothing here writes a file."""

import hashlib
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PIL import Image

from privlens.cleaning.choice import Choice
from privlens.cleaning.painted import painted_share
from privlens.cleaning.plan import Outcome, PlannedPhoto
from privlens.cleaning.planning import Covering, plan_covering
from privlens.cleaning.results import Status
from privlens.cleaning.verifying import verify
from privlens.core.regions import Region
from privlens.images.copies import make_copy
from privlens.images.hidden import looks_the_same
from privlens.images.photos import DETAIL_SIDE, Photo, as_photo, decoding, read_for_text, read_photo
from privlens.scanning.judges import RuleJudge
from privlens.scanning.results import Finding
from privlens.scanning.sources import metadata_kinds_in
from privlens.vision.finder import Finder, observe

MOST_COVERED = 0.85  # of the picture. With more, there is nothing left to share


def plan_and_verify(
    path: Path, data: bytes, choice: Choice, judge: RuleJudge, finder: Finder
) -> tuple[PlannedPhoto, bytes]:
    """The photo's entry in the plan, and the copy that it gives. Raises `UnreadablePhoto`."""
    # The bare copy is what gets scanned, so a photo with nothing to cover needs no second scan.
    copy = make_copy(data)
    views = list(_views(copy.data))
    before = after = [
        judge.judge(found, choice.keep) for found in observe(finder, views, thoroughly=True)
    ]
    covering = plan_covering(before, choice, judge.rule)
    regions = [region.as_region() for region in covering.regions]
    if regions:
        copy = make_copy(data, regions)
        painted_views = list(_views(copy.data, exactly=len(views)))
        after = [judge.judge(found, choice.keep) for found in observe(finder, painted_views)]
    left: list[Finding] = []
    failed: list[Finding] = []
    for original, painted in zip(before, after, strict=True):
        again = partial(_concepts_without, copy.data, finder)
        verified = verify(original.evidence, painted.evidence, covering, choice, judge, again)
        left += [finding for finding in verified.left if finding not in left]
        failed += [finding for finding in verified.failed if finding not in failed]
    share = painted_share((0, 0, *views[0].size), regions)
    status, advice = _status(covering, left, failed, share)
    outcome = Outcome(
        copy_sha256=hashlib.sha256(copy.data).hexdigest(),
        status=status,
        covered=covering.findings,
        left=left,
        failed=failed,
        notes=advice if failed else advice + copy.losses,
    )
    entry = PlannedPhoto(
        path=str(path),
        regions=covering.regions,
        withheld=bool(failed),
        sha256=hashlib.sha256(data).hexdigest(),
        size=views[0].size,
        metadata_removed=metadata_kinds_in(data),
        outcome=outcome,
    )
    return entry, copy.data


def _status(
    covering: Covering, left: list[Finding], failed: list[Finding], share: float
) -> tuple[Status, list[str]]:
    """With advice on how to go on, where it is no success."""
    if failed:
        return "still private", [
            f"no copy is written. To accept it as it is, add {_keeping(failed)}"
        ]
    if left:
        return "still private", []
    if share > MOST_COVERED:
        keep = _keeping(covering.findings)
        return "nothing left", [f"{share:.0%} of the picture is covered. To leave more, try {keep}"]
    return "clean", []


def _keeping(findings: list[Finding]) -> str:
    kinds = dict.fromkeys(finding.kind.replace(" ", "-") for finding in findings)
    return f"--keep {','.join(kinds)}"


def _views(copy: bytes, exactly: int | None = None) -> Iterator[Photo]:
    """As it is shown, and with full opacity if that shows more. Faint pixels can be restored."""
    yield (shown := read_for_text(io.BytesIO(copy)))
    with decoding():
        image = Image.open(io.BytesIO(copy))
        if image.has_transparency_data and exactly != 1:
            opaque = as_photo(image, DETAIL_SIDE, opaque=True)
            if exactly or not looks_the_same(opaque, shown):
                yield opaque
        elif exactly == 2:
            yield shown


def _concepts_without(copy: bytes, finder: Finder, region: Region) -> dict[str, float]:
    photo = read_photo(io.BytesIO(make_copy(copy, [region]).data))
    return observe(finder, [photo])[0].concepts
