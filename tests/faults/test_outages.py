"""A job in flight while a server is away."""

import time

import pytest

from neuroreel_workers import monitoring
from neuroreel_workers.errors import Unavailable
from tests.faults.rig import rigged
from tests.service import wait_until
from tests.workers.setups import empty_place, stored_keys, submit

LEASE_SECONDS = 2


@pytest.fixture(scope="module", params=["real"])
def rig(request, tmp_path_factory):
    with (
        empty_place(request, tmp_path_factory.mktemp("service")) as place,
        rigged(place, lease_seconds=LEASE_SECONDS) as started,
        started.worker(),
    ):
        yield started


def test_a_job_outlasts_the_database_being_away_for_longer_than_its_lease(rig, servers):
    trick = rig.trick("work")
    trick.process()
    servers.postgres.kill()
    trick.release()
    with pytest.raises(Unavailable):
        submit(rig.backends)
    assert not monitoring.readiness(rig.backends).database
    time.sleep(LEASE_SECONDS + 0.5)
    servers.postgres.start()
    assert (rig.wait(trick).status, rig.read(trick).attempts) == ("succeeded", 1)


def test_a_job_outlasts_a_database_that_takes_no_write_as_during_a_failover(rig, servers):
    trick = rig.trick("work")
    trick.process()
    with servers.postgres.read_only():
        trick.release()
        wait_until(lambda: any(trick.id in key for key in stored_keys(rig.backends.settings)))
        time.sleep(1.5)
    assert (rig.wait(trick).status, rig.read(trick).attempts) == ("succeeded", 1)


def test_a_job_waits_for_the_storage_to_come_back(rig, servers):
    servers.s3.kill()
    job = submit(rig.backends)
    wait_until(lambda: rig.read(job).stage == "saving")
    assert not monitoring.readiness(rig.backends).storage
    servers.s3.start()
    job = rig.wait(job)
    assert (job.attempts, [*rig.download(job)]) == (1, ["states.npy"])


def test_a_job_accepted_without_a_broker_runs_when_it_comes_back_empty(rig, servers, caplog):
    caplog.set_level("INFO", "neuroreel_workers.periodic")
    servers.redis.kill()
    job = submit(rig.backends)
    time.sleep(1)
    [told_once] = [line for line in caplog.messages if "publisher" in line]
    assert "broker is not answering" in told_once
    servers.redis.start()
    assert rig.wait(job).status == "succeeded"
