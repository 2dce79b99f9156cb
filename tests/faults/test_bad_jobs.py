"""Whatever a job does, the one worker that these tests share must carry on."""

import json
from io import BytesIO

import pytest

from neuroreel_engine import kinds
from neuroreel_engine.specs import SPEC
from neuroreel_workers.store import batches, jobs, uploads
from tests.faults.rig import rigged
from tests.service import alive, wait_until
from tests.workers.setups import QUICK, SETUPS, empty_place, submit_batch

LEASE_SECONDS = 3


@pytest.fixture(scope="module", params=SETUPS)
def service(request, tmp_path_factory):
    with (
        empty_place(request, tmp_path_factory.mktemp("service")) as place,
        rigged(place, lease_seconds=LEASE_SECONDS) as rig,
        rig.worker(workers=2, log_format="json") as worker,
    ):
        yield rig, worker


@pytest.fixture
def rig(service):
    return service[0]


def test_a_job_reads_large_specs_earlier_jobs_and_uploads(rig):
    patterns = {"values": [[1, -1] * 5000, [1] * 5000 + [-1] * 5000], "shape": [100, 100]}
    direct = kinds.run(SPEC.validate_python(QUICK | {"patterns": patterns}))
    trained = rig.run(kind="hopfield.train", patterns=patterns, outputs=[])
    memory = uploads.create(rig.backends, "ada", "m", BytesIO(rig.download(trained)["memory.npz"]))
    for source in [trained.id, {"upload": memory.id}]:
        job = rig.run(memory=source)
        assert rig.download(job) == direct.artifacts
        assert job.result == direct.result.model_dump(mode="json")


def test_a_bad_input_is_not_retried(rig):
    upload = uploads.create(rig.backends, "ada", "memory.npz", BytesIO(b"not a memory"))
    job = rig.run(memory={"upload": upload.id})
    assert (job.status, job.attempts, job.error.code) == ("failed", 1, "invalid-input")


def test_running_out_of_memory_is_named(rig):
    assert rig.wait(rig.trick("exhaust_memory")).error.code == "out-of-memory"


def test_a_fault_in_the_engine_is_logged_under_the_job_and_not_shown(service):
    rig, worker = service
    job = rig.wait(rig.trick("raise_error"))
    assert job.error.code == "internal-error"
    assert "for the log alone" not in job.error.detail
    lines = [json.loads(line) for line in worker.log.splitlines() if job.id in line]
    assert {line["job_id"] for line in lines} == {job.id}
    assert any("for the log alone" in line["message"] for line in lines)


def test_a_job_that_kills_its_process_fails_after_five_attempts_while_others_finish(rig):
    poison = rig.trick("die")
    others = submit_batch(rig.backends, 20)
    job = rig.wait(poison)
    assert (job.status, job.attempts, job.error.code) == ("failed", 5, "worker-lost")
    rig.wait(jobs.read(rig.backends, "ada", others.job_ids[-1]))
    wait_until(lambda: batches.read(rig.backends, "ada", others.id).counts["succeeded"] == 20)


def test_cancel_stops_a_job_at_its_next_report_and_spares_the_process(rig):
    trick = rig.trick("work")
    wait_until(lambda: (rig.read(trick).stage, rig.read(trick).fraction) == ("working", 0.5))
    child = trick.process()
    jobs.cancel(rig.backends, "ada", trick.id)
    wait_until(lambda: child.cpu_percent(interval=0.2) == 0)
    assert alive([child])


def test_cancel_ends_a_job_that_is_stuck_holding_the_interpreters_lock(rig):
    trick = rig.trick("hold_the_gil")
    child = trick.process()
    jobs.cancel(rig.backends, "ada", trick.id)
    wait_until(lambda: not alive([child]))
    assert rig.run().status == "succeeded"
    assert (rig.read(trick).status, rig.read(trick).attempts) == ("canceled", 1)


def test_leases_hold_for_a_busy_job_and_for_one_that_holds_the_interpreters_lock(rig):
    busy, hogging = rig.trick("work"), rig.trick("hold_the_gil", seconds=LEASE_SECONDS + 1)
    busy.process()
    assert rig.wait(hogging).attempts == 1
    busy.release()
    assert rig.wait(busy).attempts == 1


def test_a_frozen_childs_job_goes_to_another(rig):
    trick = rig.trick("work")
    frozen = trick.process()
    frozen.suspend()
    assert trick.process(attempt=2) != frozen
    trick.release()
    assert (rig.wait(trick).status, rig.read(trick).attempts) == ("succeeded", 2)
    wait_until(lambda: not alive([frozen]))


def test_killing_idle_children_does_not_stop_the_pool(service):
    rig, worker = service
    wait_until(lambda: len(alive(worker.pool_children())) == 2)
    for child in worker.pool_children():
        child.kill()
    assert rig.run().status == "succeeded"
    assert all(json.loads(line)["level"] for line in worker.log.splitlines())
