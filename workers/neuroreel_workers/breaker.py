"""Keeping a hung back end from holding up every thread that calls it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from neuroreel_workers.errors import Unavailable

# A call that took this long to fail was waiting for a reply.
HUNG_SECONDS = 2
TRIAL_CALLS = 2


class Breaker:
    """Once a call has hung, a few at a time try the back end. The rest fail at once."""

    def __init__(self) -> None:
        self._hang: Unavailable | None = None
        self._calls: set[object] = set()

    @contextmanager
    def guard(self) -> Iterator[None]:
        if (hang := self._hang) and len(self._calls) >= TRIAL_CALLS:
            raise Unavailable(str(hang)) from hang.__cause__
        call, started, hang = object(), time.monotonic(), None
        self._calls.add(call)
        try:
            yield
        except Unavailable as error:
            hang = error if time.monotonic() - started > HUNG_SECONDS else None
            raise
        finally:
            self._calls.remove(call)
            self._hang = hang
