"""What a scan asks of a judge, and the default one."""

from collections.abc import Collection
from typing import Any, Protocol

from privlens.scan.eyes import eyes_runner
from privlens.scan.grading import Rule, grade, in_words, public_setting
from privlens.scan.profile import Profile
from privlens.scan.result import LEVELS, Finding
from privlens.scan.sight import Sight
from privlens.settings.vision import InferenceSettings
from privlens.vision.concepts.prompts import read_prompts
from privlens.vision.text.kinds import KINDS


class Judge(Protocol):
    runner: Any  # of networks with `see(photos, in_detail)`, which gives a `Sight` for each
    kinds: list[str]
    reads_text: bool

    def judge(self, sight: Sight, ignore: Collection[str]) -> tuple[list[Finding], list[str]]:
        """The findings, the highest first, and the reasons in words."""
        ...


class Graded:
    reads_text = True

    def __init__(
        self,
        weights: str | None,
        profile: Profile | None,
        inference: InferenceSettings,
        threads: int,
    ) -> None:
        prompts = read_prompts()
        self._roles: dict[str, str] = {
            name: concept.role for name, concept in prompts.concepts.items()
        }
        self._profile, self._rule = profile, Rule()
        # All that decides its findings, besides the code.
        self.choices = [weights, profile and profile.model_dump(), inference.model_dump()]
        self.runner = eyes_runner(prompts, weights, inference, threads)
        self.kinds = [*dict.fromkeys([*KINDS, *self._roles, *self.runner.networks[0].categories])]

    def judge(self, sight: Sight, ignore: Collection[str]) -> tuple[list[Finding], list[str]]:
        findings = [f for f in grade(sight, self._roles, self._rule) if f.kind not in ignore]
        remarks: list[str] = []
        if self._profile:
            findings, remarks = self._profile.apply(findings, sight, ignore)
        findings.sort(key=lambda finding: -LEVELS.index(finding.level))
        setting = public_setting(sight, self._roles, self._rule)
        return findings, in_words(findings, sight, setting, self._rule) + remarks
