"""The rule from annotators' votes to a photo's label."""

from typing import Any

IN_WORDS = {"any": "any", "half": "at least half", "majority": "more than half", "all": "all"}


def is_private_by(rule: str | float, private: Any, votes: Any) -> Any:
    """From the number of votes for private, and of all votes. Takes numbers or arrays."""
    if rule == "majority":
        return 2 * private > votes
    share = {"any": 0, "half": 0.5, "all": 1}[rule] if isinstance(rule, str) else rule
    return (private > 0) & (private >= share * votes - 1e-9)


def in_words(rule: str | float) -> str:
    return IN_WORDS[rule] if isinstance(rule, str) else f"at least {rule:.0%}"
