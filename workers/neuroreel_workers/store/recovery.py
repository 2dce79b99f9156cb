"""Recovering the jobs of lost workers, and the wake-ups that the broker lost."""

from sqlalchemy import func, select

from neuroreel_workers.store import attempts, tables, worker_registry
from neuroreel_workers.store.attempts import Attempt
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW


def reclaim(backends: Backends) -> None:
    """Take back the jobs whose lease has run out, and end those that a worker failed to stop."""
    settings, job = backends.settings, tables.jobs.c
    expired = job.lease_until < NOW
    overdue = job.started_at + (settings.max_job_seconds + settings.lease_seconds) < NOW
    with backends.database.read() as connection:
        rows = connection.execute(
            select(job.owner, job.id, job.attempt, expired).where(
                job.lease_until.is_not(None), expired | overdue
            )
        ).all()
    for owner, job_id, number, has_expired in rows:
        attempt = Attempt(owner, job_id, number)
        if has_expired:
            attempts.lose(backends, attempt, "its worker went silent", only_if_expired=True)
        else:
            attempts.fail(backends, attempt, attempts.time_limit_failure(settings))


def replace_lost_wakeups(backends: Backends) -> None:
    """Send one wake-up for each idle process that has a job to take."""
    counts = select(*(func.sum(tables.owners.c[status]) for status in ("queued", "running")))
    with backends.database.read() as connection:
        queued, running = (int(count or 0) for count in connection.execute(counts).one())
        if queued:
            backends.wakeups.add(min(queued, worker_registry.ready_processes(connection) - running))
