"""Back ends and processes that are frozen, or away, as the callers of the API see them."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import httpx
import pytest

from neuroreel_workers import monitoring
from neuroreel_workers.store import worker_registry
from tests.api.calls import WAIT, connect, problem, run, submit
from tests.faults.clock import FakeClock
from tests.faults.rig import Worker
from tests.service import (
    START_SECONDS,
    Command,
    alive,
    cluster,
    frozen,
    serving,
    wait_for,
    wait_until,
)
from tests.workers.setups import QUICK, empty_place, opened


@pytest.fixture(scope="module", params=["real"])
def service(request, tmp_path_factory):
    with (
        empty_place(request, tmp_path_factory.mktemp("service")) as place,
        cluster(**place) as started,
    ):
        yield started


@pytest.fixture
def http(service):
    wait_for(f"{service.url}/readyz")
    with connect(service.url) as http:
        yield http


def lacking(http):
    reply = http.get("/readyz")
    return "" if reply.is_success else reply.json()["detail"]


def test_a_frozen_storage_fails_only_the_calls_that_need_it(http, servers):
    job = run(http, QUICK)
    url = job["artifacts"][0]["url"]
    with ThreadPoolExecutor(90) as pool, servers.s3.frozen():
        downloads = [pool.submit(http.get, url) for _ in range(89)]
        upload = pool.submit(http.post, "/v1/uploads", files={"file": ("a", b".")})
        wait_until(lambda: sum(each.running() or each.done() for each in downloads) == 89)
        assert http.get(f"/v1/jobs/{job['id']}").json() == job
        waiting = submit(http, QUICK)
        for reply in [*downloads, upload]:
            assert "storage" in problem(reply.result(), 503)["detail"]
        assert lacking(http).endswith("It lacks: storage.")
    wait_until(lambda: http.get(url).is_success)
    ended = http.get(f"/v1/jobs/{waiting['id']}", headers={"Prefer": "wait=60"}).json()
    assert (ended["status"], ended["attempts"]) == ("succeeded", 1)


def test_a_frozen_database_is_a_503_for_every_caller(http, servers, service):
    with ThreadPoolExecutor(90) as pool, servers.postgres.frozen():
        for reply in pool.map(http.get, ["/v1/jobs"] * 90):
            assert "database" in problem(reply, 503)["detail"]
        assert http.get("/v1/examples").is_success
        assert "database" in lacking(http)
    wait_for(f"{service.url}/readyz")
    run(http, QUICK)
    assert "Traceback" not in service.apis[0].log + service.workers[0].log


def test_a_service_whose_broker_is_frozen_or_away_is_not_ready(http, servers):
    with servers.redis.frozen():
        wait_until(lambda: "broker" in lacking(http))
    wait_until(lambda: not lacking(http))
    servers.redis.kill()
    try:
        wait_until(lambda: lacking(http).endswith("It lacks: broker, worker."))
    finally:
        servers.redis.start()
    run(http, QUICK)


@pytest.mark.parametrize("victim", ["celery", "pool child"])
def test_an_idle_process_that_freezes_is_replaced(http, service, victim):
    process = service.workers[0].family()[1 if victim == "celery" else 2]
    process.suspend()
    path = f"/v1/jobs/{submit(http, QUICK)['id']}"
    # A new Celery warms up first, which is slow on a busy machine.
    wait_until(lambda: http.get(path, headers=WAIT).json()["status"] == "succeeded", START_SECONDS)
    wait_until(lambda: not alive([process]))


def test_serve_replaces_a_frozen_warden_and_a_frozen_api(tmp_path):
    with serving(tmp_path, lease_seconds=2) as service, connect(service.url) as http:
        parts = [service.part(name) for name in ("worker", "API")]
        for part in parts:
            part.suspend()
        wait_until(lambda: not alive(parts))
        wait_for(f"{service.url}/readyz", [service])
        run(http, QUICK)


def test_serve_does_not_take_the_worker_of_a_killed_service_for_its_own(tmp_path):
    with opened({"data_dir": tmp_path}, lease_seconds=START_SECONDS) as backends:
        worker_registry.register(backends, "killed", 2)
        with serving(tmp_path):
            assert monitoring.readiness(backends).workers == 2 + 1


def test_a_sleep_of_the_whole_machine_costs_a_job_neither_time_nor_an_attempt(tmp_path):
    clock, note, release = FakeClock(tmp_path), tmp_path / "note", tmp_path / "release"
    settings = {"env": clock.env, "data_dir": tmp_path, "max_job_seconds": 5}
    metadata = {"trick": "work", "note": str(note), "release": str(release)}
    with (
        Command("api", port=0, **settings) as api,
        Worker(workers=1, **settings) as worker,
        httpx.Client(base_url=api.url, trust_env=False, timeout=90) as http,
    ):
        wait_for(f"{api.url}/readyz", [api, worker])
        path = f"/v1/jobs/{submit(http, QUICK | {'metadata': metadata})['id']}"
        wait_until(note.exists)
        with frozen(worker.family() + api.family()):
            clock.jump(1200)
            time.sleep(settings["max_job_seconds"])  # For the clock that cannot be faked.
        time.sleep(1)
        release.touch()
        job = http.get(path, headers={"Prefer": "wait=60"}).json()
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
    started, ended = (datetime.fromisoformat(job[at]) for at in ("started_at", "completed_at"))
    assert (ended - started).total_seconds() > 1200
