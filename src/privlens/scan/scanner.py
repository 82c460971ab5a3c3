"""Takes files to verdicts, one small batch at a time."""

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from pydantic import ValidationError

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.files import AnyPath
from privlens.core.machine import usable_cores
from privlens.images.giveaways import giveaways
from privlens.images.hidden import hidden_pictures
from privlens.images.photos import FORMATS, Photo, UnreadablePhoto, read_photo
from privlens.scan.judges import Graded, Judge
from privlens.scan.profile import read_profile
from privlens.scan.result import LEVELS, Level, ScanResult, highest, reaches
from privlens.scan.sight import Sight
from privlens.settings.vision import InferenceSettings
from privlens.vision.text.kinds import DETAIL_SIDE

MAX_THREADS = 8  # each holds a photo and its activations
Source = Path | Image.Image | bytes


class Examined(NamedTuple):
    result: ScanResult
    sight: Sight | None = None  # of the first frame
    hides_something_private: bool = False


def load_graded(
    detector: AnyPath | None, profile: AnyPath | None, device: str, precision: str
) -> Graded:
    taught = read_profile(Path(profile).expanduser()) if profile else None
    return Graded(str(detector) if detector else None, taught, *_running(device, precision))


def load_judge(
    model: AnyPath | None = None,
    detector: AnyPath | None = None,
    code: str | Iterable[str] = (),
    profile: AnyPath | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Judge:
    if not model:
        return load_graded(detector, profile, device, precision)
    if profile:
        raise PrivlensError(f"{profile}: a profile adds to the default rule, not to a model")
    from privlens.scan.trained_judge import ByModel  # only this needs torch

    return ByModel(model, detector, code, *_running(device, precision))


def _running(device: str, precision: str) -> tuple[InferenceSettings, int]:
    """Where the networks run, and on how many threads."""
    try:
        inference = InferenceSettings.model_validate({"device": device, "precision": precision})
    except ValidationError as error:
        raise PrivlensError(
            f"device '{device}', precision '{precision}': the device is auto, cpu, mps, cuda or "
            "cuda:N, and the precision auto, float32, bfloat16 or float16"
        ) from error
    return inference, min(usable_cores(), MAX_THREADS)


def known_kinds(given: str | Iterable[str], known: Collection[str]) -> frozenset[str]:
    """As the judge spells them. Case, `_` and `-` do not matter, and commas may part several."""

    def plain(name: str) -> str:
        return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())

    spelt = {plain(name): name for name in known}
    names = [
        plain(part)
        for name in ([given] if isinstance(given, str) else given)
        for part in ([name] if plain(name) in spelt else name.split(","))
    ]
    if unknown := [name for name in names if name not in spelt]:
        hint = suggestion(unknown[0], spelt) if spelt else "this model knows no kinds"
        if unknown[0] in ("face", "faces"):
            hint = "name weights that know faces with --detector, or use 'person'"
        raise PrivlensError(f"unknown kind '{unknown[0]}'; {hint}")
    return frozenset(spelt[name] for name in names)


class Examiner:
    def __init__(self, judge: Judge, ignore: Collection[str] = ()) -> None:
        self.judge, self._ignore = judge, ignore

    def scan(self, sources: Iterable[Source]) -> Iterator[ScanResult]:
        return (each.result for each in self.judge.runner.map(self.examine, sources))

    def sights(self, sources: Iterable[Source]) -> Iterator[Sight]:
        """Of each first frame. Raises `UnreadablePhoto`."""

        def decode(source: Source) -> tuple[Photo, Photo]:
            try:
                return self._decode(source)
            except UnreadablePhoto as error:
                raise UnreadablePhoto(f"{name_of(source) or 'an image'}: {error}") from error

        return self.judge.runner.map(lambda eyes, batch: _see(eyes, map(decode, batch)), sources)

    def examine(self, eyes: Any, sources: list[Source]) -> list[Examined]:
        """For `judge.runner.map`, which hands it the networks of one device."""
        done, decoded = {}, {}
        for position, source in enumerate(sources):
            try:
                decoded[position] = self._decode(source)
            except UnreadablePhoto as error:
                result = ScanResult(name_of(source), "unreadable", [str(error)], [], [])
                done[position] = Examined(result)
        for position, sight in zip(decoded, _see(eyes, decoded.values()), strict=True):
            source, photo = sources[position], decoded[position][0]
            shown = replace(self._judged(name_of(source), sight), notes=giveaways(source))
            result = self._with_hidden(eyes, source, photo, shown) if photo.hides_more else shown
            done[position] = Examined(result, sight, result.findings != shown.findings)
        return [done[position] for position in range(len(sources))]

    def _decode(self, source: Source) -> tuple[Photo, Photo]:
        """For the networks, and for reading."""
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        photo = read_photo(stream)
        is_enough = photo.image.size == photo.size or not self.judge.reads_text
        return photo, photo if is_enough else read_photo(stream, DETAIL_SIDE)

    def _with_hidden(
        self, eyes: Any, source: Source, shown: Photo, result: ScanResult
    ) -> ScanResult:
        """A file is public only if all that it holds has been looked at."""
        opened = (
            Image.open(io.BytesIO(source), formats=FORMATS) if isinstance(source, bytes) else source
        )
        enough: Level = "high" if self.judge.reads_text else "medium"
        try:
            pictures = () if reaches(result.level, enough) else hidden_pictures(opened, shown)
            for place, photo in pictures:
                hidden = self._judged(result.path, *eyes.see([photo], [photo]))
                known = {finding.kind for finding in result.findings if reaches(finding.level)}
                # Their boxes would point into another picture.
                new = [
                    replace(finding, box=None)
                    for finding in hidden.findings
                    if reaches(finding.level) and finding.kind not in known
                ]
                if new:
                    why = [f"{reason} ({place})" for reason in hidden.reasons]
                    findings = [*dict.fromkeys(new), *result.findings]
                    findings.sort(key=lambda finding: -LEVELS.index(finding.level))
                    why = result.reasons * bool(known) + why
                    level = highest(findings)
                    result = replace(
                        result, verdict="private", reasons=why, level=level, findings=findings
                    )
                if reaches(result.level, enough):
                    break
        except UnreadablePhoto as error:
            why = [f"not looked at in full: {error}"]
            if result.verdict == "private":
                return replace(result, notes=result.notes + why)
            return replace(result, verdict="unreadable", reasons=why, level=None)
        return result

    def _judged(self, name: str, sight: Sight) -> ScanResult:
        findings, why = self.judge.judge(sight, self._ignore)
        level = highest(findings)
        verdict: Any = "private" if reaches(level) else "public"
        return ScanResult(name, verdict, why, [], [*sight.objects], level, findings)


def _see(eyes: Any, decoded: Iterable[tuple[Photo, Photo]]) -> list[Sight]:
    pairs = list(decoded)
    return eyes.see([photo for photo, _ in pairs], [detail for _, detail in pairs])


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "filename", ""))
