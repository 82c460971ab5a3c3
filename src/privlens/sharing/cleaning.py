"""Cleaning many photos: by scanning them, or as a stored plan says."""

import hashlib
import logging
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path
from privlens.core.version import __version__
from privlens.images.copies import Finish, make_copy
from privlens.images.photos import UnreadablePhoto
from privlens.scanning.output.terminal import printable
from privlens.sharing import recording
from privlens.sharing.delivery import Cleaned, Delivery
from privlens.sharing.looking import look_at
from privlens.sharing.opening import open_records
from privlens.sharing.options import Options
from privlens.sharing.originals import OriginalFile, record_of
from privlens.sharing.plan import PlannedPhoto
from privlens.sharing.plan_edits import left_out_by, with_plan
from privlens.sharing.records import Records
from privlens.sharing.results import CleanResult
from privlens.sharing.setup import Setup, finish_of, profile_for, stated_finish, versions
from privlens.sharing.stored_plans import checked_plan
from privlens.sharing.targets import Listing, refuse_own_original
from privlens.vision.finder import Finder

log = logging.getLogger(__name__)


class Run(NamedTuple):
    """All input has been checked. The work is done as `results` is read."""

    listing: Listing
    finish: Finish
    results: Generator[CleanResult, None, None]


def start(options: Options) -> Run:
    if options.record:
        recording.require_writable(options.record)
    # A dry run without a folder keeps its work under its record's name, to go on from there.
    place = options.out or options.record
    records = open_records(place) if place else Records(None)
    if options.plan:
        return _from_a_plan(options, options.plan, records)
    return _by_scanning(options, records)


def _by_scanning(options: Options, records: Records) -> Run:
    setup = Setup(options, records, profile_for(options, records))
    if options.record:
        recording.require_writable(options.record, len(setup.listing.names))
    if setup.profile and not options.profile:
        log.warning("%s: this folder's profile is used", printable(str(setup.profile)))
    if not options.dry_run:
        records.remember_profile(setup.profile)
    delivery = Delivery(options, records, setup.listing, setup.finish)

    def clean_one(finder: Finder, source: Path) -> Cleaned:
        try:
            file = OriginalFile(source)
            record, paint = look_at(file, setup, records, finder)
        except UnreadablePhoto as error:
            return delivery.without_a_copy(source, str(error))
        return delivery.deliver(source, record, paint)

    cleaned = setup.judge.map(
        lambda finder, batch: [clean_one(finder, source) for source in batch], setup.listing.names
    )
    return Run(setup.listing, setup.finish, delivery.results(cleaned, setup.stated(), versions()))


def _from_a_plan(options: Options, path: Path, records: Records) -> Run:
    decides_what = options.hide, options.keep, options.words, options.detector, options.profile
    if any(decides_what) or options.people != "whole":
        raise PrivlensError(
            f"{path}: a plan is painted as it stands, without --hide, --keep, --people, --words, "
            "--detector or --profile. Edit the plan instead"
        )
    plan, photos, names = checked_plan(path, options.paths or [])
    if options.record:
        recording.require_writable(options.record, len(photos))
    if options.out:
        refuse_own_original(names, options.out)
    finish = finish_of(options, plan.options)
    recorded_finish = finish_of(Options(dry_run=True), plan.options)
    delivery = Delivery(options, records, Listing(names), finish)
    plan_name = str(real_path(path))
    seen: set[str] = set()

    def paint_one(source: Path, photo: PlannedPhoto) -> Cleaned:
        if photo.withheld and not (photo.outcome and photo.outcome.failed):
            return withhold_one(source, photo)
        try:
            file = OriginalFile(source, photo.sha256)
            record = record_of(file, records)
            paint = cache(partial(make_copy, file.picture))
            is_unedited = photo.withheld
            if photo.outcome and photo.outcome.copy_sha256 and not photo.withheld:
                again = paint(tuple(photo.to_cover()), recorded_finish).data
                is_unedited = hashlib.sha256(again).hexdigest() == photo.outcome.copy_sha256
        except UnreadablePhoto as error:
            return delivery.without_a_copy(source, str(error))
        is_a_repeat = record.picture in seen
        seen.add(record.picture)
        changed = partial(
            with_plan, photo=photo, plan=plan_name, is_unedited=is_unedited, is_a_repeat=is_a_repeat
        )
        record = changed(record) if options.dry_run else records.change(record.picture, changed)
        result, entry = delivery.deliver(source, record, lambda rs: paint(tuple(rs), finish))
        # What a record says of a copy holds only for the very same copy.
        if not (is_unedited and finish == recorded_finish) and not entry.withheld:
            status = "not copied" if result.status == "not copied" else "painted"
            result = replace(result, status=status, left=[])  # type: ignore[arg-type]
        return Cleaned(result, entry)

    def withhold_one(source: Path, photo: PlannedPhoto) -> Cleaned:
        record = records.of_file(photo.sha256 or "")
        with suppress(UnreadablePhoto):
            record = record_of(OriginalFile(source, photo.sha256), records)
        why = 'the plan withholds it. To paint it all the same, set "withheld" to false'
        if record and recording.is_left_out(photo) and not options.dry_run:
            seen.add(record.picture)
            records.change(record.picture, partial(left_out_by, plan=plan_name))
        result, _ = delivery.without_a_copy(source, why, record)
        return Cleaned(result, photo.model_copy(update={"path": str(source)}))

    cleaned = (paint_one(source, photo) for source, photo in photos.items())
    stated = plan.options | stated_finish(finish)
    made_with = plan.versions | {"privlens": __version__}
    return Run(Listing(names), finish, delivery.results(cleaned, stated, made_with))
