"""Telling a hung PostgreSQL from a slow one. TCP's keep-alives notice neither."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from sqlalchemy import Engine, event

# psycopg resumes a waiting operation this often, with nothing to report.
INTERVAL_SECONDS = 0.1
# After each such silence, a new connection asks whether the server still answers.
SILENCE_SECONDS = 1.5


class WatchedConnection(psycopg.Connection[Any]):
    connect_again: Callable[[], "WatchedConnection"]
    timeout: float = 0  # How long a statement may take on a server that still answers.

    def wait(
        self, gen: PQGen[RV], interval: float = INTERVAL_SECONDS, timeout: float | None = None
    ) -> RV:
        try:
            return super().wait(self._watched(gen, interval), interval, timeout)
        except TimeoutError as error:
            self.close()
            raise psycopg.OperationalError(str(error)) from None

    def _watched(self, operation: PQGen[RV], interval: float) -> PQGen[RV]:
        # Counting intervals, and not reading a clock, leaves out the time that this process slept.
        silent_intervals, between_checks = 0, round(SILENCE_SECONDS / interval)
        try:
            wanted = next(operation)
            while True:
                ready = yield wanted
                silent_intervals = 0 if ready else silent_intervals + 1
                if not ready and silent_intervals % between_checks == 0:
                    self._give_up_if_hung(silent_intervals * interval)
                wanted = operation.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def _give_up_if_hung(self, silence: float) -> None:
        if silence > self.timeout:
            raise TimeoutError(f"no reply for {silence:g} seconds")
        try:
            with closing(self.connect_again()) as other:
                other.execute("SELECT 1")  # A pooler accepts connections without its server.
        except psycopg.OperationalError as error:
            if "FATAL:" not in str(error):  # A refusal is an answer too.
                raise TimeoutError(f"no reply, nor to a new connection: {error}") from None


def watch_connections(engine: Engine, timeout: float) -> None:
    @event.listens_for(engine, "do_connect")
    def connect(_: object, __: object, arguments: Any, options: Any) -> WatchedConnection:
        open_one = partial(WatchedConnection.connect, *arguments, **options)
        connection = open_one()
        connection.connect_again, connection.timeout = open_one, timeout
        return connection

    @event.listens_for(engine, "checkout")
    def allow_slow_statements(connection: WatchedConnection, *_: object) -> None:
        connection.timeout = timeout

    @event.listens_for(engine, "checkin")
    def expect_a_quick_ping(connection: WatchedConnection | None, _: object) -> None:
        if connection:
            connection.timeout = 0
