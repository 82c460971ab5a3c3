"""From files to verdicts. A file is public only if all that it holds has been looked at."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from privlens.images import metadata
from privlens.images.photos import UnreadablePhoto
from privlens.scanning.judges import Judge, Judgement
from privlens.scanning.kinds import POSITION, kind_named
from privlens.scanning.results import Finding, ScanResult, highest, highest_first, reaches
from privlens.scanning.sources import Contents, Source, contents_of, name_of
from privlens.vision.finder import Finder, observe


class Scanned(NamedTuple):
    result: ScanResult
    shown: Judgement | None = None  # of the picture that a viewer shows, alone
    sha256: str = ""


def scan_all(
    judge: Judge, sources: Iterable[Source], ignore: Collection[str] = ()
) -> Iterator[Scanned]:
    return judge.map(partial(_scan_batch, judge, ignore), sources)


def _scan_batch(
    judge: Judge, ignore: Collection[str], finder: Finder, sources: list[Source]
) -> list[Scanned]:
    done, readable = {}, {}
    for index, source in enumerate(sources):
        try:
            readable[index] = contents_of(source, judge.reads_text)
        except UnreadablePhoto as error:
            done[index] = Scanned(ScanResult(name_of(source), "unreadable", [str(error)], [], []))
    observed = observe(finder, [contents.shown for contents in readable.values()])
    for (index, contents), found in zip(readable.items(), observed, strict=True):
        sha256 = contents.sha256
        shown = judge.judge(found, ignore, sha256)
        boxes = [region.as_row() for region in shown.evidence.objects]
        result = ScanResult(name_of(sources[index]), "public", [], contents.notes(), boxes)
        result = _with_findings(result, shown.findings, shown.reasons)
        result = _with_hidden_pictures(result, contents, judge, ignore, finder)
        minds_position = POSITION in judge.kinds and POSITION not in ignore
        if minds_position and metadata.has_position(contents.image):
            position = Finding(POSITION, kind_named(POSITION).level)
            result = _with_findings(result, [position], [metadata.POSITION])
        done[index] = Scanned(result, shown, sha256)
    return [done[index] for index in range(len(sources))]


def _with_findings(result: ScanResult, findings: list[Finding], reasons: list[str]) -> ScanResult:
    """The reasons for which it was public no longer hold. Those for private or unreadable do."""
    notes = result.notes + result.reasons if result.verdict == "unreadable" else result.notes
    reasons = result.reasons + reasons if result.verdict == "private" else reasons
    findings = highest_first([*result.findings, *findings])
    level = highest(findings)
    result = replace(result, reasons=reasons, notes=notes, level=level, findings=findings)
    return replace(result, verdict="private" if reaches(level) else "public")


def _with_hidden_pictures(
    result: ScanResult, contents: Contents, judge: Judge, ignore: Collection[str], finder: Finder
) -> ScanResult:
    pictures = contents.hidden_pictures()
    try:
        while result.level != judge.highest_level and (picture := next(pictures, None)):
            place, photo = picture
            hidden = judge.judge(observe(finder, [photo])[0], ignore)
            known = {finding.kind for finding in result.findings if reaches(finding.level)}
            new = [f for f in hidden.findings if reaches(f.level) and f.kind not in known]
            if new:
                # Their boxes would point into another picture.
                findings = [*dict.fromkeys(replace(finding, box=None) for finding in new)]
                reasons = [f"{reason} ({place})" for reason in hidden.reasons]
                result = _with_findings(result, findings, reasons)
    except UnreadablePhoto as error:
        why = [f"not looked at in full: {error}"]
        if result.verdict == "private":
            return replace(result, notes=result.notes + why)
        return replace(result, verdict="unreadable", reasons=why, level=None)
    return result
