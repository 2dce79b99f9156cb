"""The database's tables. Times are seconds since 1970, by the database's clock."""

import secrets
import time
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Double, Index, Integer, MetaData, Table, Text, text

from neuroreel_workers.records import STATUSES

# The migration that makes a database match this module.
REVISION = "0001"

metadata = MetaData()

# SQLite auto-increments only a column of the type INTEGER, which has 64 bits there.
Serial = BigInteger().with_variant(Integer, "sqlite")
NullableJson = JSON(none_as_null=True)


def new_id(prefix: str) -> str:
    """Make an id that starts with the time, so that new rows share a few pages of each index."""
    return f"{prefix}_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(7)}"


def _counters(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger, nullable=False, server_default="0") for name in names]


def _index_where_set(name: str, column: str, *columns: str) -> Index:
    is_set: Any = text(f"{column} IS NOT NULL")
    return Index(name, *(columns or [column]), sqlite_where=is_set, postgresql_where=is_set)


owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    *_counters(*STATUSES, "stored_bytes", "lost_attempts"),
    *_counters("turn"),  # The turn of this owner's job that was claimed last.
    *_counters("served"),  # That claim's number among all owners' claims. Times could be equal.
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("batch_id", Text),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("turn", BigInteger),  # Its place in the owner's queue. Set only while queued.
    Column("lease_until", Double),  # Set only while running.
    *_counters("attempt", "lost_attempts", "stored_bytes"),
    Column("stage", Text, nullable=False, server_default="queued"),
    Column("fraction", Double, nullable=False, server_default="0"),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("completed_at", Double),
    Column("webhook_url", Text),
    Column("name", Text),
    Column("error", NullableJson),
    Column("artifacts", NullableJson),
    Column("spec_key", Text),  # Where a large spec is stored. `spec` is then a shortened copy.
    Column("spec", Text, nullable=False),
    Column("result", Text),
    Index("jobs_by_id", "id", unique=True),
    Index("jobs_by_owner", "owner", "number"),
    Index("jobs_by_status", "owner", "status", "number"),
    Index("jobs_by_kind", "owner", "kind", "number"),
    _index_where_set("jobs_by_batch", "batch_id", "batch_id", "number"),
    _index_where_set("jobs_by_turn", "turn", "owner", "turn", "number"),
    _index_where_set("jobs_by_lease", "lease_until"),
    _index_where_set("jobs_by_age", "completed_at"),
    sqlite_autoincrement=True,
)

batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    *_counters(*STATUSES),
    Column("webhook_url", Text),
    Column("created_at", Double, nullable=False),
    Column("completed_at", Double),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Index("uploads_by_age", "created_at"),
)

# The uploads and earlier jobs that each job reads.
needs = Table(
    "needs",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("needed_id", Text, primary_key=True),
    Index("needs_by_needed", "needed_id"),
)

# A subject is a job or a batch.
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key_sha256", Text, primary_key=True),
    Column("body_sha256", Text, nullable=False),
    Column("subject_id", Text, nullable=False),
    Index("idempotency_keys_by_subject", "subject_id"),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("subject_id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("state", Text, nullable=False),
    *_counters("attempts"),
    Column("last_error", Text),
    Column("due_at", Double),  # Set only while pending.
    _index_where_set("deliveries_by_due", "due_at"),
)

# Folders to delete from storage. No other folder is ever deleted.
pending_deletions = Table(
    "garbage",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Index("garbage_by_due", "due_at"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("processes", Integer, nullable=False),
    Column("lease_until", Double, nullable=False),
)

# Every job that ever ended, grouped for /metrics. A bucket is named by its upper bound in seconds,
# and is 0 for a job that was not running when it ended.
job_statistics = Table(
    "outcomes",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("status", Text, primary_key=True),
    Column("wait_bucket", Double, primary_key=True),
    Column("run_bucket", Double, primary_key=True),
    *_counters("jobs"),
    Column("wait_seconds", Double, nullable=False),
    Column("run_seconds", Double, nullable=False),
)
