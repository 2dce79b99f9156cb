"""Telling workers that there is work. SQL holds the jobs, so a wake-up may be lost or doubled."""

import threading

# Workers claim jobs until none is left, so more wake-ups than this would start no more work.
MAX_WAKEUPS = 32


class Wakeups:
    """Wake-ups that wait to be published, so that no request waits for the broker."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._wanted = 0
        self.broker_answers = False  # As the publisher last found it.

    def add(self, count: int) -> None:
        with self._changed:
            self._wanted = min(self._wanted + max(count, 0), MAX_WAKEUPS)
            self._changed.notify()

    def take(self, timeout: float) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._wanted, timeout)
            count, self._wanted = self._wanted, 0
            return count
