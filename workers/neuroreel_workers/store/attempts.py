"""Claiming a queued job, renewing its lease, and recording how the attempt ended.

Each write names its attempt, and has an effect only while that attempt is the running one. So a
worker changes nothing once its lease has passed to another worker.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Row, bindparam, func, select, update

from neuroreel_workers.records import Artifact, Failure, Status
from neuroreel_workers.storage import keys
from neuroreel_workers.store import deletions
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.ledger import STATUS_CHANGE_COLUMNS, Ledger, open_ledger
from neuroreel_workers.store.tables import jobs, owners

MAX_LOST_ATTEMPTS = 5

_NEXT_OWNER = select(owners.c.name).where(owners.c.queued > 0).order_by(owners.c.served).limit(1)
_last_served = select(func.max(owners.c.served)).scalar_subquery().label("last_served")
_NEXT_JOB = (
    select(*jobs.c["id", "turn", "attempt", "spec", "spec_key"], _last_served)
    .where(jobs.c.owner == bindparam("owner"), jobs.c.turn.is_not(None))
    .order_by(jobs.c.turn, jobs.c.number)
    .limit(1)
)
_this_job = jobs.c.id == bindparam("job")
_LOCK_JOB = (
    select(*jobs.c["status", "attempt", "lease_until", "lost_attempts", "stored_bytes"])
    .where(_this_job)
    .with_for_update()
)
_SET_STATUS = update(jobs).where(_this_job).returning(*STATUS_CHANGE_COLUMNS)
# Testing the status instead can make PostgreSQL scan the whole index of statuses.
_is_running = jobs.c.turn.is_(None) & jobs.c.completed_at.is_(None)
_still_held = _this_job & _is_running & (jobs.c.attempt == bindparam("held"))
_RENEW = update(jobs).where(_still_held).values(lease_until=NOW + bindparam("lease"))


@dataclass(frozen=True)
class Attempt:
    owner: str
    job_id: str
    number: int

    @property
    def folder(self) -> str:
        return keys.attempt_folder(self.job_id, self.number)


@dataclass(frozen=True)
class Claim:
    attempt: Attempt
    spec: str
    spec_key: str | None


def claim(backends: Backends) -> Claim | None:
    """Start the next job of the owner who has waited longest, if any job is queued."""
    while owner := _next_owner(backends):
        with open_ledger(backends, owner) as ledger:
            if not ledger.counters["queued"]:
                continue  # Another worker was quicker.
            job = ledger.connection.execute(_NEXT_JOB, {"owner": owner}).one()
            attempt = Attempt(owner, job.id, job.attempt + 1)
            _set_status(
                ledger,
                attempt,
                "queued",
                "running",
                turn=None,
                attempt=attempt.number,
                stage="starting",
                started_at=ledger.now,
                lease_until=ledger.now + backends.settings.lease_seconds,
            )
            ledger.counters["turn"] = max(job.turn, ledger.counters["turn"])
            ledger.counters["served"] = job.last_served + 1
            return Claim(attempt, job.spec, job.spec_key)
    return None


def renew(backends: Backends, attempt: Attempt, phase: str, fraction: float) -> bool:
    """Extend the lease and record progress, if the attempt still holds its job."""
    identity = {"job": attempt.job_id, "held": attempt.number}
    values = {"lease": backends.settings.lease_seconds, "stage": phase, "fraction": fraction}
    with backends.database.write() as connection:
        return connection.execute(_RENEW, identity | values).rowcount > 0


def succeed(
    backends: Backends, attempt: Attempt, result: str, artifacts: Sequence[Artifact]
) -> None:
    with open_ledger(backends, attempt.owner) as ledger:
        if job := _held(ledger, attempt):
            size = len(result) + sum(artifact.size for artifact in artifacts)
            ledger.add_stored_bytes(size)
            _end(
                ledger,
                attempt,
                "succeeded",
                stage="done",
                fraction=1.0,
                result=result,
                artifacts=[vars(artifact) for artifact in artifacts],
                stored_bytes=job.stored_bytes + size,
            )
            ledger.log_on_commit(attempt.job_id, "Succeeded")


def fail(backends: Backends, attempt: Attempt, failure: Failure) -> None:
    with open_ledger(backends, attempt.owner) as ledger:
        if _held(ledger, attempt):
            _fail(ledger, attempt, failure)


def hand_back(backends: Backends, attempt: Attempt) -> None:
    """Queue the job again, without counting this attempt as lost."""
    with open_ledger(backends, attempt.owner) as ledger:
        if _held(ledger, attempt):
            _requeue(ledger, attempt)
            ledger.log_on_commit(attempt.job_id, "Handed back")


def lose(
    backends: Backends, attempt: Attempt, cause: str, *, only_if_expired: bool = False
) -> None:
    """Queue the job again, or fail it if this has happened too often."""
    with open_ledger(backends, attempt.owner) as ledger:
        job = _held(ledger, attempt)
        if not job or (only_if_expired and job.lease_until >= ledger.now):
            return
        ledger.log_on_commit(
            attempt.job_id, f"Lost attempt {attempt.number}: {cause}", logging.WARNING
        )
        ledger.counters["lost_attempts"] += 1
        lost = job.lost_attempts + 1
        if lost < MAX_LOST_ATTEMPTS:
            _requeue(ledger, attempt, lost_attempts=lost)
        else:
            detail = (
                f"{lost} attempts at this job were lost; the last time, {cause}. If it needs much "
                "memory, ask for less."
            )
            _fail(ledger, attempt, Failure("worker-lost", detail), lost_attempts=lost)


def _next_owner(backends: Backends) -> str | None:
    with backends.database.read() as connection:
        owner: str | None = connection.scalar(_NEXT_OWNER)
    return owner


def _held(ledger: Ledger, attempt: Attempt) -> Row[Any] | None:
    """Return the job if this attempt still holds it. If not, have the attempt's files deleted."""
    job = ledger.connection.execute(_LOCK_JOB, {"job": attempt.job_id}).first()
    status = job.status if job and job.attempt == attempt.number else None
    if status == "running":
        return job
    # A commit can succeed although its reply is lost. The retry must then keep the artifacts.
    if status != "succeeded":
        deletions.schedule_attempts(ledger.connection, [attempt.folder])
    return None


def _requeue(ledger: Ledger, attempt: Attempt, **values: Any) -> None:
    deletions.schedule_attempts(ledger.connection, [attempt.folder])
    fresh = {"turn": 0, "lease_until": None, "started_at": None, "stage": "queued", "fraction": 0.0}
    _set_status(ledger, attempt, "running", "queued", **fresh, **values)


def _fail(ledger: Ledger, attempt: Attempt, failure: Failure, **values: Any) -> None:
    deletions.schedule_attempts(ledger.connection, [attempt.folder])
    _end(ledger, attempt, "failed", error=asdict(failure), **values)
    ledger.log_on_commit(attempt.job_id, f"Failed: {failure.code}")


def _end(ledger: Ledger, attempt: Attempt, status: Status, **values: Any) -> None:
    _set_status(
        ledger, attempt, "running", status, lease_until=None, completed_at=ledger.now, **values
    )


def _set_status(
    ledger: Ledger, attempt: Attempt, old: Status, new: Status, /, **values: Any
) -> None:
    moved = ledger.connection.execute(_SET_STATUS, {"job": attempt.job_id, "status": new, **values})
    ledger.count_status_change(moved.all(), old, new)
