"""The registry of workers that are alive and ready for jobs."""

from sqlalchemy import Connection, delete, func, insert, select

from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.tables import workers


def register(backends: Backends, worker_id: str, processes: int) -> None:
    """Record how many processes a worker has ready. The entry expires after one lease."""
    with backends.database.write() as connection:
        connection.execute(delete(workers).where(workers.c.id == worker_id))
        if processes:
            lease_until = NOW + backends.settings.lease_seconds
            connection.execute(
                insert(workers).values(id=worker_id, processes=processes, lease_until=lease_until)
            )


def ready_processes(connection: Connection) -> int:
    total = select(func.sum(workers.c.processes)).where(workers.c.lease_until >= NOW)
    return int(connection.scalar(total) or 0)


def remove_expired(backends: Backends) -> None:
    with backends.database.write() as connection:
        connection.execute(delete(workers).where(workers.c.lease_until < NOW))
