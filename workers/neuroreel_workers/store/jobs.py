"""Reading, listing, canceling and deleting jobs."""

import json
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    exists,
    select,
    true,
    tuple_,
    union_all,
    update,
)

from neuroreel_workers.errors import Conflict, NotFound
from neuroreel_workers.records import (
    UNFINISHED,
    Artifact,
    Failure,
    Job,
    JobListing,
    JobSummary,
    Status,
)
from neuroreel_workers.storage import keys
from neuroreel_workers.store import deletions, deliveries, references, tables
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.ledger import STATUS_CHANGE_COLUMNS, Ledger, open_ledger
from neuroreel_workers.store.lookups import check_cursor, owned_row, safe_id, to_datetime
from neuroreel_workers.store.tables import batches, jobs

_SUMMARIES = select(
    *(column for column in jobs.c if column.name not in ("spec", "result")), *deliveries.STATE
).outerjoin_from(jobs, tables.deliveries, tables.deliveries.c.subject_id == jobs.c.id)
WHOLE_JOBS = _SUMMARIES.add_columns(jobs.c.spec, jobs.c.result)
_JOB = WHOLE_JOBS.where(jobs.c.id == bindparam("id"))
_SPEC = select(*jobs.c["owner", "spec", "spec_key"]).where(jobs.c.id == bindparam("id"))
_ARTIFACTS = select(jobs.c.artifacts).where(jobs.c.id == bindparam("id"))

_ids = bindparam("ids", expanding=True, type_=jobs.c.id.type)
_PROGRESS = select(*jobs.c["id", "status", "stage", "fraction"]).where(jobs.c.id.in_(_ids))
_UNFINISHED = union_all(
    *(
        select(table.c.id).where(table.c.id.in_(_ids), table.c.completed_at.is_(None))
        for table in (jobs, batches)
    )
)


@dataclass(frozen=True)
class StoredParts:
    """What a later job needs in order to read a succeeded job's spec and model."""

    kind: str
    spec: str
    spec_key: str | None
    artifact_keys: dict[str, str]  # By the artifact's name.


def read(backends: Backends, owner: str, job_id: str) -> Job:
    with backends.database.read() as connection:
        return find(connection, owner, job_id)


def find(connection: Connection, owner: str, job_id: str) -> Job:
    return job_of(owned_row(connection, _JOB, "job", owner, job_id))


def whole_spec(backends: Backends, owner: str, job_id: str) -> bytes:
    """Return a job's spec as JSON, with its large parts too."""
    with backends.database.read() as connection:
        job = owned_row(connection, _SPEC, "job", owner, job_id)
    return b"".join(backends.storage.read(job.spec_key)) if job.spec_key else job.spec.encode()


def stored_parts(backends: Backends, owner: str, job_id: str) -> StoredParts | None:
    with backends.database.read() as connection:
        job = connection.execute(select(jobs).filter_by(id=job_id, owner=owner)).first()
    if job is None:
        return None
    artifact_keys = {artifact["name"]: artifact["key"] for artifact in job.artifacts}
    return StoredParts(job.kind, job.spec, job.spec_key, artifact_keys)


def list_jobs(
    backends: Backends,
    owner: str,
    *,
    status: Status | None = None,
    kind: str | None = None,
    batch: str | None = None,
    limit: int = 50,
    cursor: str | None = None,
) -> JobListing:
    """List an owner's jobs, the newest first."""
    check_cursor(cursor, r"[0-9a-f]{1,15}")
    asked = {"batch_id": batch, "status": status, "kind": kind}
    filters = {name: safe_id(value) for name, value in asked.items() if value is not None}
    # The filter that is likely to leave the fewest jobs picks the index. Most jobs have succeeded.
    indexed = min(filters, key=lambda name: filters[name] == "succeeded", default="owner")
    column, value, before = (
        jobs.c[indexed],
        filters.pop(indexed, owner),
        int(cursor or "f" * 15, 16),
    )
    if backends.database.file:
        in_index = (column == value) & (jobs.c.number < before)
    else:
        # For an equality, PostgreSQL may scan all jobs from the newest until enough match.
        # Asking for a range of one index, in that index's order, makes it use the index.
        in_index = (column >= value) & (tuple_(column, jobs.c.number) < (value, before))
    ownership = {
        "batch_id": exists().where(batches.c.id == value, batches.c.owner == owner),
        "owner": true(),
    }
    query = _SUMMARIES.where(
        in_index,
        ownership.get(indexed, jobs.c.owner == owner),
        # Adding "" to a column stops the planner from using that column's index.
        *(jobs.c[name] + "" == wanted for name, wanted in filters.items()),
    ).order_by(column.desc(), jobs.c.number.desc())
    with backends.database.read() as connection:
        rows = connection.execute(query.limit(limit + 1)).all()
    return JobListing(
        items=tuple(JobSummary(**_summary(row)) for row in rows[:limit]),
        next_cursor=f"{rows[limit - 1].number:x}" if len(rows) > limit else None,
    )


