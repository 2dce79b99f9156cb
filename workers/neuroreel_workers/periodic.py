"""Repeating a task until it is told to stop, even if the task fails, and timing what it sees."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from neuroreel_workers.errors import BackendError

log = logging.getLogger(__name__)

# A stopwatch is read many times a second, so a longer gap means that its reader was not running.
LONGEST_GAP_SECONDS = 0.5


@contextmanager
def repeating(
    name: str, task: Callable[[], object], pause: float, last_round: bool = False
) -> Iterator[None]:
    """With `last_round`, the task is done once more after the block ends."""
    stop = threading.Event()

    def repeat() -> None:
        failing = False
        while True:
            stopping = stop.is_set()
            if stopping and not last_round:
                return
            try:
                task()
                if failing:
                    log.info("The %s has recovered.", name)
                failing = False
            except BackendError as error:
                # An outage is logged once, not on every round.
                if not failing:
                    log.warning("The %s is held up: %s", name, error.with_cause)
                failing = True
            except Exception:
                log.exception("The %s failed.", name)
                stop.wait(1)
            if stopping:
                return
            stop.wait(pause)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # A task may be waiting for a server that is down. It is safe not to wait for it.
        thread.join(timeout=1)


class Stopwatch:
    """Leaves out the time when this process did not run, as during a laptop's sleep."""

    def __init__(self) -> None:
        self._seconds: dict[int, float] = {}
        self._last_reading = time.monotonic()

    def read(self, ids: Iterable[int], paused: Collection[int] = ()) -> dict[int, float]:
        """Return how long each id has lasted. One that is left out starts again from zero."""
        now = time.monotonic()
        gap, self._last_reading = min(now - self._last_reading, LONGEST_GAP_SECONDS), now
        self._seconds = {
            id: self._seconds.get(id, -gap) + (0 if id in paused else gap) for id in ids
        }
        return self._seconds
