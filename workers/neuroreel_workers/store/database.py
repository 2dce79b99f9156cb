"""Connections and transactions, on SQLite or PostgreSQL."""

import fcntl
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import ColumnElement

from neuroreel_workers.errors import StorageFull, Unavailable
from neuroreel_workers.settings import Settings

TIMEOUT_SECONDS = 10
POSTGRES_DISK_FULL = "53100"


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

    def __init__(self, settings: Settings) -> None:
        embedded = URL.create("sqlite", database=str(settings.data_dir / "neuroreel.sqlite3"))
        url = make_url(settings.database_url or embedded)
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self._engine = _sqlite_engine(url) if self.file else _postgres_engine(url)
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed before it began."""
        try:
            with _translated_errors(), self._engine.connect() as connection:
                yield connection
        finally:
            if self._closed:  # Another thread closed the pool while this connection was in use.
                self.close()

    @contextmanager
    def write(self, timeout: float = TIMEOUT_SECONDS) -> Iterator[Connection]:
        """Run one transaction. It is on disk when the block ends."""
        with self.write_lock(timeout), self.read() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "BEGIN")
            yield connection

    def write_lock(self, timeout: float = TIMEOUT_SECONDS) -> AbstractContextManager[None]:
        # Before 3.51.3, SQLite can corrupt a database when one connection commits while another
        # checkpoints. Checkpoints happen inside COMMIT, so a lock around it keeps them apart.
        return _file_lock(Path(f"{self.file}-lock"), timeout) if self.file else nullcontext()

    def close(self) -> None:
        self._closed = True
        self._engine.pool.dispose()


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_timeout=TIMEOUT_SECONDS,
        pool_use_lifo=True,
        **options,
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = _engine(url, connect_args={"timeout": TIMEOUT_SECONDS}, pool_size=16, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _postgres_engine(url: URL) -> Engine:
    # The keep-alives notice a server that has vanished. The URL's own options come first.
    defaults = {
        "connect_timeout": "3",
        "keepalives_idle": "5",
        "keepalives_interval": "2",
        "tcp_user_timeout": str(TIMEOUT_SECONDS * 1000),
    }
    url = url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
    # A statement prepared while a table was tiny keeps scanning it when it has grown.
    unprepared = {"prepare_threshold": None}
    engine = _engine(url, connect_args=unprepared, pool_pre_ping=True, pool_size=10, max_overflow=5)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A frozen process must not keep its row locks.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{TIMEOUT_SECONDS}s'")

    return engine


@contextmanager
def _file_lock(path: Path, timeout: float) -> Iterator[None]:
    give_up = time.monotonic() + timeout
    with _translated_errors(), path.open("ab", buffering=0) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > give_up:
                    raise Unavailable("The database is busy. Try again shortly.") from None
                time.sleep(0.001)
        yield


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
        if (
            getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error.orig, "sqlstate", None) == POSTGRES_DISK_FULL
        ):
            raise StorageFull("The database's disk is full. Free some space on it.") from error.orig
        raise Unavailable("The database is not answering. Try again shortly.") from error.orig
    except (exc.TimeoutError, OSError) as error:
        raise Unavailable("The database is not answering. Try again shortly.") from error
