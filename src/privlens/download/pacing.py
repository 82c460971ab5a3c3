"""The pace of requests to one host, shared by every worker."""

import threading
import time

from privlens.settings.sections import DownloadSettings

MAX_PAUSE_SECONDS = 60
MAX_GAP_SECONDS = 10


class Pace:
    """A refusal pauses all workers and doubles the gap between requests. Answers narrow it."""

    def __init__(self, settings: DownloadSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._next_start = 0.0
        self._gap = 0.0
        self._last_refusal = 0.0
        self._pause = 0.0
        self._paused_in_all = 0.0
        self.given_up = False

    def wait_turn(self) -> float | None:
        """Return the time at which the request starts, or None if the host was given up."""
        while True:
            with self._lock:
                now = time.monotonic()
                if self.given_up:
                    return None
                if now >= self._next_start:
                    self._next_start = now + self._gap
                    return now
                wait = self._next_start - now
            time.sleep(min(wait, 0.2))

    def answered(self, started: float) -> None:
        with self._lock:
            if started > self._last_refusal:
                self._pause = self._paused_in_all = 0.0
                self._gap *= 0.9

    def pause_once(self, retry_after: float | None) -> None:
        """Pause every worker, without slowing the requests that follow."""
        seconds = max(retry_after or 0, self._settings.first_pause_seconds)
        with self._lock:
            self._next_start = max(self._next_start, time.monotonic() + seconds)
            self.given_up |= seconds > self._settings.patience_seconds

    def refused(self, started: float, retry_after: float | None) -> None:
        with self._lock:
            now = time.monotonic()
            first = self._settings.first_pause_seconds
            # Requests that were already on their way tell of the same refusal.
            is_news = started > self._last_refusal
            if is_news:
                self._last_refusal = now
                self._pause = min(max(2 * self._pause, first), MAX_PAUSE_SECONDS)
                self._gap = min(max(2 * self._gap, first / 50), MAX_GAP_SECONDS)
            until = now + max(retry_after or 0, self._pause if is_news else 0)
            self._paused_in_all += max(0.0, until - max(self._next_start, now))
            self._next_start = max(self._next_start, until)
            if self._paused_in_all > self._settings.patience_seconds:
                self.given_up = True
