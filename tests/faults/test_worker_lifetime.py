"""Workers that are stopped, killed or frozen."""

import shutil

import psutil
import pytest
from prometheus_client import CollectorRegistry

from neuroreel_workers import monitoring
from tests.faults.rig import Worker, rigged
from tests.service import alive, wait_until
from tests.workers.setups import stored_keys, submit


@pytest.fixture
def rig(tmp_path):
    with rigged({"data_dir": tmp_path}, lease_seconds=3) as started:
        yield started


def lost_attempts(rig):
    registry = CollectorRegistry()
    registry.register(monitoring.Metrics(rig.backends))
    return registry.get_sample_value("neuroreel_lost_attempts_total")


def test_sigterm_lets_a_short_job_finish_and_hands_the_others_back_for_free(rig):
    with rig.worker(workers=3, shutdown_seconds=2) as worker:
        short, long, stuck = rig.trick("work"), rig.trick("work"), rig.trick("hold_the_gil")
        for trick in (short, long, stuck):
            trick.process()
        unstarted = submit(rig.backends)
        family = worker.family()
        # As systemd does, signal every process and not just the top one.
        for process in family:
            process.terminate()
        short.release()
        assert worker.process.wait(60) == 0
        wait_until(lambda: not alive(family))
    statuses = [rig.read(job).status for job in (short, long, stuck, unstarted)]
    assert statuses == ["succeeded", "queued", "queued", "queued"]
    assert (lost_attempts(rig), rig.read(unstarted).attempts) == (0, 0)
    assert monitoring.readiness(rig.backends).workers == 0


def test_the_time_limit_ends_busy_and_stuck_jobs(rig):
    with rig.worker(workers=2, max_job_seconds=1):
        busy, stuck = rig.trick("work"), rig.trick("hold_the_gil")
        stuck_child = stuck.process()
        for job in map(rig.wait, (busy, stuck)):
            assert (job.status, job.attempts, job.error.code) == ("failed", 1, "time-limit")
        wait_until(lambda: not alive([stuck_child]))


@pytest.mark.parametrize("victim", ["warden", "celery"])
def test_killing_a_parent_leaves_no_orphan_and_loses_no_job(rig, victim):
    with rig.worker(workers=2) as worker:
        trick = rig.trick("hold_the_gil")
        trick.process()
        family = worker.family()
        family[["warden", "celery"].index(victim)].kill()
        assert worker.process.wait(60) != 0
        wait_until(lambda: not alive(family))
    wait_until(lambda: rig.read(trick).status == "queued")
    assert lost_attempts(rig) == 1


def test_a_worker_that_wakes_after_its_lease_changes_nothing(rig):
    with rig.worker() as frozen:
        trick = rig.trick("work")
        trick.process()
        # The database stays locked for everyone if a process freezes while it writes to SQLite.
        with rig.backends.database.write_lock():
            for process in frozen.family():
                process.suspend()
        trick.release()
        with rig.worker() as other:
            finished = rig.wait(trick)
            assert other.stop() == 0
        for process in frozen.family()[::-1]:
            process.resume()
        later = rig.run()
    assert (finished.attempts, rig.read(trick)) == (2, finished)
    kept = {job.artifacts[0].key for job in (finished, later)}
    wait_until(lambda: stored_keys(rig.backends.settings) == kept)


def test_the_memory_that_a_job_leaves_behind_is_given_back(rig):
    with rig.worker():
        small, large, later = (
            rig.trick("leak", size=2**20),
            rig.trick("leak", size=2**29),
            rig.trick("leak", size=0),
        )
        assert [rig.wait(job).attempts for job in (small, large, later)] == [1, 1, 1]
        first, second, third = (int(job.note.read_text()) for job in (small, large, later))
        assert first == second != third
        wait_until(lambda: not psutil.pid_exists(second))


def test_a_full_disk_fails_the_job_clearly_and_damages_nothing(rig):
    with rig.worker(min_free_bytes=shutil.disk_usage(rig.settings["data_dir"]).total):
        job = rig.run()
        assert (job.status, job.attempts, job.error.code) == ("failed", 1, "storage-full")
        assert rig.run(outputs=[]).status == "succeeded"
    assert stored_keys(rig.backends.settings) == set()


def test_a_first_start_says_that_it_is_compiling(tmp_path):
    with Worker(env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")}, data_dir=tmp_path) as worker:
        worker.expect("Compiling")
        wait_until(lambda: any((tmp_path / "cache").rglob("*.nbi")))
