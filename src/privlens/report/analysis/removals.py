"""What removing objects from the pixels did to the probability of private."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from privlens.core.storage import read_about, read_table
from privlens.report.analysis.results import Results
from privlens.scoring.uncertainty import interval_of_mean


@dataclass(frozen=True)
class Removals:
    """Falls are means, in points of probability. The rest is in percent of the photos."""

    model: str
    photos: int
    fall: float  # when the object that the explanation names is removed
    other_fall: float  # when another of like size is
    difference: float
    difference_low: float
    difference_high: float
    expected_difference: float  # between the two objects' scores
    fell_further: float
    still_seen: float
    other_still_seen: float


def removals(results: Results) -> Removals | str:
    """Or why there are none. That is empty if none were asked for."""
    if not isinstance(results.removals, Path):
        return results.removals
    about, table = read_about(results.removals), read_table(results.removals)
    if about["skipped"]:
        return str(about["skipped"])
    differences = 100 * (table.other_probability - table.named_probability).to_numpy(float)
    return Removals(
        about["model"],
        len(table),
        100 * (table.probability - table.named_probability).mean(),
        100 * (table.probability - table.other_probability).mean(),
        differences.mean(),
        *interval_of_mean(differences, 100, results.chance(results.data.rows_of(table.id))),
        100 * (table.named_score - table.other_score).mean(),
        100 * np.mean(differences > 0),
        100 * table.named_is_still_seen.mean(),
        100 * table.other_is_still_seen.mean(),
    )
