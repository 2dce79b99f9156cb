from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import CollectorRegistry

from neuroreel_workers.errors import Conflict, NotFound
from neuroreel_workers.monitoring import Metrics
from neuroreel_workers.records import Failure
from neuroreel_workers.store import attempts, batches, deletions, jobs
from tests.workers.setups import finish_next, stored_keys, submit, submit_batch, write_artifact


def claimed(backends, count):
    return [attempts.claim(backends).attempt for _ in range(count)]


def test_racing_workers_claim_each_job_once(backends):
    sent = [*submit_batch(backends, 40).job_ids, *submit_batch(backends, 40, "bo").job_ids]

    def drain(_):
        return [claim.attempt.job_id for claim in iter(lambda: attempts.claim(backends), None)]

    with ThreadPoolExecutor(6) as threads:
        taken = [job_id for ids in threads.map(drain, range(6)) for job_id in ids]
    assert sorted(taken) == sorted(sent)


def test_a_single_job_waits_for_one_job_of_a_batch(backends):
    batch = submit_batch(backends, 100)
    claimed(backends, 10)
    single = submit(backends)
    order = [attempt.job_id for attempt in claimed(backends, 3)]
    assert order == [batch.job_ids[10], single.id, batch.job_ids[11]]


def test_a_stream_of_single_jobs_does_not_starve_a_batch(backends):
    batch = submit_batch(backends, 5)
    for _ in range(16):
        submit(backends)
        finish_next(backends)
    assert batches.read(backends, "ada", batch.id).done


def test_owners_take_turns_however_much_each_has_queued(backends):
    for _ in range(5):
        submit_batch(backends, 10)
    claimed(backends, 2)
    submit_batch(backends, 3, "bo")
    owners = [attempt.owner for attempt in claimed(backends, 8)]
    assert owners == ["bo", "ada", "bo", "ada", "bo", "ada", "ada", "ada"]


def test_a_worker_that_has_lost_its_job_changes_nothing(backends):
    job = submit(backends)
    [stale] = claimed(backends, 1)
    attempts.lose(backends, stale, "it froze")
    [current] = claimed(backends, 1)
    deletions.delete_due(backends)
    before = jobs.read(backends, "ada", job.id)

    assert not attempts.renew(backends, stale, "drawing", 0.5)
    attempts.succeed(backends, stale, "{}", [write_artifact(backends, stale)])
    attempts.fail(backends, stale, Failure("internal-error", "late"))
    attempts.hand_back(backends, stale)
    attempts.lose(backends, stale, "twice")
    assert jobs.read(backends, "ada", job.id) == before

    kept = write_artifact(backends, current)
    attempts.succeed(backends, current, "{}", [kept])
    deletions.delete_due(backends)
    assert stored_keys(backends.settings) == {kept.key}


def test_repeating_a_commit_whose_reply_was_lost_keeps_the_artifacts(backends):
    job = submit(backends)
    [attempt] = claimed(backends, 1)
    made = [write_artifact(backends, attempt)]
    attempts.succeed(backends, attempt, "{}", made)
    first = jobs.read(backends, "ada", job.id)
    attempts.succeed(backends, attempt, "{}", made)
    attempts.lose(backends, attempt, "its process died")
    deletions.delete_due(backends)
    assert jobs.read(backends, "ada", job.id) == first
    assert stored_keys(backends.settings) == {made[0].key}


def test_the_fifth_lost_attempt_fails_a_job_and_hand_backs_are_free(backends):
    job = submit(backends)
    for _ in range(5):
        attempts.hand_back(backends, *claimed(backends, 1))
        attempts.lose(backends, *claimed(backends, 1), "its process died")
    job = jobs.read(backends, "ada", job.id)
    assert (job.status, job.attempts, job.error.code) == ("failed", 10, "worker-lost")


def test_a_canceled_job_stays_canceled_and_a_finished_one_never_changes(backends):
    submit(backends)
    succeeded = finish_next(backends)
    assert jobs.cancel(backends, "ada", succeeded.id) == succeeded
    running = submit(backends)
    [attempt] = claimed(backends, 1)
    with pytest.raises(Conflict):
        jobs.delete(backends, "ada", running.id)
    canceled = jobs.cancel(backends, "ada", running.id)
    attempts.succeed(backends, attempt, "{}", [write_artifact(backends, attempt)])
    assert canceled.status == "canceled"
    assert jobs.cancel(backends, "ada", running.id) == canceled


def test_a_batch_counts_its_jobs_and_goes_with_the_last_of_them(backends):
    batch = submit_batch(backends, 4)
    finish_next(backends)
    failing, running = claimed(backends, 2)
    attempts.fail(backends, failing, Failure("invalid-input", "no"))
    counts = batches.read(backends, "ada", batch.id).counts
    assert counts == {"queued": 1, "running": 1, "succeeded": 1, "failed": 1, "canceled": 0}
    asked = [batch.id, running.job_id, failing.job_id, "gone"]
    assert jobs.done_among(backends, asked) == {failing.job_id, "gone"}

    counts = batches.cancel(backends, "ada", batch.id).counts
    assert counts == {"queued": 0, "running": 0, "succeeded": 1, "failed": 1, "canceled": 2}
    assert jobs.done_among(backends, asked) == set(asked)
    assert attempts.claim(backends) is None

    for job_id in batch.job_ids:
        assert job_id in batches.read(backends, "ada", batch.id).job_ids
        jobs.delete(backends, "ada", job_id)
    with pytest.raises(NotFound):
        batches.read(backends, "ada", batch.id)


def test_a_batchs_members_come_in_the_order_sent(backends):
    batch = submit_batch(backends, 2 * batches.JOBS_PER_QUERY + 1)
    assert tuple(job.id for job in batches.members(backends, "ada", batch.id)) == batch.job_ids


def test_metrics_add_up_over_owners_and_outlive_deleted_jobs(backends):
    batch = submit_batch(backends, 3)
    submit_batch(backends, 4, "bo")
    deleted = finish_next(backends)
    finish_next(backends)
    attempts.lose(backends, *claimed(backends, 1), "its process died")
    batches.cancel(backends, "ada", batch.id)
    jobs.delete(backends, "ada" if deleted.id in batch.job_ids else "bo", deleted.id)
    registry = CollectorRegistry()
    registry.register(Metrics(backends))

    def value(name, **labels):
        return registry.get_sample_value(f"neuroreel_{name}", labels)

    kind = {"kind": "hopfield.recall"}
    assert (value("queue_depth"), value("jobs", status="succeeded")) == (3, 1)
    assert value("lost_attempts_total") == 1
    assert value("jobs_completed_total", **kind, status="succeeded") == 2
    assert value("jobs_completed_total", **kind, status="canceled") == 2
    assert value("job_wait_seconds_count", **kind) == 2
    assert value("job_run_seconds_bucket", **kind, le="100.0") == 2
    assert value("job_run_seconds_sum", **kind) > 0
