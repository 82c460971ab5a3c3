"""Cleaning many photos: by scanning them, or as a stored plan says."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from privlens.sharing import ledger
from privlens.sharing.cleaner import plan_and_verify
from privlens.sharing.options import Options, Setup, versions
from privlens.sharing.painted import painted_share
from privlens.sharing.plan import Outcome, PlannedPhoto, Stated, require_replaceable, write_record
from privlens.sharing.results import CleanResult
from privlens.sharing.stored_plans import checked_plan, paint_as_planned
from privlens.sharing.targets import Listing
from privlens.sharing.writing import remove_leftovers, withdraw_copy, write_copy
from privlens.core.errors import PrivlensError
from privlens.core.files import real_path
from privlens.core.version import __version__
from privlens.images.photos import UnreadablePhoto, photo_bytes
from privlens.scanning.kinds import kind_named
from privlens.scanning.results import Finding
from privlens.vision.finder import Finder


class Run(NamedTuple):
    """All input has been checked. The work is done as `results` is read."""

    listing: Listing
    results: Iterator[CleanResult]


def start(options: Options) -> Run:
    if options.record:
        require_replaceable(options.record)
    return _from_a_plan(options, options.plan) if options.plan else _by_scanning(options)


def _by_scanning(options: Options) -> Run:
    setup = Setup(options)
    listing, judge = setup.listing, setup.judge

    def clean_one(finder: Finder, source: Path) -> tuple[PlannedPhoto, CleanResult]:
        name = listing.names[source]
        try:
            data = photo_bytes(source)
            sha256 = hashlib.sha256(data).hexdigest()
            if options.out and (
                done := ledger.finished(options.out / name, sha256, ledger.BY_HAND)
            ):
                note = "its copy was corrected in a review, and stays. Delete it to clean anew"
                done = done.model_copy(update={"path": str(source), "copy_name": name.as_posix()})
                return done, CleanResult(str(source), None, "not copied", [], [], [note])
            if options.out and (done := ledger.finished(options.out / name, sha256, setup.key)):
                photo, copy = done, (options.out / name).read_bytes()
            else:
                photo, copy, _ = plan_and_verify(
                    source, data, setup.choice, setup.finish, judge, finder
                )
        except UnreadablePhoto as error:
            outcome = Outcome(status="not copied", notes=[str(error)])
            photo, copy = PlannedPhoto(path="", regions=[], withheld=True, outcome=outcome), b""
        return deliver(source, listing, photo, copy, options, setup.key)

    cleaned = judge.map(lambda finder, batch: [clean_one(finder, s) for s in batch], listing.names)
    return Run(listing, _recorded(cleaned, listing, options, setup.stated, versions()))


def _from_a_plan(options: Options, path: Path) -> Run:
    decides_what = options.hide, options.keep, options.words, options.detector, options.profile
    if any(decides_what) or options.people != "whole":
        raise PrivlensError(
            f"{path}: a plan is painted as it stands, without --hide, --keep, --people, --words, "
            "--detector or --profile. Edit the plan instead"
        )
    plan, photos, names = checked_plan(path, options.paths)
    listing, finish = Listing(names), options.finish(plan.options)
    if options.out:
        _refuse_own_original(names, options.out)
    cleaned = (
        deliver(source, listing, *paint_as_planned(source, photo, finish), options, "a plan")
        for source, photo in photos.items()
    )
    stated = plan.options | {"style": finish.style, "keep_credit": finish.keeps_credit}
    return Run(
        listing,
        _recorded(cleaned, listing, options, stated, plan.versions | {"privlens": __version__}),
    )


def deliver(
    source: Path, listing: Listing, photo: PlannedPhoto, copy: bytes, options: Options, key: str
) -> tuple[PlannedPhoto, CleanResult]:
    """Writes the copy, unless it is withheld. `key` names all that has decided it."""
    name = listing.names[source]
    photo = photo.model_copy(update={"path": str(source), "copy_name": name.as_posix()})
    outcome, written = photo.outcome, None
    assert outcome
    status, notes, covered = outcome.status, [*outcome.notes], [*outcome.covered]
    old_name, kinds = listing.renamed.get(source, (None, []))
    if old_name and not photo.withheld:
        covered += [Finding(kind, kind_named(kind).level) for kind in kinds]
        notes.append(f"its path holds a finding ({', '.join(kinds)}), so the copy is called {name}")
    if options.out and not options.dry_run:
        target = options.out / name
        if old_name:
            notes += withdraw_copy(source, options.out / old_name, photo.sha256, options.out)
        if photo.withheld:
            notes += withdraw_copy(source, target, photo.sha256, options.out)
        elif refusal := write_copy(source, target, copy, photo, key):
            status, notes = "not copied", [refusal]
        else:
            written = str(target)
    share = round(painted_share((0, 0, *photo.size), photo.to_cover()), 3) if photo.size else 0.0
    return photo, CleanResult(
        str(source), written, status, covered, outcome.left, notes, outcome.failed, share
    )


def _recorded(
    cleaned: Iterable[tuple[PlannedPhoto, CleanResult]],
    listing: Listing,
    options: Options,
    stated: Stated,
    made_with: dict[str, str],
) -> Iterator[CleanResult]:
    if options.out and not options.dry_run:
        remove_leftovers(options.out / name for name in listing.names.values())
    photos = []
    for photo, result in cleaned:
        if options.record:
            photos.append(photo)
        yield result
    if options.record:
        write_record(options.record, photos, stated, made_with)


def _refuse_own_original(names: dict[Path, Path], out: Path) -> None:
    for source, name in names.items():
        if real_path(source) == real_path(out / name):
            raise PrivlensError(f"{out}: holds the originals. Name another folder for the copies")
