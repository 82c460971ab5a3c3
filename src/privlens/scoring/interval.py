"""A measured number with its 95% interval, and the one way in which it is written."""

from collections.abc import Mapping
from typing import Any, NamedTuple

LEVEL = "95% interval"


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Mapping[str, Any] | Any, name: str) -> "Interval":
        """From a table's columns `name`, `name_low` and `name_high`."""
        return cls(float(row[name]), float(row[f"{name}_low"]), float(row[f"{name}_high"]))

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    @property
    def sign(self) -> int:
        """Of a difference. It is 0 if the interval holds zero."""
        return int(self.low > 0) - int(self.high < 0)

    def is_clearly_above(self, other: "Interval") -> bool:
        """Neither's interval holds the other's value."""
        return self.low > other.value and self.value > other.high

    def ends(self, digits: int = 1) -> str:
        return f"{self.low:z.{digits}f}–{self.high:z.{digits}f}"

    def short(self, digits: int = 1, unit: str = "") -> str:
        """For a cell or a list, where the level is said once."""
        return f"{self.value:z.{digits}f}{unit} ({self.ends(digits)}{unit})"

    def in_words(self, digits: int = 1, unit: str = "") -> str:
        return f"{self.value:z.{digits}f}{unit} ({LEVEL} {self.ends(digits)}{unit})"

    def as_a_change(self, is_short: bool = False) -> str:
        if is_short:
            return f"{self.value:+z.1f} ({self.low:+z.1f} to {self.high:+z.1f})"
        return f"{self.value:+z.1f} points ({LEVEL} {self.low:+z.1f} to {self.high:+z.1f})"
