"""What the user wants hidden, and what kept."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from privlens.core.errors import PrivlensError
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import POSSIBLE
from privlens.scanning.kinds import Cover, chosen_kinds, kind_named
from privlens.scanning.results import Finding, reaches

PRIVATE, NONE = "private", "none"  # for `hide`: whatever makes a photo private, and nothing


@dataclass(frozen=True)
class Choice:
    hide: frozenset[str]
    keep: frozenset[str]

    def wants_hidden(self, finding: Finding) -> bool:
        if finding.kind in self.keep:
            return False
        return finding.kind in self.hide or (PRIVATE in self.hide and reaches(finding.level))

    def to_hide(self, findings: list[Finding], evidence: Evidence) -> list[Finding]:
        """Of the findings, and of the named kinds that are no findings, such as dogs or text."""
        chosen = [finding for finding in findings if self.wants_hidden(finding)]
        named = self.hide - {finding.kind for finding in chosen}
        regions = (region for region in (*evidence.objects, *evidence.text) if region.kind in named)
        chosen += [Finding(region.kind, "none", region.box) for region in regions]
        concepts = (name for name in sorted(named) if evidence.concepts.get(name, 0) >= POSSIBLE)
        return chosen + [Finding(name, "none") for name in concepts]


def choose(
    hide: str | Iterable[str],
    keep: str | Iterable[str],
    kinds: Collection[str],
    boxed_kinds: Collection[str],
) -> Choice:
    hidden = chosen_kinds(hide, [*kinds, PRIVATE, NONE]) or frozenset([PRIVATE])
    kept = chosen_kinds(keep, kinds)
    if NONE in hidden and len(hidden) > 1:
        raise PrivlensError("hide 'none' cannot go together with other kinds to hide")
    if both := hidden & kept:
        raise PrivlensError(f"'{min(both)}' is both to be hidden and to be kept")
    for name in sorted(hidden - {PRIVATE, NONE}):
        if kind_named(name, name in boxed_kinds).cover is Cover.NOWHERE:
            raise PrivlensError(f"'{name}' cannot be covered, as it has no place in the picture")
    for name in sorted(kept):
        if kind_named(name).cover is Cover.METADATA:
            raise PrivlensError(f"'{name}' cannot be kept: a copy has no metadata")
    return Choice(hidden, kept)
