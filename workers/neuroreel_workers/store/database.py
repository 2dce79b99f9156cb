"""Connections and transactions, on SQLite or PostgreSQL."""

import fcntl
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import ColumnElement

from neuroreel_workers.breaker import Breaker
from neuroreel_workers.errors import Forbidden, StorageFull, Unavailable
from neuroreel_workers.settings import Settings

# How long to wait for SQLite's lock, and how long a frozen process keeps PostgreSQL's.
LOCK_SECONDS = 10
STATEMENT_SECONDS = 60
FREE_CONNECTION_SECONDS = 5
POSTGRES_DISK_FULL = "53100"
# PostgreSQL's codes for a missing right and a read-only server, and SQLite's for a read-only file.
FORBIDDEN = ("42501", "25006", sqlite3.SQLITE_READONLY)
TEMPORARY = (exc.OperationalError, exc.InterfaceError, exc.InternalError)
# SQLite reports a disk as full only in the middle of a write, and not when it opens its files.
NO_ROOM_BYTES = 256 * 1024

# A frozen process must not keep its row locks. LOCAL, as a pooler shares sessions among clients.
POSTGRES_BEGIN = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{LOCK_SECONDS}s'"


class _Now(ColumnElement[float]):
    type = Double()
    inherit_cache = True
    _traverse_internals = []  # noqa: RUF012


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "round((julianday('now') - 2440587.5) * 86400, 3)"


@compiles(_Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


# The database's clock, so that leases do not depend on the clock of each machine.
NOW = _Now()


class Database:
    """Temporary errors are raised as `Unavailable`, and a full disk as `StorageFull`."""

    def __init__(self, settings: Settings, timeout: float | None = None) -> None:
        """`timeout` replaces the usual longest waits for a lock and for a statement."""
        embedded = URL.create("sqlite", database=str(settings.data_dir / "neuroreel.sqlite3"))
        url = make_url(settings.database_url or embedded)
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self._timeout = timeout or (LOCK_SECONDS if self.file else STATEMENT_SECONDS)
        self._engine = _sqlite_engine(url) if self.file else _postgres_engine(url, self._timeout)
        self._breaker = Breaker()
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed before it began."""
        try:
            with self._breaker.guard(), self._translated_errors(), self._engine.connect() as opened:
                yield opened
        finally:
            if self._closed:  # Another thread closed the pool while this connection was in use.
                self.close()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Run one transaction. It is on disk when the block ends."""
        with self.write_lock(), self.read() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else POSTGRES_BEGIN)
            yield connection

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        # Before 3.51.3, SQLite can corrupt a database when one connection commits while another
        # checkpoints. Checkpoints happen inside COMMIT, so a lock around it keeps them apart.
        lock = _file_lock(Path(f"{self.file}-lock"), self._timeout) if self.file else nullcontext()
        with self._translated_errors(), lock:
            yield

    def close(self) -> None:
        self._closed = True
        self._engine.pool.dispose()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorcode", None)
            if code in FORBIDDEN or isinstance(cause, PermissionError):
                raise Forbidden("The database does not let the service read or write.") from cause
            if isinstance(error, exc.DBAPIError) and not isinstance(error, TEMPORARY):
                raise
            if code in (sqlite3.SQLITE_FULL, POSTGRES_DISK_FULL) or self._disk_is_full():
                raise StorageFull("The database's disk is full. Free some space on it.") from cause
            if "FATAL:" in str(cause):  # A refused log-in has no code.
                raise Unavailable("The database refuses the service's connection.") from cause
            raise Unavailable("The database is not answering. Try again shortly.") from cause

    def _disk_is_full(self) -> bool:
        with suppress(OSError):
            if self.file:
                return shutil.disk_usage(self.file.parent).free < NO_ROOM_BYTES
        return False


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_timeout=FREE_CONNECTION_SECONDS,
        pool_use_lifo=True,
        **options,
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = _engine(url, connect_args={"timeout": LOCK_SECONDS}, pool_size=16, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _postgres_engine(url: URL, timeout: float) -> Engine:
    # Only now, as an embedded service need not spend the time to import its driver.
    from neuroreel_workers.store.postgres import watch_connections

    # The keep-alives notice a server that has vanished. The URL's own options come first.
    defaults = {
        "client_encoding": "utf8",
        "connect_timeout": "3",
        "keepalives_idle": "5",
        "keepalives_interval": "2",
        "tcp_user_timeout": "10000",
    }
    url = url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
    # Some hosts add this to their URLs for other drivers. Every connection here suits a pooler.
    url = url.difference_update_query(["pgbouncer"])
    # A statement prepared while a table was tiny keeps scanning it when it has grown.
    unprepared = {"prepare_threshold": None}
    engine = _engine(url, connect_args=unprepared, pool_pre_ping=True, pool_size=10, max_overflow=5)
    watch_connections(engine, timeout)
    return engine


@contextmanager
def _file_lock(path: Path, timeout: float) -> Iterator[None]:
    give_up = time.monotonic() + timeout
    with path.open("ab", buffering=0) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > give_up:
                    raise Unavailable("The database is busy. Try again shortly.") from None
                time.sleep(0.001)
        yield