def done_among(backends: Backends, ids: Collection[str]) -> set[str]:
    """Return the ids of those jobs and batches that are done, or gone."""
    with backends.database.read() as connection:
        return set(ids).difference(connection.scalars(_UNFINISHED, {"ids": [*map(safe_id, ids)]}))


def progress_of(backends: Backends, ids: Collection[str]) -> dict[str, tuple[Status, str, float]]:
    with backends.database.read() as connection:
        rows = connection.execute(_PROGRESS, {"ids": [*map(safe_id, ids)]})
        return {row.id: (row.status, row.stage, row.fraction) for row in rows}


def new_token(job_id: str) -> str:
    return f"{job_id}-{secrets.token_hex(16)}"


def artifact(backends: Backends, token: str) -> Artifact:
    token = safe_id(token)
    with backends.database.read() as connection:
        stored = connection.scalar(_ARTIFACTS, {"id": token.partition("-")[0]})
    for fields in stored or []:
        if secrets.compare_digest(fields["token"], token):
            return Artifact(**fields)
    raise NotFound("There is no artifact at this address. Its job may have been deleted.")


def cancel(backends: Backends, owner: str, job_id: str) -> Job:
    with open_ledger(backends, owner) as ledger:
        if not find(ledger.connection, owner, job_id).done:
            cancel_where(ledger, jobs.c.id == job_id)
            ledger.log_on_commit(job_id, "Canceled")
        return find(ledger.connection, owner, job_id)


def cancel_where(ledger: Ledger, chosen: ColumnElement[bool]) -> None:
    """End jobs at once. A worker that is running one finds out at its next heartbeat."""
    for status in UNFINISHED:
        canceled = ledger.connection.execute(
            update(jobs)
            .where(chosen, jobs.c.status == status)
            .values(status="canceled", turn=None, lease_until=None, completed_at=ledger.now)
            .returning(*STATUS_CHANGE_COLUMNS, jobs.c.attempt)
        ).all()
        ledger.count_status_change(canceled, status, "canceled")
        if status == "running":
            folders = [keys.attempt_folder(job.id, job.attempt) for job in canceled]
            deletions.schedule_attempts(ledger.connection, folders)


def delete(backends: Backends, owner: str, job_id: str) -> None:
    with open_ledger(backends, owner) as ledger:
        if not find(ledger.connection, owner, job_id).done:
            raise Conflict("This job is not finished. Cancel it first, or wait for it.")
        references.refuse_if_needed(ledger.connection, "job", job_id)
        remove(ledger, [job_id])


def remove(ledger: Ledger, ids: Sequence[str]) -> None:
    """Remove finished jobs with their files and rows. A batch is removed with its last job."""
    connection = ledger.connection
    removed = connection.execute(
        jobs.delete()
        .where(jobs.c.id.in_(ids))
        .returning(*jobs.c["batch_id", "status", "stored_bytes", "artifacts", "spec_key"])
    ).all()
    stored = []
    for job in removed:
        ledger.counters[job.status] -= 1
        ledger.counters["stored_bytes"] -= job.stored_bytes
        stored += [job.spec_key, *(artifact["key"] for artifact in job.artifacts or [])]
        if job.batch_id:
            fewer = {job.status: batches.c[job.status] - 1}
            connection.execute(update(batches).where(batches.c.id == job.batch_id).values(fewer))
    deletions.schedule(connection, {keys.folder_of(key) for key in stored if key})
    emptied = connection.scalars(
        batches.delete()
        .where(
            batches.c.id.in_({job.batch_id for job in removed if job.batch_id}),
            ~select(jobs.c.id).where(jobs.c.batch_id == batches.c.id).exists(),
        )
        .returning(batches.c.id)
    ).all()
    connection.execute(tables.needs.delete().where(tables.needs.c.job_id.in_(ids)))
    for table in (tables.deliveries, tables.idempotency_keys):
        connection.execute(table.delete().where(table.c.subject_id.in_([*ids, *emptied])))


def job_of(row: Row[Any]) -> Job:
    return Job(**_summary(row), spec=json.loads(row.spec), result=json.loads(row.result or "null"))


def _summary(row: Row[Any]) -> dict[str, Any]:
    return {
        "id": row.id,
        "kind": row.kind,
        "name": row.name,
        "batch_id": row.batch_id,
        "status": row.status,
        "stage": row.stage,
        "fraction": row.fraction,
        "attempts": row.attempt,
        "error": row.error and Failure(**row.error),
        "artifacts": tuple(Artifact(**fields) for fields in row.artifacts or []),
        "webhook": deliveries.state_of(row),
        "created_at": to_datetime(row.created_at),
        "started_at": row.started_at and to_datetime(row.started_at),
        "completed_at": row.completed_at and to_datetime(row.completed_at),
    }
