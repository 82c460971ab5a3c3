"""The words that say nothing of anyone, as so many people use them."""

import re
from functools import cache

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
MIN_ZIPF = 3.3  # about twice in a million words
GRAMMAR_ZIPF = 4.5  # a language is told by its commonest words, among which are few names


@cache
def common_words(language: str, min_zipf: float = MIN_ZIPF) -> frozenset[str]:
    """In small letters."""
    from wordfreq import get_frequency_list

    # The list has a group of words for each hundredth of a step down from a Zipf value of 9.
    groups = get_frequency_list(language, "small")[: round(100 * (9 - min_zipf)) + 1]
    return frozenset(word for group in groups for word in group)


def language_of(text: str) -> str:
    """English, unless another knows more of them. With the words of all languages at once, most
    names would pass for common."""
    distinct = set(re.findall(r"[^\W\d_]{2,}", text.casefold()))
    if len(distinct - common_words("en")) < 2:  # which spares loading the others
        return "en"
    return max(LANGUAGES, key=lambda language: len(distinct & common_words(language, GRAMMAR_ZIPF)))
