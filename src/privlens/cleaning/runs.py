"""Cleaning many photos: by scanning them, or as a stored plan says."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from privlens.cleaning import ledger
from privlens.cleaning.choice import choose
from privlens.cleaning.cleaner import plan_and_verify
from privlens.cleaning.painted import painted_share
from privlens.cleaning.plan import Outcome, PlannedPhoto, require_replaceable, write_record
from privlens.cleaning.results import CleanResult
from privlens.cleaning.stored_plans import checked_plan, paint_as_planned
from privlens.cleaning.targets import Listing, list_originals
from privlens.cleaning.writing import remove_leftovers, withdraw_copy, write_copy
from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath, real_path, source_digest, value_digest
from privlens.core.fingerprints import code_digest
from privlens.core.version import __version__
from privlens.images.photos import UnreadablePhoto, photo_bytes
from privlens.scanning.finders import DETR, SIGLIP
from privlens.scanning.judges import RuleJudge
from privlens.vision.finder import Finder


@dataclass(frozen=True)
class Options:
    """Those of `privlens.clean`."""

    paths: list[Path]
    out: Path | None
    hide: str | Iterable[str] = ()
    keep: str | Iterable[str] = ()
    detector: AnyPath | None = None
    profile: AnyPath | None = None
    device: str = "auto"
    precision: str = "auto"
    record: Path | None = None
    dry_run: bool = False
    plan: Path | None = None


class Run(NamedTuple):
    """All input has been checked. The work is done as `results` is read."""

    listing: Listing
    results: Iterator[CleanResult]


def start(options: Options) -> Run:
    if options.out is None and not options.dry_run:
        raise PrivlensError("name a folder for the copies with --out")
    if options.out and options.out.exists() and not options.out.is_dir():
        raise PrivlensError(f"{options.out}: is a file. Name a folder for the copies")
    if options.record:
        require_replaceable(options.record)
    return _from_a_plan(options, options.plan) if options.plan else _by_scanning(options)


def _by_scanning(options: Options) -> Run:
    if not options.paths:
        raise PrivlensError("name photos or folders to clean, or a --plan")
    listing = list_originals(options.paths, options.out)
    judge = RuleJudge(options.detector, options.profile, options.device, options.precision)
    choice = choose(options.hide, options.keep, judge.kinds, judge.boxed_kinds)
    stated: dict[str, str | list[str] | None] = {
        "hide": sorted(choice.hide),
        "keep": sorted(choice.keep),
        "detector": _file_named(options.detector),
        "profile": _file_named(options.profile),
        "precision": judge.precision,
    }
    key = value_digest([stated, code_digest(__name__)])

    def clean_one(finder: Finder, source: Path) -> tuple[PlannedPhoto, CleanResult]:
        name = listing.names[source]
        try:
            data = photo_bytes(source)
            sha256 = hashlib.sha256(data).hexdigest()
            if options.out and (done := ledger.finished(options.out / name, sha256, key)):
                photo, copy = done, (options.out / name).read_bytes()
            else:
                photo, copy = plan_and_verify(source, data, choice, judge, finder)
        except UnreadablePhoto as error:
            outcome = Outcome(status="not copied", notes=[str(error)])
            photo, copy = PlannedPhoto(path="", regions=[], withheld=True, outcome=outcome), b""
        return _deliver(source, name, photo, copy, options, key)

    cleaned = judge.map(lambda finder, batch: [clean_one(finder, s) for s in batch], listing.names)
    networks = {network.weights: network.revision for network in (DETR, SIGLIP)}
    versions = {"privlens": __version__, **networks, **_reader_versions()}
    return Run(listing, _recorded(cleaned, listing, options, stated, versions))


def _from_a_plan(options: Options, path: Path) -> Run:
    if options.hide or options.keep or options.detector or options.profile:
        raise PrivlensError(
            f"{path}: a plan is painted as it stands, without --hide, --keep, --detector or "
            "--profile. Edit the plan instead"
        )
    plan, photos, names = checked_plan(path, options.paths)
    if options.out:
        _refuse_own_original(names, options.out)
    cleaned = (
        _deliver(source, names[source], *paint_as_planned(source, photo), options, "a plan")
        for source, photo in photos.items()
    )
    listing = Listing(names)
    versions = plan.versions | {"privlens": __version__}
    return Run(listing, _recorded(cleaned, listing, options, plan.options, versions))


def _deliver(
    source: Path, name: Path, photo: PlannedPhoto, copy: bytes, options: Options, key: str
) -> tuple[PlannedPhoto, CleanResult]:
    """Writes the copy, unless it is withheld."""
    photo = photo.model_copy(update={"path": str(source), "copy_name": name.as_posix()})
    outcome, written = photo.outcome, None
    assert outcome
    status, notes = outcome.status, [*outcome.notes]
    if options.out and not options.dry_run:
        target = options.out / name
        if photo.withheld:
            notes += withdraw_copy(source, target, photo.sha256)
        elif refusal := write_copy(source, target, copy, photo, key):
            status, notes = "not copied", [refusal]
        else:
            written = str(target)
    share = painted_share((0, 0, *photo.size), photo.to_cover()) if photo.size else 0.0
    covered, left, failed = outcome.covered, outcome.left, outcome.failed
    result = CleanResult(
        str(source), written, status, covered, left, notes, failed, round(share, 3)
    )
    return photo, result


def _recorded(
    cleaned: Iterable[tuple[PlannedPhoto, CleanResult]],
    listing: Listing,
    options: Options,
    stated: dict[str, str | list[str] | None],
    versions: dict[str, str],
) -> Iterator[CleanResult]:
    if options.out and not options.dry_run:
        remove_leftovers(options.out / name for name in listing.names.values())
    photos = []
    for photo, result in cleaned:
        if options.record:
            photos.append(photo)
        yield result
    if options.record:
        write_record(options.record, photos, stated, versions)


def _refuse_own_original(names: dict[Path, Path], out: Path) -> None:
    for source, name in names.items():
        if real_path(source) == real_path(out / name):
            raise PrivlensError(f"{out}: holds the originals. Name another folder for the copies")


def _file_named(path: AnyPath | None) -> str | None:
    """With the hash of its contents, if it is on this machine."""
    if path is None:
        return None
    file = Path(path).expanduser()
    return f"{file.name} {source_digest(file) or ''}".strip()


def _reader_versions() -> dict[str, str]:
    return {name: version(name) for name in ("rapidocr", "zxing-cpp")}
