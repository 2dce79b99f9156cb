"""A limit on a job's time, which the operating system keeps, so no library call can outlast it."""

from collections.abc import Iterator
from contextlib import contextmanager
from signal import ITIMER_REAL, SIG_DFL, SIGALRM, setitimer, signal

from numba.core.event import Event, Listener, install_listener

LONGEST_SECONDS = 1e8  # What `setitimer` takes on every system: three years.


class _PauseWhileCompiling(Listener):
    """Compiling happens once, and is not the job's doing. One compilation may start another."""

    def __init__(self) -> None:
        self._seconds_left: list[float] = []

    def on_start(self, event: Event) -> None:
        self._seconds_left.append(setitimer(ITIMER_REAL, 0)[0])

    def on_end(self, event: Event) -> None:
        setitimer(ITIMER_REAL, self._seconds_left.pop())


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """End this process with SIGALRM if the block takes longer."""
    signal(SIGALRM, SIG_DFL)
    setitimer(ITIMER_REAL, min(seconds, LONGEST_SECONDS))
    try:
        # Numba holds this lock to compile a kernel, and to load one from its cache.
        with install_listener("numba:compiler_lock", _PauseWhileCompiling()):
            yield
    finally:
        setitimer(ITIMER_REAL, 0)
