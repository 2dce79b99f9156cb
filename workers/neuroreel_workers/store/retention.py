"""Removing old jobs and uploads, if the operator has set a retention time."""

from sqlalchemy import exists, func, select

from neuroreel_workers.store import jobs, references, tables, uploads
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.ledger import open_ledger

EXPIRED_AT_ONCE = 500


def remove_expired(backends: Backends) -> None:
    """Remove the finished jobs and the uploads that are older than the retention time."""
    if not (seconds := backends.settings.retention_seconds):
        return
    job, batch, delivery = tables.jobs.c, tables.batches.c, tables.deliveries.c
    # A batch's age counts from its own end, or a long batch would lose jobs while it still runs.
    in_young_batch = exists().where(
        batch.id == job.batch_id, func.coalesce(batch.completed_at, NOW) >= NOW - seconds
    )
    webhook_pending = (
        exists().where(delivery.subject_id == subject, delivery.due_at.is_not(None))
        for subject in (job.id, job.batch_id)
    )
    for table, age, reasons_to_keep, remove in [
        (tables.jobs, job.completed_at, [in_young_batch, *webhook_pending], jobs.remove),
        (tables.uploads, tables.uploads.c.created_at, [], uploads.remove),
    ]:
        in_use = references.unfinished_users(table.c.id).exists()
        old = select(table.c.id).where(
            age < NOW - seconds, ~in_use, *(~reason for reason in reasons_to_keep)
        )
        old = old.order_by(age).limit(EXPIRED_AT_ONCE)
        with backends.database.read() as connection:
            found = connection.execute(old.add_columns(table.c.owner)).all()
        for owner in {row.owner for row in found}:
            ids = [row.id for row in found if row.owner == owner]
            with open_ledger(backends, owner) as ledger:
                # Ask again under the lock, as a new job may need one of them by now.
                remove(ledger, ledger.connection.scalars(old.where(table.c.id.in_(ids))).all())
