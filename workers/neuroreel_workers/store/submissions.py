"""Accepting jobs and batches: whole or not at all, and once for each idempotency key."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO

from sqlalchemy import insert, select

from neuroreel_workers.errors import KeyReused, QueueFull
from neuroreel_workers.queue.wakeups import MAX_WAKEUPS
from neuroreel_workers.records import Batch, Job
from neuroreel_workers.storage import keys
from neuroreel_workers.store import batches, deletions, deliveries, jobs, references, tables
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.ledger import Ledger, open_ledger
from neuroreel_workers.store.prepared_specs import PreparedSpec
from neuroreel_workers.store.tables import idempotency_keys, new_id

log = logging.getLogger(__name__)

_ADD_JOBS = insert(tables.jobs)


@dataclass(frozen=True)
class _Submission:
    id: str  # Of the batch, or of the only job.
    specs: dict[str, PreparedSpec]  # By the id of their job.
    webhook_url: str | None = None

    @property
    def batch_id(self) -> str | None:
        return None if self.id in self.specs else self.id

    def pointer(self, index: int, within_spec: str) -> str:
        return f"/jobs/{index}{within_spec}" if self.batch_id else within_spec

    @property
    def sha256(self) -> str:
        digests = [prepared.sha256 for prepared in self.specs.values()]
        return _sha256(json.dumps([bool(self.batch_id), self.webhook_url, digests]))


def submit_job(
    backends: Backends, owner: str, prepared: PreparedSpec, key: str | None = None
) -> Job:
    job_id = new_id("job")
    job_id = _accept(backends, owner, _Submission(job_id, {job_id: prepared}), key)
    log.debug("Accepted %s", prepared.kind, extra={"job_id": job_id})
    return jobs.read(backends, owner, job_id)


def submit_batch(
    backends: Backends,
    owner: str,
    specs: Sequence[PreparedSpec],
    webhook_url: str | None = None,
    key: str | None = None,
) -> Batch:
    batch = _Submission(
        new_id("batch"), {new_id("job"): prepared for prepared in specs}, webhook_url
    )
    return batches.read(backends, owner, _accept(backends, owner, batch, key))


def _accept(backends: Backends, owner: str, submission: _Submission, key: str | None) -> str:
    """Queue the jobs. Return the submission's id, or that of the first one with this key."""
    large_specs = {
        keys.spec_key(job_id): prepared.large_spec
        for job_id, prepared in submission.specs.items()
        if prepared.large_spec
    }
    with deletions.delete_unless_kept(backends, large_specs):
        for spec_key, spec in large_specs.items():
            backends.storage.put(spec_key, BytesIO(spec))
        with open_ledger(backends, owner) as ledger:
            if key is not None and (first := _use_key(ledger, submission, key)):
                return first
            waiting = ledger.counters["queued"]
            _check_webhooks(ledger, submission)
            _check_queue(ledger, len(submission.specs))
            _enqueue(ledger, submission)
            deletions.keep(ledger.connection, large_specs)
    backends.wakeups.add(min(len(submission.specs), MAX_WAKEUPS - waiting))
    return submission.id


def _use_key(ledger: Ledger, submission: _Submission, key: str) -> str | None:
    """Take the key for this submission, or return the id of the one that has it."""
    identity = {"owner": ledger.owner, "key_sha256": _sha256(key)}
    first = ledger.connection.execute(select(idempotency_keys).filter_by(**identity)).first()
    if first is None:
        row = {**identity, "body_sha256": submission.sha256, "subject_id": submission.id}
        ledger.connection.execute(insert(idempotency_keys), row)
        return None
    if first.body_sha256 != submission.sha256:
        raise KeyReused(
            "This Idempotency-Key was first sent with another body. Send the same body again, or "
            "use a new key."
        )
    return str(first.subject_id)


def _check_webhooks(ledger: Ledger, submission: _Submission) -> None:
    if submission.webhook_url:
        deliveries.check_allowed(
            ledger.settings, ledger.owner, submission.webhook_url, "/webhook/url"
        )
    for index, prepared in enumerate(submission.specs.values()):
        if prepared.webhook_url:
            pointer = submission.pointer(index, "/webhook/url")
            deliveries.check_allowed(ledger.settings, ledger.owner, prepared.webhook_url, pointer)


def _check_queue(ledger: Ledger, count: int) -> None:
    waiting, limit = ledger.counters["queued"], ledger.settings.max_queued_jobs
    if waiting + count > limit:
        raise QueueFull(
            f"You have {waiting:,} jobs queued and this adds {count:,}; the limit is {limit:,}. "
            "Wait for some to finish, cancel some, or raise NEUROREEL_MAX_QUEUED_JOBS.",
            # Waiting cannot help a batch that is longer than the whole queue.
            "/jobs" if count > limit else "",
        )


def _enqueue(ledger: Ledger, submission: _Submission) -> None:
    shared = {"owner": ledger.owner, "created_at": ledger.now}
    rows, wanted = [], {}
    for index, (job_id, prepared) in enumerate(submission.specs.items()):
        size = len(prepared.large_spec or prepared.shown_json)
        ledger.add_stored_bytes(size)
        rows.append(
            {
                **shared,
                "id": job_id,
                "batch_id": submission.batch_id,
                "kind": prepared.kind,
                "name": prepared.name,
                "status": "queued",
                # Every submission starts at the next turn and has one job in each turn after it,
                # so a single job never waits for more than one job of a batch.
                "turn": ledger.counters["turn"] + 1 + index,
                "webhook_url": prepared.webhook_url,
                "spec": prepared.shown_json,
                "spec_key": keys.spec_key(job_id) if prepared.large_spec else None,
                "stored_bytes": size,
            }
        )
        wanted[job_id] = [
            replace(reference, pointer=submission.pointer(index, reference.pointer))
            for reference in prepared.references
        ]
    references.record(ledger.connection, ledger.owner, wanted)
    ledger.connection.execute(_ADD_JOBS, rows)
    ledger.counters["queued"] += len(rows)
    if submission.batch_id:
        batch = {"id": submission.id, "queued": len(rows), "webhook_url": submission.webhook_url}
        ledger.connection.execute(insert(tables.batches), shared | batch)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
