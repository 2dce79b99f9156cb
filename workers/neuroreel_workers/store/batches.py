"""Reading and canceling batches."""

from collections.abc import Iterator

from sqlalchemy import Connection, bindparam, select

from neuroreel_workers.records import STATUSES, Batch, Job
from neuroreel_workers.store import deliveries, tables
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.jobs import WHOLE_JOBS, cancel_where, job_of
from neuroreel_workers.store.ledger import open_ledger
from neuroreel_workers.store.lookups import owned_row, safe_id, to_datetime
from neuroreel_workers.store.tables import batches, jobs

JOBS_PER_QUERY = 100

_BATCH = (
    select(batches, *deliveries.STATE)
    .outerjoin_from(batches, tables.deliveries, tables.deliveries.c.subject_id == batches.c.id)
    .where(batches.c.id == bindparam("id"))
)
_JOB_IDS = select(jobs.c.id).where(jobs.c.batch_id == bindparam("id")).order_by(jobs.c.number)


def read(backends: Backends, owner: str, batch_id: str) -> Batch:
    with backends.database.read() as connection:
        return find(connection, owner, batch_id)


def find(connection: Connection, owner: str, batch_id: str) -> Batch:
    row = owned_row(connection, _BATCH, "batch", owner, batch_id)
    return Batch(
        id=row.id,
        counts={status: getattr(row, status) for status in STATUSES},
        job_ids=tuple(connection.scalars(_JOB_IDS, {"id": row.id}).all()),
        webhook=deliveries.state_of(row),
        created_at=to_datetime(row.created_at),
        completed_at=row.completed_at and to_datetime(row.completed_at),
    )


def cancel(backends: Backends, owner: str, batch_id: str) -> Batch:
    with open_ledger(backends, owner) as ledger:
        owned_row(ledger.connection, _BATCH, "batch", owner, batch_id)
        cancel_where(ledger, jobs.c.batch_id == batch_id)
        return find(ledger.connection, owner, batch_id)


def members(backends: Backends, owner: str, batch_id: str) -> Iterator[Job]:
    """Yield the jobs in the order sent. No connection is held while the caller uses one."""
    query = WHOLE_JOBS.where(jobs.c.batch_id == safe_id(batch_id)).order_by(jobs.c.number)
    last = 0
    while True:
        with backends.database.read() as connection:
            rows = connection.execute(query.where(jobs.c.number > last).limit(JOBS_PER_QUERY)).all()
        if not rows or rows[0].owner != owner:
            return
        yield from map(job_of, rows)
        last = rows[-1].number
