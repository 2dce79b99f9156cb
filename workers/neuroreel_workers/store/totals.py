"""The totals that the metrics are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from neuroreel_workers.store import worker_registry
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.tables import deliveries, job_statistics, owners

Rows = Sequence[Row[Any]]


@dataclass(frozen=True)
class Totals:
    owners: Rows
    job_statistics: Rows
    ready_processes: int
    pending_webhooks: int


def read(backends: Backends) -> Totals:
    pending = select(func.count()).where(deliveries.c.due_at.is_not(None))
    with backends.database.read() as connection:
        return Totals(
            owners=connection.execute(select(owners)).all(),
            job_statistics=connection.execute(select(job_statistics)).all(),
            ready_processes=worker_registry.ready_processes(connection),
            pending_webhooks=connection.scalar(pending) or 0,
        )
