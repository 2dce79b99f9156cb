"""The sweeper: each API process regularly looks for lost jobs and lost wake-ups."""

import time

from neuroreel_workers.store import (
    recovery,
)
from neuroreel_workers.store.backends import Backends

# After an outage of the database, living workers get this long to renew their leases.
RENEWAL_SECONDS = 2


class Sweeper:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._answering_since: float | None = None

    def __call__(self) -> None:
        since, self._answering_since = self._answering_since, None
        if since is not None and time.monotonic() - since >= RENEWAL_SECONDS:
            recovery.reclaim(self._backends)
        recovery.replace_lost_wakeups(self._backends)
        self._answering_since = since or time.monotonic()
