"""What a scan asks of a judge, and the default one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from pydantic import ValidationError

from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath
from privlens.core.machine import usable_cores
from privlens.core.regions import FACE
from privlens.images.photos import Photo
from privlens.scanning.evidence import Evidence
from privlens.scanning.finders import DefaultFinder
from privlens.scanning.grading import RECOGNISABLE_PIXELS, Rule
from privlens.scanning.kinds import POSITION
from privlens.scanning.profile import read_profile
from privlens.scanning.results import Finding, Level, highest_first
from privlens.settings.vision import InferenceSettings
from privlens.settings.word_lists import read_words_to_hide
from privlens.vision.concepts.prompts import read_prompts
from privlens.vision.finder import Finder, Look, Observation, observe
from privlens.vision.runner import Runner
from privlens.vision.text.file_names import kinds_in_a_name
from privlens.vision.text.kinds import CODE, PLATE, TEXT, UNFAMILIAR, UNREAD, WORD
from privlens.vision.text.own_words import OwnWords
from privlens.vision.text.recognisers import recognisers

MAX_THREADS = 8  # each holds a photo and its activations
MIN_CONFIDENCE_OF_A_LARGE_FACE = 0.75
FOR_LARGE_FACES = Look(frozenset(["faces"]), min_face_size=RECOGNISABLE_PIXELS[FACE])
Item = TypeVar("Item")
Result = TypeVar("Result")


class Judgement(NamedTuple):
    findings: list[Finding]  # the highest first
    reasons: list[str]
    evidence: Evidence


class Judge(Protocol):
    kinds: list[str]
    reads_text: bool
    highest_level: Level

    def map(
        self, work: Callable[[Finder, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        """`Runner.map`, with the finder whose observations this judge needs."""
        ...

    def observe(self, finder: Finder, photos: list[Photo]) -> list[Observation]:
        """All that a verdict needs."""
        ...

    def judge(self, found: Observation, ignore: Collection[str], sha256: str = "") -> Judgement:
        """`sha256` is that of the photo's file, if it has one."""
        ...

    def kinds_in_a_name(self, name: str) -> list[str]:
        """Of a file or a folder."""
        ...


class RuleJudge:
    """The default rule, and a profile on top of it. The keywords are those of `Scanner`."""

    reads_text = True
    highest_level: Level = "high"

    def __init__(
        self,
        detector: AnyPath | None = None,
        profile: AnyPath | None = None,
        device: str = "auto",
        precision: str = "auto",
        words: AnyPath | None = None,
    ) -> None:
        inference, prompts = inference_settings(device, precision), read_prompts()
        self.profile = read_profile(Path(profile).expanduser()) if profile else None
        self.rule = Rule({name: concept.role for name, concept in prompts.concepts.items()})
        own_words = read_words_to_hide(Path(words).expanduser()) if words else []
        self._own_words = OwnWords(own_words)
        build = partial(DefaultFinder, prompts, str(detector) if detector else None, own_words)
        self._runner = Runner(build, inference, scanning_threads(), prefer_exports=True)
        finder, self.precision = self._runner.finders[0], self._runner.precision
        self._threshold = finder.threshold
        read = [
            PLATE,
            CODE,
            TEXT,
            UNREAD,
            UNFAMILIAR,
            WORD,
            *(recogniser.KIND for recogniser in recognisers()),
        ]
        self.boxed_kinds = [*read, *finder.categories]
        self.kinds = [*dict.fromkeys([*self.boxed_kinds, *self.rule.roles, POSITION])]
        if profile and self.profile:
            self.profile = self.profile.with_kinds_of(self.kinds, Path(profile))

    def with_profile(self, path: Path | None) -> "RuleJudge":
        """Another judge with the same networks."""
        judge = copy(self)
        judge.profile = read_profile(path).with_kinds_of(self.kinds, path) if path else None
        return judge

    def map(
        self, work: Callable[[Finder, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        return self._runner.map(work, items)

    def observe(self, finder: Finder, photos: list[Photo]) -> list[Observation]:
        pairs = zip(photos, observe(finder, photos), strict=True)
        return [self._with_large_faces(finder, photo, found) for photo, found in pairs]

    def _with_large_faces(self, finder: Finder, photo: Photo, found: Observation) -> Observation:
        """A person's box can be small though their face is not: in a panorama, or behind glass."""
        if not self.rule.has_only_small_people(self.evidence(found)):
            return found
        (again,) = finder.find([photo], [replace(found, look=FOR_LARGE_FACES)])
        faces = [
            face._replace(confidence=max(face.confidence, self._threshold))
            for face in again.objects[len(found.objects) :]
            if face.confidence >= MIN_CONFIDENCE_OF_A_LARGE_FACE
            and min(face.box[2:]) >= RECOGNISABLE_PIXELS[FACE]
        ]
        return replace(found, objects=found.objects + faces)

    def kinds_in_a_name(self, name: str) -> list[str]:
        return kinds_in_a_name(name, self._own_words)

    def evidence(self, found: Observation) -> Evidence:
        return Evidence(found.size, found.objects, self._threshold, found.concepts, found.text)

    def judge(self, found: Observation, ignore: Collection[str], sha256: str = "") -> Judgement:
        return self.weigh(self.evidence(found), ignore, [sha256])

    def weigh(
        self, evidence: Evidence, ignore: Collection[str], files: Collection[str] = ()
    ) -> Judgement:
        """`files` are the hashes of those that hold this picture, which may have been taught."""
        findings = [finding for finding in self.rule.grade(evidence) if finding.kind not in ignore]
        remarks: list[str] = []
        if self.profile:
            findings, remarks = self.profile.apply(findings, evidence, ignore, files)
        findings = highest_first(findings)
        return Judgement(findings, self.rule.in_words(findings, evidence) + remarks, evidence)


def inference_settings(device: str, precision: str) -> InferenceSettings:
    try:
        # Each thread takes one photo through all its steps, of which few run on a GPU.
        given = {"device": device, "precision": precision, "batch_size": 1}
        return InferenceSettings.model_validate(given)
    except ValidationError as error:
        raise PrivlensError(
            f"device '{device}', precision '{precision}': the device is auto, cpu, mps, cuda or "
            "cuda:N, and the precision auto, float32, bfloat16 or float16"
        ) from error


def scanning_threads() -> int:
    return min(usable_cores(), MAX_THREADS)
