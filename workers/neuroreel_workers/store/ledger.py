"""An owner's ledger: the transaction that keeps their counts right when a job's status changes.

A transaction that adds, moves or removes an owner's jobs or uploads first locks that owner's row.
That one lock keeps counts, quotas, references and idempotency keys right, and rules out deadlock.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, case, select, text, update

from neuroreel_workers.errors import StorageFull
from neuroreel_workers.records import STATUSES, UNFINISHED, Status
from neuroreel_workers.settings import Settings
from neuroreel_workers.store import deliveries, job_statistics
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.tables import batches, jobs, owners

log = logging.getLogger(__name__)

# What `Ledger.count_status_change` reads from each job.
STATUS_CHANGE_COLUMNS = jobs.c[
    "id", "batch_id", "kind", "webhook_url", "created_at", "started_at", "completed_at"
]

# Building a statement takes longer than running it, so those that every job needs are built once.
_OPEN = text("INSERT INTO owners (name) VALUES (:owner) ON CONFLICT DO NOTHING")
_LOCK = (
    select(owners, NOW.label("now")).where(owners.c.name == bindparam("owner")).with_for_update()
)
_SAVE = update(owners).where(owners.c.name == bindparam("owner"))
_counts = {status: batches.c[status] + bindparam(f"more_{status}") for status in STATUSES}
_COUNT_IN_BATCH = (
    update(batches)
    .where(batches.c.id == bindparam("batch"))
    .values(_counts)
    .values(completed_at=case((_counts["queued"] + _counts["running"] == 0, NOW)))
    .returning(batches)
)


@dataclass(frozen=True)
class Ledger:
    connection: Connection
    settings: Settings
    owner: str
    now: float
    counters: dict[str, Any]  # The owner's row. Changes are saved with the transaction.
    log_lines: list[tuple[int, str, str]] = field(default_factory=list)

    def log_on_commit(self, job_id: str, message: str, level: int = logging.INFO) -> None:
        """Log a line about a job once the transaction has committed."""
        self.log_lines.append((level, job_id, message))

    def count_status_change(self, moved: Sequence[Row[Any]], old: Status, new: Status) -> None:
        """Update counts, statistics and webhooks for jobs whose status has just changed."""
        self.counters[old] -= len(moved)
        self.counters[new] += len(moved)
        for batch_id, count in Counter(job.batch_id for job in moved if job.batch_id).items():
            changes = {f"more_{status}": 0 for status in STATUSES}
            changes |= {f"more_{old}": -count, f"more_{new}": count}
            batch = self.connection.execute(_COUNT_IN_BATCH, {"batch": batch_id, **changes}).one()
            if batch.completed_at is not None:
                ended_as = "failed" if batch.failed else "canceled" if batch.canceled else new
                deliveries.schedule(self.connection, self.owner, "batch", [batch], ended_as)
        if moved and new not in UNFINISHED:
            job_statistics.record(self.connection, self.owner, moved, new)
            deliveries.schedule(self.connection, self.owner, "job", moved, new)

    def add_stored_bytes(self, size: int) -> None:
        """Count new bytes against the owner's share of storage."""
        limit = self.settings.max_stored_bytes
        if self.counters["stored_bytes"] + size > limit:
            raise StorageFull(
                f"You have {self.counters['stored_bytes']:,} bytes stored and this needs {size:,} "
                f"more; the limit is {limit:,}. Delete jobs or uploads, or raise "
                "NEUROREEL_MAX_STORED_BYTES."
            )
        self.counters["stored_bytes"] += size


@contextmanager
def open_ledger(backends: Backends, owner: str) -> Iterator[Ledger]:
    with backends.database.write() as connection:
        while not (row := connection.execute(_LOCK, {"owner": owner}).first()):
            connection.execute(_OPEN, {"owner": owner})
        before = row._asdict()
        counters = dict(before)
        ledger = Ledger(connection, backends.settings, owner, row.now, counters)
        yield ledger
        if changes := {name: value for name, value in counters.items() if value != before[name]}:
            connection.execute(_SAVE, {"owner": owner, **changes})
    for level, job_id, message in ledger.log_lines:
        log.log(level, message, extra={"job_id": job_id})
