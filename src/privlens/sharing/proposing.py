"""A picture's way to its proposal: look, plan, paint, verify. Only this file calls the networks."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from privlens.core.machine import return_freed_memory
from privlens.core.regions import FACE, Region
from privlens.images.copies import Copy, Finish, make_copy
from privlens.images.painting import paint
from privlens.images.photos import Photo
from privlens.images.pictures import Picture, decode
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import RuleJudge
from privlens.scanning.results import Finding, reaches
from privlens.sharing.choice import Choice
from privlens.sharing.covering import LOCATING_CONFIDENCE, regions_to_paint
from privlens.sharing.painted import painted_share, scaled
from privlens.sharing.plan import Outcome
from privlens.sharing.planning import Covering, parts_to_cover, people_among
from privlens.sharing.record import MAX_COVERED, Proposal
from privlens.sharing.results import Status
from privlens.sharing.verifying import Seen, Verified, look_to_verify, surroundings_to_score, verify
from privlens.vision.finder import Finder, Look, Observation, observe
from privlens.vision.owl.faces import may_show_a_face
from privlens.vision.text.kinds import TEXT

THOROUGHLY = Look(is_thorough=True)
FOR_FACES = Look(frozenset(["faces"]), is_thorough=True)
FOR_OUTLINES = Look(frozenset(["outlines"]))
FOR_CONCEPTS = Look(frozenset(["concepts"]))


class Proposed(NamedTuple):
    proposal: Proposal
    copy: Copy  # with all that it proposes painted


def propose(
    picture: Picture,
    files: list[str],
    choice: Choice,
    finish: Finish,
    judge: RuleJudge,
    finder: Finder,
) -> Proposed:
    """`files` are the hashes by which the user may have taught it. Raises `UnreadablePhoto`."""
    views = picture.views()
    scanned = observe(finder, views, THOROUGHLY)
    may_have_faces = FACE in choice.hide or any(map(may_show_a_face, scanned))
    covering = Covering()
    originals: list[Evidence] = []
    for view, found in zip(views, scanned, strict=True):
        if choice.hides_faces and may_have_faces:
            (found,) = finder.find([view], [replace(found, look=FOR_FACES)])
        # The user's own verdict is about what they saw, not about what lies under transparency.
        judgement = judge.weigh(judge.evidence(found), choice.keep, [] if originals else files)
        parts = parts_to_cover(judgement, choice, judge.rule)
        covering.add(
            parts, _outlined(view, people_among(parts), finder), judgement.evidence, choice
        )
        originals.append(judgement.evidence)

    if covering.things and views[0].in_detail:  # the networks' scraps would not hold a large one
        return_freed_memory()
    is_taught_private = judge.profile and judge.profile.answer_for(files) == "private"
    if is_taught_private and any(reaches(finding.level) for finding in covering.findings):
        files = []  # that verdict was about what is now covered

    def painted_and_verified() -> tuple[Copy, list[Verified]]:
        copy = make_copy(picture, covering.to_paint(), finish)
        copies = views  # without paint, the copy shows what has been looked at
        if covering.things:
            copies = decode(copy.data).views(always_opaque_too=len(views) > 1)[: len(views)]
        verified = []
        for original, view in zip(originals, copies, strict=True):
            seen = _look_again(view, original, covering, choice, judge, finder)
            taught = files if original is originals[0] else []
            verified.append(verify(original, seen, covering, choice, judge, taught))
        return copy, verified

    copy, verified = painted_and_verified()
    # With the other faces gone, one that was missed may stand out. It is covered too, once.
    if missed := [f for each in verified for f in each.failed if f.kind == FACE and f.box]:
        parts = [(face, regions_to_paint(face, originals[0], choice)) for face in missed]
        covering.add(parts, [], originals[0], choice)
        copy, verified = painted_and_verified()
    left = list(dict.fromkeys(finding for each in verified for finding in each.left))
    failed = list(dict.fromkeys(finding for each in verified for finding in each.failed))
    weighed = [judge.evidence(scanned[0]), *originals, *(each.weighed for each in verified)]
    regions = covering.to_paint()
    outcome = Outcome(
        copy_sha256=hashlib.sha256(copy.data).hexdigest(),
        status=_status(left + failed, painted_share((0, 0, *picture.pixels.size), regions)),
        covered=covering.findings,
        left=left,
        failed=failed,
        notes=copy.losses,
    )
    proposal = Proposal(
        covering.things,
        outcome,
        weighed=list(map(for_grading, weighed)),
        may_show_a_face=may_have_faces,
        leaves_text_readable=bool(covering.left_readable),
    )
    return Proposed(proposal, copy)


def for_grading(evidence: Evidence) -> Evidence:
    """Without what no verdict depends on."""
    return replace(
        evidence,
        candidates=[r for r in evidence.candidates if r.confidence >= LOCATING_CONFIDENCE],
        text=[region for region in evidence.text if region.kind != TEXT],
    )


def _outlined(photo: Photo, people: list[Region], finder: Finder) -> list[Region]:
    known = Observation(photo.size, people, look=FOR_OUTLINES)
    return finder.find([photo], [known])[0].objects if people else []


def _look_again(
    copy: Photo,
    original: Evidence,
    covering: Covering,
    choice: Choice,
    judge: RuleJudge,
    finder: Finder,
) -> Seen:
    look = look_to_verify(original, covering, choice, judge.rule)
    if not covering.things:
        return Seen(look, original, {})
    # Plates are known by their vehicles, and faces by their people.
    known = [] if "objects" in look.searches else [r for r in original.candidates if r.kind != FACE]
    (found,) = finder.find([copy], [Observation(copy.size, known, look=look)])
    concepts = {}
    if surroundings := surroundings_to_score(covering, original, judge.rule):
        image = copy.image.copy()
        paint(image, [scaled(surroundings, image.width / copy.size[0])], "solid")
        concepts = observe(finder, [Photo(image, copy.size)], FOR_CONCEPTS)[0].concepts
    return Seen(look, judge.evidence(found), concepts)


def _status(showing: list[Finding], covered_share: float) -> Status:
    if showing:
        return "still private"
    return "nothing left" if covered_share > MAX_COVERED else "clean"
