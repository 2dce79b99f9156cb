"""Recovering the jobs of lost workers, and the wake-ups that the broker lost."""

from sqlalchemy import func, select

from neuroreel_workers.store import attempts, tables, worker_registry
from neuroreel_workers.store.attempts import Attempt
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW


def database_time(backends: Backends) -> float:
    with backends.database.read() as connection:
        return connection.execute(select(NOW)).scalar_one()


def reclaim(backends: Backends, time: float) -> None:
    """Take back the jobs whose lease had run out at this time, and is not renewed yet."""
    job = tables.jobs.c
    with backends.database.read() as connection:
        expired = select(job.owner, job.id, job.attempt).where(job.lease_until < time)
        rows = connection.execute(expired).all()
    for row in rows:
        attempts.lose(backends, Attempt(*row), "its worker went silent", only_if_expired=True)


def replace_lost_wakeups(backends: Backends) -> None:
    """Send one wake-up for each idle process that has a job to take."""
    counts = select(*(func.sum(tables.owners.c[status]) for status in ("queued", "running")))
    with backends.database.read() as connection:
        queued, running = (int(count or 0) for count in connection.execute(counts).one())
        if queued:
            backends.wakeups.add(min(queued, worker_registry.ready_processes(connection) - running))
