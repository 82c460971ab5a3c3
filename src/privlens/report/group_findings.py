"""What a score hides, and what `balance` does about it."""

from collections.abc import Iterator

from privlens.report import claims
from privlens.report.analysis.overview import Analysis
from privlens.report.analysis.results import Results
from privlens.scoring.interval import Interval


def hidden_groups(results: Results, analysis: Analysis) -> Iterator[str]:
    """Said in full of the first such model, which is the headline's if it is one."""
    said = {}
    for name in sorted(analysis.learners, key=lambda name: name != results.headline):
        if len(own := analysis.groups[analysis.groups.model == name]):
            worst = own.loc[own.recall.idxmin()]
            score = Interval.of(analysis.table.loc[name], "balanced_accuracy")
            recall = Interval.of(worst, "recall")
            title = results.title(name)
            said[title] = claims.hidden_group(title, score, worst.group, worst.photos, recall)
    if hiding := [title for title, sentence in said.items() if sentence]:
        first, *others = hiding
        also = f" The scores of {claims.some_of(others)} hide one too." if others[1:] else ""
        also = f" The score of {others[0]} hides one too." if len(others) == 1 else also
        yield said[first] + also


def balanced_rows(results: Results, analysis: Analysis) -> Iterator[str]:
    for name, found in analysis.balanced.items():
        titles = results.title(name), results.title(found.twin)
        sentence = claims.balanced(*titles, found.worst, found.gain, found.price)
        if found.shares:
            sentence += " " + claims.share_changes(results.data.vocabulary.person, *found.shares)
        yield sentence
