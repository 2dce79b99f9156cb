"""The sweeper: each API process regularly looks for lost jobs and lost wake-ups."""

from neuroreel_workers.store import recovery
from neuroreel_workers.store.backends import Backends

# A lease that has run out may still be renewed for this many rounds. Unlike seconds, rounds do not
# pass while the machine sleeps, and they last longer when the database is slow for the workers too.
RENEWAL_ROUNDS = 4


class Sweeper:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._round_times: list[float] = []

    def __call__(self) -> None:
        earlier, self._round_times = self._round_times, []  # An outage starts the count again.
        times = [*earlier[-RENEWAL_ROUNDS:], recovery.database_time(self._backends)]
        if len(times) > RENEWAL_ROUNDS:
            recovery.reclaim(self._backends, times[0])
        recovery.replace_lost_wakeups(self._backends)
        self._round_times = times
