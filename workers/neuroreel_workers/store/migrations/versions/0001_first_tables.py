"""The first tables. A migration never changes once released, so it imports nothing of ours."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
STATUSES = "queued running succeeded failed canceled"


def columns(kind: Any, names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **options) for name in names.split()]


def key(kind: Any, names: str) -> list[sa.Column[Any]]:
    return columns(kind, names, primary_key=True)


def required(kind: Any, names: str, default: str | None = None) -> list[sa.Column[Any]]:
    return columns(kind, names, nullable=False, server_default=default)


def index(name: str, table: str, names: str, where_set: str = "", unique: bool = False) -> None:
    where = sa.text(f"{where_set} IS NOT NULL") if where_set else None
    op.create_index(
        name, table, names.split(), unique=unique, sqlite_where=where, postgresql_where=where
    )


def upgrade() -> None:
    op.create_table(
        "owners",
        *key(sa.Text, "name"),
        *required(sa.BigInteger, f"{STATUSES} stored_bytes lost_attempts turn served", "0"),
    )
    op.create_table(
        "jobs",
        *key(SERIAL, "number"),
        *required(sa.Text, "id owner kind status"),
        *required(sa.BigInteger, "attempt lost_attempts stored_bytes", "0"),
        *required(sa.Text, "stage", "queued"),
        *required(sa.Double, "fraction", "0"),
        *required(sa.Double, "created_at"),
        *columns(sa.BigInteger, "turn"),
        *columns(sa.Double, "lease_until started_at completed_at"),
        *columns(sa.Text, "batch_id name webhook_url spec_key"),
        *columns(sa.JSON, "error artifacts"),
        *required(sa.Text, "spec"),
        *columns(sa.Text, "result"),
        sqlite_autoincrement=True,
    )
    index("jobs_by_id", "jobs", "id", unique=True)
    index("jobs_by_owner", "jobs", "owner number")
    index("jobs_by_status", "jobs", "owner status number")
    index("jobs_by_kind", "jobs", "owner kind number")
    index("jobs_by_batch", "jobs", "batch_id number", where_set="batch_id")
    index("jobs_by_turn", "jobs", "owner turn number", where_set="turn")
    index("jobs_by_lease", "jobs", "lease_until", where_set="lease_until")
    index("jobs_by_age", "jobs", "completed_at", where_set="completed_at")

    op.create_table(
        "batches",
        *key(sa.Text, "id"),
        *required(sa.Text, "owner"),
        *required(sa.BigInteger, STATUSES, "0"),
        *columns(sa.Text, "webhook_url"),
        *required(sa.Double, "created_at"),
        *columns(sa.Double, "completed_at"),
    )
    op.create_table(
        "uploads",
        *key(sa.Text, "id"),
        *required(sa.Text, "owner name sha256"),
        *required(sa.BigInteger, "size"),
        *required(sa.Double, "created_at"),
    )
    index("uploads_by_age", "uploads", "created_at")

    op.create_table("needs", *key(sa.Text, "job_id needed_id"))
    index("needs_by_needed", "needs", "needed_id")

    op.create_table(
        "idempotency_keys",
        *key(sa.Text, "owner key_sha256"),
        *required(sa.Text, "body_sha256 subject_id"),
    )
    index("idempotency_keys_by_subject", "idempotency_keys", "subject_id")

    op.create_table(
        "deliveries",
        *key(sa.Text, "subject_id"),
        *required(sa.Text, "owner host url payload state"),
        *required(sa.BigInteger, "attempts", "0"),
        *columns(sa.Text, "last_error"),
        *columns(sa.Double, "due_at"),
    )
    index("deliveries_by_due", "deliveries", "due_at", where_set="due_at")

    op.create_table(
        "garbage",
        *key(SERIAL, "number"),
        *required(sa.Text, "folder"),
        *required(sa.Double, "due_at"),
        sqlite_autoincrement=True,
    )
    index("garbage_by_due", "garbage", "due_at")

    op.create_table(
        "workers",
        *key(sa.Text, "id"),
        *required(sa.Integer, "processes"),
        *required(sa.Double, "lease_until"),
    )
    op.create_table(
        "outcomes",
        *key(sa.Text, "owner kind status"),
        *key(sa.Double, "wait_bucket run_bucket"),
        *required(sa.BigInteger, "jobs", "0"),
        *required(sa.Double, "wait_seconds run_seconds"),
    )
