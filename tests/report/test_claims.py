"""Every sentence is held to the numbers that it is made from."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from privlens.report import claims
from privlens.scoring.interval import Interval

quick = settings(derandomize=True, max_examples=200, deadline=None)
NAMES = [f"M{letter}" for letter in "abcdefgh"]


def intervals(low=0, high=100):
    """In steps of a half, so that ties are common."""
    ends = st.lists(st.integers(2 * low, 2 * high), min_size=3, max_size=3).map(sorted)
    return ends.map(lambda own: Interval(own[1] / 2, own[0] / 2, own[2] / 2))


def named(values, least=1):
    return st.dictionaries(st.sampled_from(NAMES), values, min_size=least)


@quick
@given(named(intervals(30, 60)))
def test_no_category_decides_while_another_is_within_reach(shares):
    sentence = claims.what_decides("MLP", shares)
    first = re.search("“(.*?)”", sentence)[1]
    others = [share for name, share in shares.items() if name != first]
    assert all(share.value <= shares[first].value for share in others)
    is_a_tie = any(s.value >= shares[first].low or s.high >= shares[first].value for s in others)
    assert ("decides most" in sentence) == (not is_a_tie) == (claims.leader(shares) == first)


def test_bed_does_not_lead_person():
    shares = {"bed": Interval(41, 30, 51), "person": Interval(38, 29, 48)}
    assert claims.what_decides("MLP", shares).startswith("No single category clearly decides")


@quick
@given(named(intervals(60, 63)), st.data())
def test_a_tie_has_no_single_highest_and_no_level_model_goes_uncounted(scores, data):
    level = data.draw(st.lists(st.sampled_from(sorted(scores)), unique=True))
    claim, _, rest = claims.highest(scores, level).partition(" That cannot be told")
    top = {name for name in scores if scores[name].value == max(s.value for s in scores.values())}

    def count(text):
        return len(re.findall(r"\bM[a-h]\b", text)) + sum(map(int, re.findall(r"(\d+) more", text)))

    assert set(re.findall(r"\bM[a-h]\b", claim)) <= top and count(claim) == len(top)
    assert (" has the highest" in claim) == (len(top) == 1)
    assert count(rest) == len(set(level) - top)


@quick
@given(named(st.builds(claims.Gain, intervals(-5, 9), st.booleans())))
def test_only_a_clear_gain_beats_the_baseline_and_it_has_its_interval(gains):
    sentence = claims.against_the_baseline("the rule", gains)
    better = {
        n: g.difference for n, g in gains.items() if g.is_significant and g.difference.low > 0
    }
    assert sentence.startswith("No model") == (not better)
    if better:
        (name,) = re.findall(r"\bM[a-h]\b", sentence)
        assert better[name].value == max(gain.value for gain in better.values())
        assert f"{better[name].low:+.1f} to {better[name].high:+.1f}" in sentence
        assert sentence.startswith("Only" if len(better) == 1 else f"{len(better)} of {len(gains)}")


@quick
@given(named(intervals(-4, 4)), intervals(-4, 4), intervals(), intervals())
def test_no_word_goes_against_the_direction_of_its_numbers(changes, gain, before, after):
    sentence = claims.retrained("MLP", "without it", changes)
    assert ("does worse" in sentence) == any(change.high < 0 for change in changes.values())
    assert ("does better" in sentence) == any(change.low > 0 for change in changes.values())
    sentence = claims.balanced("A", "B", (30, 30 + gain.value), gain, gain)
    assert ("lifts" in sentence, "lowers" in sentence) == (gain.low > 0, gain.high < 0)
    sentence = claims.share_changes("person", before, after)
    assert "falls" not in sentence or after.value < before.low
    assert "rises" not in sentence or after.value > before.high


@quick
@given(intervals(40, 100), intervals())
def test_only_a_good_score_hides_a_group_and_only_a_poor_one(score, recall):
    assert not claims.hidden_group("MLP", score, "photos", 2, recall)  # too few to say so
    if claims.hidden_group("MLP", score, "photos", 40, recall):
        assert score.low > 50 > recall.value and recall.high < score.value
    else:
        assert not (score.low > 70 and recall.high < 50)


@quick
@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 60))
def test_no_count_hides_a_sample(limit, photos, errors):
    shown, errors = min(limit, photos), min(errors, photos)
    sentence = claims.sample(shown, photos, "MLP", min(errors, shown), errors)
    assert (f"only {shown} of the {photos}" in sentence) == (shown < photos) == bool(sentence)
    assert (f"{shown} of the {errors} that" in sentence) == (shown < errors)
