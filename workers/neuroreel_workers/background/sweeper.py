"""The sweeper: each API process regularly looks for lost jobs and lost wake-ups."""

import math

from neuroreel_workers.store import recovery
from neuroreel_workers.store.backends import Backends

# After an outage, a sleep or a jump of the clock, living workers get this long to renew leases.
RENEWAL_SECONDS = 2


class Sweeper:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._last_round = self._steady_since = math.inf

    def __call__(self) -> None:
        last_round, self._last_round = self._last_round, math.inf  # In case this round fails.
        now = recovery.database_time(self._backends)
        if abs(now - last_round) > RENEWAL_SECONDS:
            self._steady_since = now
        if now - self._steady_since >= RENEWAL_SECONDS:
            recovery.reclaim(self._backends, now)
        recovery.replace_lost_wakeups(self._backends)
        self._last_round = now
