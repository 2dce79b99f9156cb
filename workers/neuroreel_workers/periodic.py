"""Repeating a task in a thread until it is told to stop, even if the task fails."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from neuroreel_workers.errors import BackendError

log = logging.getLogger(__name__)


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
                    log.warning("The %s is held up: %s (%s)", name, error, error.__cause__)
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
