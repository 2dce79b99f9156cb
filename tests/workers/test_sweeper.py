import time
from contextlib import suppress
from io import BytesIO
from unittest.mock import Mock

import pytest
from sqlalchemy import update

from neuroreel_workers import monitoring
from neuroreel_workers.background.sweeper import Sweeper
from neuroreel_workers.errors import Unavailable
from neuroreel_workers.store import (
    attempts,
    deletions,
    jobs,
    recovery,
    retention,
    tables,
    uploads,
    worker_registry,
)
from tests.workers.setups import (
    finish_next,
    opened,
    stored_keys,
    submit,
    submit_batch,
    write_artifact,
)


def test_only_a_lease_that_was_not_renewed_is_taken_back(place):
    with opened(place, lease_seconds=1) as brief, opened(place, lease_seconds=60) as lasting:
        submit_batch(brief, 2)
        silent, renewed = attempts.claim(brief).attempt, attempts.claim(brief).attempt
        worker_registry.register(brief, "silent", 2)
        worker_registry.register(lasting, "alive", 3)
        assert attempts.renew(lasting, renewed, "drawing", 0.5)
        time.sleep(1.05)
        recovery.reclaim(lasting, recovery.database_time(lasting))
        assert jobs.progress_of(lasting, [silent.job_id, renewed.job_id]) == {
            silent.job_id: ("queued", "queued", 0),
            renewed.job_id: ("running", "drawing", 0.5),
        }
        assert monitoring.readiness(lasting).workers == 3


@pytest.mark.parametrize(
    "times",
    [
        pytest.param([0, 3, 6, 9, 12], id="slow rounds"),
        pytest.param([-9, -8, -7, -6, -5, 1200, 1201, 1202, 1203, 1204], id="sleep"),
        pytest.param([0, 1, 2, 3, None, 5, 6, 7, 8, 9], id="outage"),
    ],
)
def test_a_lease_is_taken_back_four_good_rounds_after_it_ran_out(backends, monkeypatch, times):
    """Each round has its time after the end of the lease, or None if it fails."""
    job = submit(backends)
    attempts.claim(backends)
    with backends.database.write() as connection:
        connection.execute(update(tables.jobs).values(lease_until=-0.5))
    sweep = Sweeper(backends)
    for now in times:
        assert jobs.read(backends, "ada", job.id).status == "running"
        clock = Mock(side_effect=[Unavailable("") if now is None else now])
        monkeypatch.setattr(recovery, "database_time", clock)
        with suppress(Unavailable):
            sweep()
    assert jobs.read(backends, "ada", job.id).status == "queued"


def test_a_folder_that_cannot_be_deleted_holds_up_no_other(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(deletions, "RETRY_SECONDS", 0)
    with opened({"data_dir": tmp_path}) as backends:
        stuck, other = (uploads.create(backends, "ada", "a", BytesIO(b".")) for _ in range(2))
        # Even root cannot remove a link as a folder.
        folder = tmp_path / "objects/uploads" / stuck.id
        folder.symlink_to(folder.rename(tmp_path / "moved"))
        for upload in (stuck, other):
            uploads.delete(backends, "ada", upload.id)
        deletions.delete_due(backends)
        assert list(folder.parent.iterdir()) == [folder]
        assert f"{stuck.id} is not deleted yet" in caplog.text

        folder.unlink()
        (tmp_path / "moved").rename(folder)
        deletions.delete_due(backends)
        assert not folder.exists()


def test_wakeups_are_topped_up_for_idle_processes_only(backends):
    submit_batch(backends, 10)
    assert backends.wakeups.take(0) == 10
    recovery.replace_lost_wakeups(backends)
    assert backends.wakeups.take(0) == 0
    worker_registry.register(backends, "worker", 4)
    attempts.claim(backends)
    recovery.replace_lost_wakeups(backends)
    assert backends.wakeups.take(0) == 3


def test_nothing_expires_without_a_retention_time_or_while_it_is_needed(place):
    with opened(place) as keeping, opened(place, retention_seconds=0.001) as expiring:
        uploads.create(keeping, "ada", "unused", BytesIO(b"."))
        needed = submit(keeping, kind="hopfield.train")
        submit(keeping)
        kept = finish_next(keeping).artifacts[0].key
        finish_next(keeping)
        waiting = submit(keeping, memory=needed.id)
        time.sleep(0.01)

        retention.remove_expired(keeping)
        deletions.delete_due(keeping)
        assert len(stored_keys(keeping.settings)) == 3

        retention.remove_expired(expiring)
        deletions.delete_due(expiring)
        assert [job.id for job in jobs.list_jobs(keeping, "ada").items] == [waiting.id, needed.id]
        assert stored_keys(keeping.settings) == {kept}


def test_a_batch_expires_only_once_all_of_it_is_done(place):
    with opened(place, retention_seconds=0.001) as backends:
        batch = submit_batch(backends, 2)
        for left in ([*batch.job_ids[::-1]], []):
            finish_next(backends)
            time.sleep(0.01)
            retention.remove_expired(backends)
            assert [job.id for job in jobs.list_jobs(backends, "ada").items] == left


def test_nothing_expires_while_its_webhook_is_owed(place):
    with opened(place, retention_seconds=0.001) as backends:
        url = "http://127.0.0.1/never-called"
        with_webhooks = [
            submit(backends, webhook={"url": url}).id,
            *submit_batch(backends, 1, webhook_url=url).job_ids,
        ]
        submit(backends)
        for _ in range(3):
            finish_next(backends)
        time.sleep(0.01)
        retention.remove_expired(backends)
        assert [job.id for job in jobs.list_jobs(backends, "ada").items] == with_webhooks[::-1]


def test_a_write_that_lands_after_its_attempt_was_cleared_up_is_deleted(backends, monkeypatch):
    monkeypatch.setattr(deletions, "LATE_WRITE_SECONDS", 0.5)
    submit(backends)
    attempt = attempts.claim(backends).attempt
    attempts.lose(backends, attempt, "its process died")
    with monkeypatch.context() as patch:
        # However slow this machine is, only the first round is taken now.
        patch.setattr(deletions, "DELETED_AT_ONCE", 1)
        deletions.delete_due(backends)
    write_artifact(backends, attempt)
    time.sleep(0.5)
    deletions.delete_due(backends)
    assert stored_keys(backends.settings) == set()


def test_an_empty_database_beside_full_storage_deletes_nothing(backends, place, tmp_path):
    submit(backends)
    finish_next(backends)
    uploads.create(backends, "ada", "a", BytesIO(b"."))
    before = stored_keys(backends.settings)
    mistyped = f"sqlite:///{tmp_path}/other.sqlite3"
    with opened(place, database_url=mistyped, retention_seconds=0.001) as stranger:
        recovery.reclaim(stranger, time.time())
        for task in (retention.remove_expired, deletions.delete_due):
            task(stranger)
    assert stored_keys(backends.settings) == before
    assert len(before) == 2
