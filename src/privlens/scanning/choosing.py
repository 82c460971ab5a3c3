"""Which judge the options of a scan call for. It imports nothing heavy until it is called."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath

if TYPE_CHECKING:
    from privlens.scanning.judges import Judge


def judge_for(
    model: AnyPath | None,
    detector: AnyPath | None,
    code: str | Iterable[str],
    profile: AnyPath | None,
    words: AnyPath | None,
    device: str,
    precision: str,
    fold: int | None,
) -> "Judge":
    """The arguments are those of `Scanner`."""
    if model and profile:
        raise PrivlensError(f"{profile}: a profile adds to the default rule, not to a model")
    if model and words:
        raise PrivlensError(f"{words}: your own words add to the default rule, not to a model")
    if model:
        from privlens.scanning.trained.judge import ModelJudge

        return ModelJudge(model, detector, code, device, precision, fold)
    if fold is not None:
        raise PrivlensError("a fold can be chosen only of a model")
    from privlens.scanning.judges import RuleJudge

    return RuleJudge(detector, profile, device, precision, words)
