"""Many URLs at once, in rounds, until each has an answer or its host is given up."""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from urllib3.util import Retry

from privlens.core.http import new_session
from privlens.core.progress import progress
from privlens.core.workers import bounded_map
from privlens.download.fetch import Answer, Status, fetch
from privlens.download.pacing import Pace
from privlens.download.store import Outcome, Store
from privlens.settings.sections import DownloadSettings

# A host that fails this often in a row is down, or has shut us out: treat it as throttling.
FAILURES_IN_A_ROW = 50
# A host that refuses single photos is asked for a good one after this many refusals in a row.
REFUSALS_IN_A_ROW = 16
REFUSALS_PER_PHOTO = 3
UNSETTLED = (Status.FAILED, Status.THROTTLED, Status.REFUSED)


@dataclass
class _Host:
    pace: Pace
    served_url: str | None = None
    failures: int = 0
    refusals: int = 0
    refuses_single_photos: bool = False
    limits_rate: bool = False  # it has served a photo that it had refused as a single one


class Downloader:
    def __init__(self, store: Store, settings: DownloadSettings) -> None:
        self._store, self._settings = store, settings
        self._hosts: dict[str, _Host] = {}
        self._local = threading.local()
        self._attempts: Counter[str] = Counter()
        self._refusals: Counter[str] = Counter()

    def run(self, urls: Iterable[str]) -> dict[str, Outcome]:
        outcomes, waiting = {}, []
        for url in dict.fromkeys(urls):
            if (known := self._store.known(url)) is None:
                waiting.append(url)
                continue
            outcomes[url] = known
            if known.status == Status.OK:
                self._host(url).served_url = url
        workers, rounds = self._settings.workers, 0
        with ThreadPoolExecutor(workers) as pool, progress("download", total=len(waiting)) as bar:
            try:
                while waiting:
                    time.sleep(min(rounds, 4) * self._settings.first_pause_seconds)
                    asked, waiting, rounds = waiting, [], rounds + 1
                    answers = bounded_map(pool, self._settle, asked, ahead=64 * workers)
                    for url, outcome in zip(asked, answers, strict=True):
                        outcomes[url] = outcome
                        if outcome.status in UNSETTLED and self._may_retry(url):
                            waiting.append(url)
                        else:
                            bar.update()
            finally:
                for host in self._hosts.values():  # wakes the workers after Ctrl-C
                    host.pace.given_up = True
        return outcomes

    def _may_retry(self, url: str) -> bool:
        return (
            self._attempts[url] < self._settings.attempts
            and self._refusals[url] < REFUSALS_PER_PHOTO
            and not self._host(url).pace.given_up
        )

    def _host(self, url: str) -> _Host:
        name = url.partition("//")[2].partition("/")[0].lower()
        return self._hosts.setdefault(name, _Host(Pace(self._settings)))

    def _settle(self, url: str) -> Outcome:
        host = self._host(url)
        if (started := host.pace.wait_turn()) is None:
            return Outcome(Status.THROTTLED, "its host kept refusing requests")
        answer = self._fetch(url)
        if answer.status == Status.THROTTLED and host.served_url:
            answer, started = self._check_throttling(host, url, answer, started)
        if answer.status in (Status.FORBIDDEN, Status.NOT_A_PHOTO):
            answer = self._check_refusal(host, answer)
        self._attempts[url] += answer.status == Status.FAILED
        if answer.status == Status.REFUSED:
            self._refusals[url] += 1
        elif answer.status == Status.FAILED and self._attempts[url] > 1:
            # A photo that fails again tells of itself, so pauses must not pile up on its host.
            if answer.overloaded:
                host.pace.pause_once(answer.retry_after)
        elif answer.status in UNSETTLED:
            host.failures += 1
            if answer.overloaded or host.failures > FAILURES_IN_A_ROW:
                host.pace.refused(started, answer.retry_after)
        else:
            host.failures = 0
            host.pace.answered(started)
        if answer.status == Status.OK:
            host.served_url, host.refusals = url, 0
            host.limits_rate |= self._refusals[url] > 0
        return self._store.keep(url, answer)

    def _check_throttling(
        self, host: _Host, url: str, answer: Answer, started: float
    ) -> tuple[Answer, float]:
        """Tell a 429 for this photo from one for this client, which alone calls for a pause.

        It is for this photo if it outlasts a pause, and another photo is served right after it.
        """
        host.refusals += 1
        if host.refuses_single_photos and not host.limits_rate:
            if host.refusals % REFUSALS_IN_A_ROW:
                return Answer(Status.REFUSED, answer.detail), started
        else:
            host.pace.refused(started, answer.retry_after)
            if (turn := host.pace.wait_turn()) is None:
                return answer, started
            answer, started = self._fetch(url), turn
            if answer.status != Status.THROTTLED:
                return answer, started
        assert host.served_url
        host.refuses_single_photos = self._fetch(host.served_url).status == Status.OK
        if not host.refuses_single_photos:
            return answer, started
        if not host.limits_rate:
            host.pace.resume()
        return Answer(Status.REFUSED, answer.detail), started

    def _check_refusal(self, host: _Host, answer: Answer) -> Answer:
        """Tell one withheld photo from a blocked client: ask for one that the host has served."""
        if host.served_url is None:
            return replace(answer, status=Status.FAILED)
        if host.pace.wait_turn() is None:
            return replace(answer, status=Status.THROTTLED)
        control = self._fetch(host.served_url)
        if control.status == Status.OK:
            return answer
        if control.status in (Status.FAILED, Status.GONE):
            return replace(answer, status=Status.FAILED)
        detail = f"{answer.detail}, also for a photo that was served before"
        return Answer(Status.THROTTLED, detail, overloaded=True, retry_after=control.retry_after)

    def _fetch(self, url: str) -> Answer:
        if not hasattr(self._local, "session"):
            # One quick repeat, for a kept-alive connection that the server has closed.
            self._local.session = new_session(Retry(1, respect_retry_after_header=False))
        return fetch(self._local.session, url, self._settings)
