"""What cleaning did with one photo."""

from dataclasses import dataclass, field
from typing import Literal

from privlens.scanning.results import Finding

Status = Literal["clean", "still private", "nothing left", "not copied", "painted"]


@dataclass(frozen=True)
class CleanResult:
    """What became of one photo.

    The `status` is "clean" if a scan of the copy finds nothing private but the kinds to keep, and
    "still private" if it does. With "nothing left", nearly all of the copy is covered. "not copied"
    means that no copy could be made, and `notes` says why. A copy that you have edited, in a
    plan or a review, is not scanned again, and is only called "painted".

    Example:
        >>> (result,) = privlens.clean("bedroom.jpg", "shared")
        >>> result.status, result.copy, [finding.kind for finding in result.failed]
        ('still private', None, ['home interior'])
    """

    path: str
    copy: str | None  # None if there is none
    status: Status
    covered: list[Finding]
    left: list[Finding]  # all that is private in the copy
    notes: list[str]
    # What was to be hidden and still shows. With any of these, no copy is written.
    failed: list[Finding] = field(default_factory=list)
    covered_share: float = 0.0  # of the picture
