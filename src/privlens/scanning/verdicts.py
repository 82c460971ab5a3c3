"""From files to verdicts. A file is public only if all that it holds has been looked at."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from privlens.images import metadata
from privlens.images.photos import UnreadablePhoto
from privlens.scanning.judges import Judge, Judgement
from privlens.scanning.kinds import POSITION, kind_named
from privlens.scanning.results import Finding, Level, ScanResult, highest, highest_first, reaches
from privlens.scanning.sources import Facts, Source, contents_of, name_of
from privlens.vision.finder import Finder

A_POSITION = Finding(POSITION, kind_named(POSITION).level)


class Scanned(NamedTuple):
    result: ScanResult
    shown: Judgement | None = None  # of the picture that a viewer shows, alone
    sha256: str = ""


def scan_all(
    judge: Judge,
    sources: Iterable[Source],
    ignore: Collection[str] = (),
    folders: Collection[Path] | None = None,
) -> Iterator[Scanned]:
    """If there are `folders`, the names of the files are read too, and of the folders within."""
    scanned = judge.map(partial(_scan_batch, judge, ignore), sources)
    if folders is None:
        return scanned
    kinds_in = lru_cache(1024)(judge.kinds_in_a_name)
    minds_position = POSITION in judge.kinds
    return (
        each._replace(result=with_its_name(each.result, kinds_in, ignore, folders, minds_position))
        for each in scanned
    )


def _scan_batch(
    judge: Judge, ignore: Collection[str], finder: Finder, sources: list[Source]
) -> list[Scanned]:
    done, readable = {}, {}
    for index, source in enumerate(sources):
        try:
            readable[index] = contents_of(source, judge.reads_text)
        except UnreadablePhoto as error:
            done[index] = Scanned(ScanResult(name_of(source), "unreadable", [str(error)], [], []))
    try:
        observed = judge.observe(finder, [contents.shown for contents in readable.values()])
    except UnreadablePhoto as error:  # one of them needs a network that cannot be had
        if len(sources) > 1:
            return [_scan_batch(judge, ignore, finder, [source])[0] for source in sources]
        return [Scanned(ScanResult(name_of(sources[0]), "unreadable", [str(error)], [], []))]
    for (index, contents), found in zip(readable.items(), observed, strict=True):
        shown = judge.judge(found, ignore, contents.sha256)
        hidden = (
            (place, judge.judge(judge.observe(finder, [photo])[0], ignore))
            for place, photo in contents.hidden_pictures()
        )
        result = verdict_of(name_of(sources[index]), shown, hidden, contents.facts(), judge, ignore)
        done[index] = Scanned(result, shown, contents.sha256)
    return [done[index] for index in range(len(sources))]


def verdict_of(
    name: str,
    shown: Judgement,
    hidden: Iterator[tuple[str, Judgement]],
    facts: Facts,
    judge: Judge,
    ignore: Collection[str] = (),
) -> ScanResult:
    """`hidden` has the file's further pictures, each with its place. It is read only as far as
    need be, and raises `UnreadablePhoto` if there is more than can be looked at."""
    boxes = [region.as_row() for region in shown.evidence.objects]
    result = ScanResult(name, "public", [], shown.evidence.notes() + facts.notes, boxes)
    result = _with_findings(result, shown.findings, shown.reasons)
    result = _with_hidden_pictures(result, hidden, judge.highest_level)
    if facts.has_position and POSITION in judge.kinds and POSITION not in ignore:
        result = _with_findings(result, [A_POSITION], [metadata.POSITION])
    return result


def _with_findings(result: ScanResult, findings: list[Finding], reasons: list[str]) -> ScanResult:
    """The reasons for which it was public no longer hold. Those for private or unreadable do."""
    notes = result.notes + result.reasons if result.verdict == "unreadable" else result.notes
    reasons = result.reasons + reasons if result.verdict == "private" else reasons
    findings = highest_first([*result.findings, *findings])
    level = highest(findings)
    result = replace(result, reasons=reasons, notes=notes, level=level, findings=findings)
    return replace(result, verdict="private" if reaches(level) else "public")


def with_its_name(
    result: ScanResult,
    kinds_in: Callable[[str], list[str]],
    ignore: Collection[str],
    folders: Collection[Path],
    minds_position: bool = True,
) -> ScanResult:
    """And with what lies beside it under that name."""
    path = Path(result.path)
    is_minded = minds_position and POSITION not in ignore and result.level and path.name
    if is_minded and metadata.has_a_sidecar_with_a_position(path):
        result = _with_findings(result, [A_POSITION], [f"{metadata.POSITION} (in its XMP file)"])
    root = next((folder for folder in reversed(path.parents) if folder in folders), path.parent)
    try:
        for part in path.relative_to(root).parts if result.level else ():
            place = "the file's name" if part == path.name else "a folder's name"
            if kinds := [kind for kind in kinds_in(part) if kind not in ignore]:
                findings = [Finding(kind, kind_named(kind).level) for kind in kinds]
                result = _with_findings(
                    result, findings, [f"{kind} (in {place})" for kind in kinds]
                )
    except UnreadablePhoto as error:
        return _not_in_full(result, str(error))
    return result


def _not_in_full(result: ScanResult, why: str) -> ScanResult:
    if result.verdict == "private":
        return replace(result, notes=[*result.notes, why])
    return replace(result, verdict="unreadable", reasons=[why], level=None)


def _with_hidden_pictures(
    result: ScanResult, pictures: Iterator[tuple[str, Judgement]], highest_level: Level
) -> ScanResult:
    try:
        while result.level != highest_level and (picture := next(pictures, None)):
            place, hidden = picture
            known = {finding.kind for finding in result.findings if reaches(finding.level)}
            new = [f for f in hidden.findings if reaches(f.level) and f.kind not in known]
            if new:
                # Their boxes would point into another picture.
                findings = [*dict.fromkeys(replace(finding, box=None) for finding in new)]
                reasons = [f"{reason} ({place})" for reason in hidden.reasons]
                result = _with_findings(result, findings, reasons)
    except UnreadablePhoto as error:
        return _not_in_full(result, f"not looked at in full: {error}")
    return result
