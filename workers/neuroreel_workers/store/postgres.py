"""A PostgreSQL connection that notices a hung server, which TCP's keep-alives cannot."""

from typing import Any

import psycopg
from psycopg.abc import RV, PQGen

# psycopg resumes a waiting operation this often, with nothing to report.
INTERVAL_SECONDS = 0.1


class WatchedConnection(psycopg.Connection[Any]):
    patience: float = 5  # Seconds of silence before the connection is given up.

    def wait(
        self, gen: PQGen[RV], interval: float = INTERVAL_SECONDS, timeout: float | None = None
    ) -> RV:
        try:
            return super().wait(self._until_silent(gen, interval), interval, timeout)
        except TimeoutError:
            self.close()
            raise psycopg.OperationalError(f"no reply for {self.patience:g} seconds") from None

    def _until_silent(self, operation: PQGen[RV], interval: float) -> PQGen[RV]:
        # Counting intervals, and not reading a clock, leaves out the time that this process slept.
        silence = 0.0
        try:
            wanted = next(operation)
            while silence < self.patience:
                ready = yield wanted
                silence = 0 if ready else silence + interval
                wanted = operation.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        raise TimeoutError
