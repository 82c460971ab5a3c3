"""The folder to share. `Folder.settle` alone writes and removes copies, to match their records.

A copy goes only by a decision about its picture. A missing original, an error or another picture
of the same name removes nothing, and no file but privlens' own is ever replaced.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import real_path, source_digest, status_on_disk, value_digest, write_bytes
from privlens.core.regions import Region
from privlens.images import copies as images
from privlens.images.pictures import decode
from privlens.sharing.record import Copy, Original, Record, not_hidden
from privlens.sharing.records import Records, StateError
from privlens.sharing.targets import Listing

Painter = Callable[[list[Region]], images.Copy]


class Wish(NamedTuple):
    """An original that is at hand, and whose record has a current proposal."""

    original: Original
    name: str  # for its copy
    telling_name: str | None  # the one that it does not get, as that holds a finding


class Step(NamedTuple):
    # To "cover" is to paint onto the copy itself, where its original is not at hand.
    action: Literal["write", "cover", "remove"]
    name: str
    painted: list[Region]
    earlier: Copy | None


@dataclass
class Settled:
    done: list[Step] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)


class Folder:
    def __init__(
        self, records: Records, listing: Listing, finish: images.Finish, writes_undecided: bool
    ) -> None:
        self.path = records.folder
        self._records = records
        self._listing = listing
        self._finish = finish
        self._writes_undecided = writes_undecided
        self._wished_names = {name.as_posix() for name in listing.names.values()}
        self._originals = set(map(real_path, listing.names))
        self._digests: dict[str, tuple[tuple[int, ...], str | None]] = {}

    def wish(self, source: Path, original: Original) -> Wish:
        renamed = self._listing.renamed.get(source)
        telling_name = renamed[0].as_posix() if renamed else None
        return Wish(original, self._listing.names[source].as_posix(), telling_name)

    def copies_of(self, record: Record) -> list[Copy]:
        """Those that are there: a file of that name has that hash."""
        there = {c.name: c for c in record.copies if self._digest(c.name, c) == c.sha256}
        return list(there.values())

    def our_copies_of(self, record: Record) -> list[Copy]:
        return [copy for copy in self.copies_of(record) if self._is_ours(copy)]

    def current_copy(self, record: Record, wish: Wish) -> Copy | None:
        """The one that is there, if it is as it would be written now."""
        wanted = wish.name, self._look(record.painted, wish)
        return next((c for c in self.copies_of(record) if (c.wished_name, c.look) == wanted), None)

    def is_taken_by_a_stranger(self, name: str) -> bool:
        is_there = os.path.lexists(self.path / name)
        return is_there and not self._records.is_a_copy(self._digest(name))

    def may_be_written(self, record: Record) -> bool:
        is_free = record.decision.choice == "none" and not record.is_withheld
        return record.state == "accepted" or (self._writes_undecided and is_free)

    def hides_enough(self, copy: Copy, record: Record) -> bool:
        keeps_more = set(copy.metadata) - set(self._finish.metadata)
        return not keeps_more and not not_hidden(record.painted, copy.painted)

    def due(self, record: Record, wish: Wish | None = None) -> list[Step]:
        """What would make the folder match the record. Without a wish, only the user's own edits
        and decision count, as the proposal may be an old one."""
        ours = self.our_copies_of(record)
        if record.decision.choice in ("left out", "taken back"):
            return [Step("remove", copy.name, [], copy) for copy in ours]
        if wish is None:
            added = [region.as_region() for thing in record.edits.added for region in thing.regions]
            lacking = ((copy, not_hidden(added, copy.painted)) for copy in ours)
            return [Step("cover", copy.name, more, copy) for copy, more in lacking if more]
        telling = [copy for copy in ours if copy.name == wish.telling_name]
        too_open = [copy for copy in ours if not self.hides_enough(copy, record)]
        steps = [Step("cover", copy.name, record.painted, copy) for copy in too_open]
        if not self.may_be_written(record):
            unfit = ours if record.is_withheld else telling + too_open
            if record.decision.choice == "accepted" and not record.newly_private:
                # An accepted copy stays until a new decision, and only gains covers.
                unfit = telling
            removals = [Step("remove", copy.name, [], copy) for copy in ours if copy in unfit]
            return removals + [step for step in steps if step.earlier not in unfit]
        if self.current_copy(record, wish):
            return [*(Step("remove", copy.name, [], copy) for copy in telling), *steps]
        earlier = self._earlier_copy(ours, wish)
        return [
            Step("write", self._name_for(record, wish, earlier), record.painted, earlier),
            *steps,
        ]

    def settle(
        self, picture: str, wish: Wish | None = None, paint: Painter | None = None
    ) -> Settled:
        """`paint` makes the copy of the wish's original. Painting takes long, so it is done outside
        the lock, and its result is dropped if the user has changed their mind meanwhile."""
        settled = Settled()
        tried: list[Step] = []
        while due := [s for s in self.due(self._records.get(picture), wish) if s not in tried]:
            step = due[0]
            try:
                made = self._painted(step, paint)
                with self._records.locked():
                    record = self._records.get(picture)
                    if step in self.due(record, wish):
                        self._carry_out(step, made, record, wish)
                        settled.done.append(step)
            except StateError:
                raise
            except (PrivlensError, OSError) as error:
                settled.troubles.append(in_one_line(error))
                tried.append(step)
            if settled.done.count(step) > 2:
                settled.troubles.append(
                    f"{self.path / step.name}: another program keeps changing it"
                )
                tried.append(step)
        return settled

    def _painted(self, step: Step, paint: Painter | None) -> images.Copy | None:
        if step.action == "write" and paint:
            return paint(step.painted)
        if step.action == "cover" and step.earlier:
            picture = decode((self.path / step.name).read_bytes())
            # Without a wish, nothing says that less metadata is wanted.
            metadata = self._finish.metadata if paint else step.earlier.metadata
            return images.make_copy(picture, step.painted, self._finish._replace(metadata=metadata))
        return None

    def _carry_out(
        self, step: Step, made: images.Copy | None, record: Record, wish: Wish | None
    ) -> None:
        if made and step.earlier and not os.path.lexists(self.path / step.name):
            record = self._move(step.earlier, step.name, record)
        if made:
            record = self._put(self._noted(step, made, wish), made.data, record)
        if step.earlier and (not made or not self._is_at(step.earlier, step.name)):
            (self.path / step.earlier.name).unlink(missing_ok=True)
            copies = [copy for copy in record.copies if copy.name != step.earlier.name]
            self._records.save(replace(record, copies=copies))
            with suppress(OSError):  # the folders that are empty now, whose names may say as much
                for inner in Path(step.earlier.name).parents[:-1]:
                    (self.path / inner).rmdir()

    def _move(self, copy: Copy, name: str, record: Record) -> Record:
        """Before it is renewed, so that a run that is cut off leaves none under its old name."""
        record = replace(record, copies=[*record.copies, replace(copy, name=name)])
        self._records.save(record)
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (self.path / copy.name).rename(target)
        return record

    def _noted(self, step: Step, made: images.Copy, wish: Wish | None) -> Copy:
        sha256 = hashlib.sha256(made.data).hexdigest()
        if step.action == "cover":
            assert step.earlier
            earlier = step.earlier
            kept = [
                group for group in earlier.metadata if not wish or group in self._finish.metadata
            ]
            earlier = replace(earlier, painted=earlier.painted + step.painted, metadata=tuple(kept))
            return replace(earlier, sha256=sha256, size=len(made.data), look="", status=())
        assert wish
        return Copy(
            name=step.name,
            sha256=sha256,
            size=len(made.data),
            wished_name=wish.name,
            original=wish.original.path,
            painted=step.painted,
            metadata=self._finish.metadata,
            look=self._look(step.painted, wish),
            losses=made.losses,
        )

    def _put(self, copy: Copy, data: bytes, record: Record) -> Record:
        target = self.path / copy.name
        replaced = [each for each in self.copies_of(record) if self._is_at(each, copy.name)]
        is_there = self._digest(copy.name) == copy.sha256
        if os.path.lexists(target) and not any(map(self._is_ours, replaced)):
            if not is_there:
                raise PrivlensError(f"{target}: another file is there already")
            copy = replace(copy, is_ours=False)
        if not is_there:
            # Noted first, so that it is known as ours wherever the run is cut off.
            self._records.save(replace(record, copies=[*record.copies, copy]))
            write_bytes(target, data)
        others = [each for each in record.copies if each.name != copy.name and each not in replaced]
        record = replace(record, copies=[*others, replace(copy, status=status_on_disk(target))])
        self._records.save(record)
        if self._records.about.inode is None:
            self._records.save_about()
        return record

    def _earlier_copy(self, ours: list[Copy], wish: Wish) -> Copy | None:
        """Of this original, which may have had another name. A picture that is in two files has
        two copies."""
        same_name = [copy for copy in ours if copy.wished_name == wish.name]
        renamed = [
            copy
            for copy in ours
            if copy.original == wish.original.path
            or (copy.wished_name not in self._wished_names and not os.path.lexists(copy.original))
        ]
        return next(iter(same_name + renamed), None)

    def _name_for(self, record: Record, wish: Wish, earlier: Copy | None) -> str:
        """It gets a number if another picture's copy has its name."""
        if earlier and earlier.wished_name == wish.name:
            return earlier.name
        digest = self._digest(wish.name)
        is_own = any(copy.sha256 == digest for copy in record.copies)
        if is_own or not self._records.is_a_copy(digest):
            return wish.name
        return next(name for name in self._numbered(Path(wish.name)))

    def _numbered(self, name: Path) -> Iterator[str]:
        for number in count(2):
            other = name.with_stem(f"{name.stem}-{number}").as_posix()
            if other not in self._wished_names and not os.path.lexists(self.path / other):
                yield other

    def _look(self, painted: list[Region], wish: Wish) -> str:
        tags_from = wish.original.sha256 if self._finish.metadata else None
        return value_digest([painted, self._finish, tags_from])

    def _is_ours(self, copy: Copy) -> bool:
        """A copy that is cleaned again is an original now."""
        path = self.path / copy.name
        return copy.is_ours and not path.is_symlink() and real_path(path) not in self._originals

    def _is_at(self, copy: Copy, name: str) -> bool:
        """On some disks, two names that differ in letter case are one file."""
        with suppress(OSError):
            return (self.path / copy.name).samefile(self.path / name)
        return False

    def _digest(self, name: str, copy: Copy | None = None) -> str | None:
        """A file is hashed again only if it has been touched."""
        status = status_on_disk(self.path / name)
        if status and copy and copy.status == status:
            return copy.sha256
        if name not in self._digests or self._digests[name][0] != status:
            self._digests[name] = status, source_digest(self.path / name)
        return self._digests[name][1]
