"""How long work tells its caller how far it has come."""

from collections.abc import Callable

# Takes the share of the work that is done, from 0 to 1. It may raise, to stop the work.
Progress = Callable[[float], None]


def no_progress(done: float) -> None:
    """Stand in where nobody is watching."""


def progress_between(progress: Progress, start: float, stop: float) -> Progress:
    """Return the progress of a part that counts from 0 to 1 within this span of the whole."""
    return lambda done: progress(start + done * (stop - start))
