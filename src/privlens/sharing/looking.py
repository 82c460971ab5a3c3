"""Brings a file's record up to date, for `clean` and `review` alike."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from privlens.core.regions import Region
from privlens.images.copies import Copy, make_copy
from privlens.sharing.folder import Painter
from privlens.sharing.originals import OriginalFile, record_of
from privlens.sharing.proposing import Proposed, propose
from privlens.sharing.record import Record
from privlens.sharing.records import Records
from privlens.sharing.setup import Setup
from privlens.vision.finder import Finder


class Looked(NamedTuple):
    record: Record
    paint: Painter


def look_at(file: OriginalFile, setup: Setup, records: Records, finder: Finder) -> Looked:
    """No network runs if the proposal is current. Raises `UnreadablePhoto`."""
    record = record_of(file, records)
    proposed = None
    if not setup.is_current(record):
        proposed = propose(
            file.picture, record.files, setup.choice, setup.finish, setup.judge, finder
        )
        effect = setup.profile_effect(proposed.proposal, record.files)
        proposal = replace(proposed.proposal, options=setup.key, profile_effect=effect)
        record = records.change(record.picture, partial(replace, proposal=proposal))
    return Looked(record, partial(_paint, file, setup, proposed))


def _paint(
    file: OriginalFile, setup: Setup, proposed: Proposed | None, regions: list[Region]
) -> Copy:
    """The very copy that was verified, unless the user's edits call for another."""
    if proposed:
        verified = [r.as_region() for thing in proposed.proposal.things for r in thing.regions]
        if regions == verified:
            return proposed.copy
    return make_copy(file.picture, regions, setup.finish)
