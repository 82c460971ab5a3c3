"""One photo's way to its copy: scan, plan, paint, verify. Nothing here writes a file."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from privlens.sharing.choice import Choice
from privlens.sharing.painted import painted_share
from privlens.sharing.plan import Outcome, PlannedPhoto
from privlens.sharing.planning import Covering, plan_covering
from privlens.sharing.results import Status
from privlens.sharing.verifying import look_to_verify, verify
from privlens.core.machine import return_freed_memory
from privlens.core.regions import FACE, PERSON, Region
from privlens.images.copies import Finish, make_copy
from privlens.images.hidden import looks_the_same
from privlens.images.photos import DETAIL_SIDE, Photo, as_photo, decoding, read_for_text, read_photo
from privlens.scanning.judges import Judgement, RuleJudge
from privlens.scanning.results import Finding
from privlens.scanning.sources import metadata_kinds_in
from privlens.vision.finder import Finder, Look, Observation, observe

MOST_COVERED = 0.85  # of the picture. With more, there is nothing left to share
# Faces are looked for if the detector is this confident of a person, or these concepts this likely.
PERHAPS = 0.2
MAY_SHOW_A_FACE = (
    "portrait",
    "friends or family",
    "child",
    "identity document",
    "books or posters",
)
THOROUGHLY = Look(is_thorough=True)
FOR_FACES, FOR_OUTLINES = (
    Look(frozenset(["faces"]), is_thorough=True),
    Look(frozenset(["outlines"])),
)


class Cleaned(NamedTuple):
    photo: PlannedPhoto
    copy: bytes
    shown: Judgement  # of the original, as a scan would judge it


def plan_and_verify(
    path: Path, data: bytes, choice: Choice, finish: Finish, judge: RuleJudge, finder: Finder
) -> Cleaned:
    """The photo's entry in the plan, and the copy that it gives. Raises `UnreadablePhoto`."""
    # The bare copy is what gets scanned, so a photo with nothing to cover needs no second scan.
    copy = make_copy(data, finish=finish)
    views = list(_views(copy.data))
    scanned = observe(finder, views, THOROUGHLY)
    found = [_with_faces(*pair, choice, finder) for pair in zip(views, scanned, strict=True)]
    before = [judge.judge(each, choice.keep) for each in found]
    outliners = (partial(_outlined, view, finder) for view in views)
    covering = plan_covering(list(zip(before, outliners, strict=True)), choice, judge.rule)
    if regions := covering.to_paint():
        if views[0].in_detail:  # the networks' scraps would not hold a large picture
            return_freed_memory()
        copy = make_copy(data, regions, finish)
        views = list(_views(copy.data, exactly=len(views)))
    left: list[Finding] = []
    failed: list[Finding] = []
    for original, view in zip((each.evidence for each in before), views, strict=True):
        look, seen = look_to_verify(original, covering, choice, judge.rule), original
        if regions:
            # Plates are known by their vehicles, and faces by their people.
            known = (
                []
                if "objects" in look.searches
                else [r for r in original.candidates if r.kind != FACE]
            )
            seen = judge.evidence(
                finder.find([view], [Observation(view.size, known, look=look)])[0]
            )
        again = partial(_concepts_without, copy.data, finder)
        verified = verify(original, seen, look, covering, choice, judge, again)
        left += [finding for finding in verified.left if finding not in left]
        failed += [finding for finding in verified.failed if finding not in failed]
    share = painted_share((0, 0, *views[0].size), regions)
    status, advice = _status(covering, left, failed, share)
    notes = before[0].evidence.notes() + copy.losses
    if covering.left_readable:
        notes.append("the other text stays readable. To cover it all, add --hide private,text")
    outcome = Outcome(
        copy_sha256=hashlib.sha256(copy.data).hexdigest(),
        status=status,
        covered=covering.findings,
        left=left,
        failed=failed,
        notes=advice if failed else advice + notes,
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
    return Cleaned(entry, copy.data, judge.judge(scanned[0], ()))


def _with_faces(photo: Photo, found: Observation, choice: Choice, finder: Finder) -> Observation:
    is_likely = any(r.kind == PERSON and r.confidence >= PERHAPS for r in found.objects)
    is_likely |= sum(found.concepts.get(name, 0) for name in MAY_SHOW_A_FACE) >= PERHAPS
    if choice.hides_faces and (is_likely or FACE in choice.hide):
        return finder.find([photo], [replace(found, look=FOR_FACES)])[0]
    return found


def _outlined(photo: Photo, finder: Finder, people: list[Region]) -> list[Region]:
    known = Observation(photo.size, people, look=FOR_OUTLINES)
    return finder.find([photo], [known])[0].objects if people else []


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
    return observe(finder, [photo], Look(frozenset(["concepts"])))[0].concepts
