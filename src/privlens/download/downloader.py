"""Many URLs at once, in rounds, until each has an answer or its host is given up.

Losing a photo is far worse than waiting. So a refusal is taken to be about the photo only if the
host serves new photos before and after it. A photo that it has served before proves nothing,
since a cache may answer for it.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from urllib3.util import Retry

from privlens.core.http import new_session
from privlens.core.progress import progress
from privlens.core.workers import bounded_map
from privlens.download.fetch import Answer, Status, fetch
from privlens.download.pacing import Pace
from privlens.download.store import Outcome, Store, stored_path
from privlens.settings.sections import DownloadSettings

# So many refusals with no photo served between them are throttling.
REFUSALS_IN_A_ROW = 5
# A host that fails this often in a row is down, or has shut us out.
FAILURES_IN_A_ROW = 50
WITHHELD = (Status.FORBIDDEN, Status.NOT_A_PHOTO)  # a private photo, or a blocked client


@dataclass
class _Host:
    pace: Pace
    # Since it last served a photo:
    refused: set[str] = field(default_factory=set)
    turned_away: Counter[str] = field(default_factory=Counter)  # how often, by a 429 or 503
    failures: int = 0
    withheld: dict[str, tuple[Answer, float]] = field(default_factory=dict)  # and when it came
    throttled_until: float = 0.0
    has_served: bool = False  # any photo, in this run or an earlier one

    @property
    def is_throttling(self) -> bool:
        return len(self.refused) >= REFUSALS_IN_A_ROW


class Downloader:
    def __init__(self, store: Store, settings: DownloadSettings) -> None:
        self._store, self._settings = store, settings
        self._hosts: dict[str, _Host] = {}
        self._local, self._lock = threading.local(), threading.Lock()
        self._attempts: Counter[str] = Counter()
        self._withheld_alone: set[str] = set()

    def run(self, urls: Iterable[str], ask_again: bool = False) -> dict[str, Outcome]:
        """With `ask_again`, also for the photos that were gone."""
        outcomes, waiting = {}, []
        # In the order of their hashes, so that one owner's withheld photos do not come in a row.
        for url in sorted(set(urls), key=stored_path):
            known = self._store.known(url)
            if known and (known.sha256 or (known.status == Status.GONE and not ask_again)):
                outcomes[url] = known
                self._host_of(url).has_served |= bool(known.sha256)
                continue
            waiting.append(url)
            if known and known.status in WITHHELD:
                self._withheld_alone.add(url)
        workers, rounds = self._settings.workers, 0
        with ThreadPoolExecutor(workers) as pool, progress("download", total=len(waiting)) as bar:
            try:
                while waiting:
                    time.sleep(min(rounds, 4) * self._settings.first_pause_seconds)
                    asked, waiting, rounds = waiting, [], rounds + 1
                    answers = bounded_map(pool, self._ask, asked, ahead=64 * workers)
                    for url, (outcome, is_settled) in zip(asked, answers, strict=True):
                        outcomes[url] = outcome
                        if is_settled:
                            bar.update()
                        else:
                            waiting.append(url)
            finally:
                for host in self._hosts.values():  # wakes the workers after Ctrl-C
                    host.pace.given_up = True
        return outcomes

    def _ask(self, url: str) -> tuple[Outcome, bool]:
        """The outcome, and whether it is the last of this run."""
        host = self._host_of(url)
        if (started := host.pace.wait_turn()) is None:
            return Outcome(Status.THROTTLED, "its host kept refusing requests"), True
        answer = self._fetch(url)
        with self._lock:
            is_settled = self._note(host, url, answer, started)
        if answer.status in (Status.OK, Status.GONE):
            return self._store.keep(url, answer), True
        if answer.status == Status.THROTTLED and is_settled:  # of this photo, and not of its host
            return Outcome(Status.FAILED, answer.detail), True
        return Outcome(answer.status, answer.detail), is_settled

    def _host_of(self, url: str) -> _Host:
        name = url.partition("//")[2].partition("/")[0].lower()
        return self._hosts.setdefault(name, _Host(Pace(self._settings)))

    def _note(self, host: _Host, url: str, answer: Answer, started: float) -> bool:
        """Adapts the host's pace to an answer. Returns whether that settles the photo."""
        if answer.status == Status.FAILED:
            return self._note_failure(host, url, answer, started)
        if answer.status in WITHHELD and url in self._withheld_alone:
            return True
        if answer.status in (Status.THROTTLED, *WITHHELD):
            return self._note_refusal(host, url, answer, started)
        host.pace.answered(started)
        host.failures = 0
        if answer.status == Status.OK:
            self._note_photo(host, started)
        return True

    def _note_photo(self, host: _Host, started: float) -> None:
        """Answers overtake each other. A photo vouches only for the refusals that had come before
        it was asked for."""
        if host.is_throttling:
            host.withheld, host.throttled_until = {}, time.monotonic()
        for url, (refusal, came) in list(host.withheld.items()):
            if came < started:
                self._withheld_alone.add(url)
                self._store.keep(url, refusal)
                del host.withheld[url]
        host.refused = set(host.withheld)
        host.turned_away.clear()
        host.has_served = True

    def _note_refusal(self, host: _Host, url: str, answer: Answer, started: float) -> bool:
        if answer.status in WITHHELD and started < host.throttled_until:
            return False  # a late answer from the time of the throttling
        host.refused.add(url)
        if answer.status in WITHHELD:
            host.withheld[url] = answer, time.monotonic()
        if host.is_throttling:
            host.pace.refused(started, answer.retry_after)
            return False
        if answer.status == Status.THROTTLED and not host.has_served:
            host.pace.refused(started, answer.retry_after)
            return False
        if answer.status == Status.THROTTLED:
            # While the host serves others, it may only be limiting the rate.
            host.pace.pause_once(answer.retry_after)
            host.turned_away[url] += 1
            return host.turned_away[url] >= self._settings.attempts
        self._attempts[url] += 1  # no new photo may be left to tell by
        return self._attempts[url] >= self._settings.attempts

    def _note_failure(self, host: _Host, url: str, answer: Answer, started: float) -> bool:
        self._attempts[url] += 1
        # A photo that fails again tells of itself, so pauses must not pile up on its host.
        is_first = self._attempts[url] == 1
        if is_first:
            host.failures += 1
        if is_first and (answer.overloaded or host.failures > FAILURES_IN_A_ROW):
            host.pace.refused(started, answer.retry_after)
        elif answer.overloaded:
            host.pace.pause_once(answer.retry_after)
        return self._attempts[url] >= self._settings.attempts

    def _fetch(self, url: str) -> Answer:
        if not hasattr(self._local, "session"):
            # One quick repeat, for a kept-alive connection that the server has closed.
            self._local.session = new_session(Retry(1, respect_retry_after_header=False))
        return fetch(self._local.session, url, self._settings)
