"""The list of folders to delete from storage. Nothing is deleted in any other way.

A folder is deleted only if SQL lists it here, never because no row refers to it. Otherwise a
restored back-up or a mistyped database URL would empty the bucket.
"""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, delete, insert, select, update

from neuroreel_workers.errors import BackendError
from neuroreel_workers.storage.keys import folder_of
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.tables import pending_deletions

log = logging.getLogger(__name__)

LONGEST_WRITE_SECONDS = 24 * 3600
LATE_WRITE_SECONDS = 30
DELETED_AT_ONCE = 200
RETRY_SECONDS = 60


def schedule(connection: Connection, folders: Collection[str], after: float = 0) -> None:
    if folders:
        rows = [{"folder": folder} for folder in folders]
        connection.execute(insert(pending_deletions).values(due_at=NOW + after), rows)


def schedule_attempts(connection: Connection, folders: Collection[str]) -> None:
    """Delete twice: a bucket may finish a write after the process that began it has died."""
    for after in (0, LATE_WRITE_SECONDS):
        schedule(connection, folders, after)


@contextmanager
def delete_unless_kept(backends: Backends, keys: Collection[str]) -> Iterator[None]:
    """Schedule files for deletion before writing them. Call `keep` when saving their row."""
    if not keys:
        yield
        return
    backends.storage.check()  # A write would take far longer to notice a storage that hangs.
    folders = [folder_of(key) for key in keys]
    with backends.database.write() as connection:
        schedule(connection, folders, after=LONGEST_WRITE_SECONDS)
    try:
        yield
    finally:
        with suppress(BackendError), backends.database.write() as connection:
            connection.execute(
                update(pending_deletions)
                .where(pending_deletions.c.folder.in_(folders))
                .values(due_at=NOW)
            )


def keep(connection: Connection, keys: Collection[str]) -> None:
    if keys:
        connection.execute(
            delete(pending_deletions).where(pending_deletions.c.folder.in_(map(folder_of, keys)))
        )


def delete_due(backends: Backends) -> None:
    with backends.database.read() as connection:
        due = select(pending_deletions.c.number, pending_deletions.c.folder).where(
            pending_deletions.c.due_at <= NOW
        )
        rows = connection.execute(
            due.order_by(pending_deletions.c.due_at).limit(DELETED_AT_ONCE)
        ).all()
    if not rows:
        return
    stuck = set()
    for row in rows:
        try:
            backends.storage.delete(row.folder)
        except BackendError as error:
            backends.storage.check()  # In an outage, the round ends here.
            log.warning("%s is not deleted yet. %s", row.folder, error.with_cause)
            stuck.add(row.folder)
    with backends.database.write() as connection:
        schedule(connection, stuck, after=RETRY_SECONDS)
        connection.execute(
            delete(pending_deletions).where(
                pending_deletions.c.number.in_(row.number for row in rows)
            )
        )
