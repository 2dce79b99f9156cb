"""Bringing the database and the storage up to date. Any number of processes may try at once."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, exc, inspect, text

from neuroreel_workers.errors import BackendError, SetupError
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import Database
from neuroreel_workers.store.tables import REVISION

# The value does not matter, but every process must use the same one.
ADVISORY_LOCK = 0x6E6575726F
# How long to wait for another process's migration. A request would give up far sooner.
MIGRATION_SECONDS = 3600


def migrate(settings: Settings) -> None:
    with closing(Backends(settings)) as backends:
        prepare(backends)


def prepare(backends: Backends) -> None:
    settings = backends.settings
    try:
        if not (settings.database_url and settings.broker_url and settings.storage_url):
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(Database(settings, MIGRATION_SECONDS)) as database:
            _upgrade(database)
        backends.storage.create()
    except OSError as error:
        raise SetupError(f"The data folder cannot be made: {error}") from error
    except BackendError as error:
        raise SetupError(error.with_cause) from error
    except exc.DBAPIError as error:
        raise SetupError(f"The database cannot be used: {error.orig}") from error


def _upgrade(database: Database) -> None:
    if database.file:
        with database.write_lock(), database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with database.write() as connection:
        if not database.file:
            _check_encoding(connection)
            connection.execute(text(f"SELECT pg_advisory_xact_lock({ADVISORY_LOCK})"))
            # Importing Alembic may take a while on a busy machine.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '60s'"))
        if (revision := _revision(connection)) != REVISION:
            if revision > REVISION:
                raise SetupError(
                    f"The database is at revision {revision}, from a newer Neuroreel; this one "
                    f"knows {REVISION}. Upgrade Neuroreel, or restore a back-up."
                )
            _run_alembic(connection)


def _check_encoding(connection: Connection) -> None:
    # SQL_ASCII keeps whatever bytes it is given.
    if (encoding := connection.scalar(text("SHOW server_encoding"))) not in ("UTF8", "SQL_ASCII"):
        raise SetupError(
            f"The database's encoding is {encoding}, which cannot hold every name. Use one that "
            "was made with ENCODING 'UTF8'."
        )


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    return connection.scalar(text("SELECT version_num FROM alembic_version")) or ""


def _run_alembic(connection: Connection) -> None:
    # Most starts have nothing to migrate, and need not wait for this import.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
