"""Real jobs go through two APIs and two workers while faults strike in a seeded order.

Each kind of fault strikes once, in one set-up or in both. With LONG_FAULT_TEST=1 each set-up gets
1,000 jobs and 50 faults of every kind that it can have. FAULT_SEED picks another order.
"""

import hashlib
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import cycle, islice
from tempfile import TemporaryDirectory

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from neuroreel_workers.settings import Settings
from tests.faults.clock import FakeClock
from tests.faults.rig import Worker
from tests.servers import Postgres
from tests.service import START_SECONDS, Command, alive, frozen, wait_for, wait_until
from tests.workers.setups import stored_keys

LONG = bool(os.environ.get("LONG_FAULT_TEST"))
SEED = int(os.environ.get("FAULT_SEED", 0))
JOBS_PER_FAULT = 20 if LONG else 5
LEASE_SECONDS = 3
TIMEOUT_SECONDS = 180

POISON = {"kind": "hopfield.recall", "metadata": {"trick": "die"}}


def real_job(dice, number):
    if dice.random() < 0.1:
        return {"kind": "mlp.train", "seed": number, "outputs": ["stages.npz"]}
    return {
        "kind": "hopfield.recall",
        "seed": number,
        "outputs": ["states.npy", "recall.gif" if dice.random() < 0.1 else "recalls.csv"],
        # Long enough for a fault to find jobs running.
        "metadata": {"trick": "sleep", "seconds": dice.uniform(0, 0.6)},
    }


class Storm:
    def __init__(self, stack, place, servers, clock):
        self.stack, self.servers, self.dice = stack, servers, random.Random(SEED)
        self.settings = place | {"port": 0, "workers": 2, "lease_seconds": LEASE_SECONDS}
        # The database's clock is the one that counts. With SQLite, that is each process's own.
        self.clock, self.env = clock, None if servers else clock.env
        self.http = stack.enter_context(httpx.Client(trust_env=False, timeout=30))
        self.workers = [self.start_worker() for _ in range(2)]
        self.apis = [self.start_api() for _ in range(2)]
        self.urls = [api.url for api in self.apis]

    def start_api(self):
        return self.stack.enter_context(Command("api", env=self.env, **self.settings))

    def start_worker(self):
        return self.stack.enter_context(Worker(env=self.env, shutdown_seconds=0.1, **self.settings))

    def call(self, method, path, **options):
        """Try the APIs in turn until one answers, as a client behind a load balancer would."""
        turns = cycle(random.sample(range(2), 2))

        def answer():
            with suppress(httpx.TransportError):
                reply = self.http.request(method, self.urls[next(turns)] + path, **options)
                return reply.status_code != 503 and reply.raise_for_status()

        return wait_until(answer, TIMEOUT_SECONDS)

    def submit(self, spec, delay):
        time.sleep(delay)
        key = {"Idempotency-Key": str(spec.get("seed"))}
        return self.call("POST", "/v1/jobs", json=spec, headers=key).json()["id"]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.call("GET", "/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"neuroreel_{name}" and labels.items() <= sample.labels.items()
        )

    def listing(self):
        found, page = {}, {"next_cursor": ""}
        while (cursor := page["next_cursor"]) is not None:
            query = {"limit": 100} | ({"cursor": cursor} if cursor else {})
            page = self.call("GET", "/v1/jobs", params=query).json()
            found |= {job["id"]: job for job in page["items"]}
        return found

    def wait_until_warm(self):
        def warm():
            for command in self.workers + self.apis:
                assert command.process.poll() is None, command.log
            return all(len(alive(worker.pool_children())) == 2 for worker in self.workers)

        wait_until(warm, START_SECONDS)
        for url in self.urls:
            wait_for(f"{url}/healthz", self.apis)

    def kill_pool_child(self):
        with suppress(psutil.NoSuchProcess):
            self.dice.choice(wait_until(self.dice.choice(self.workers).pool_children)).kill()

    def kill_worker(self):
        self.replace_worker(lambda family: self.dice.choice(family[:2]).kill())

    def terminate_worker(self):
        self.replace_worker(lambda family: family[0].terminate())

    def replace_worker(self, end):
        index = self.dice.randrange(2)
        family = self.workers[index].family()
        end(family)
        wait_until(lambda: not alive(family))
        self.workers[index] = self.start_worker()

    def freeze_worker(self):
        with frozen(self.dice.choice(self.workers).family()):
            time.sleep(LEASE_SECONDS + 1)

    def freeze_one_process(self):
        """Freeze Celery's parent or a pool child, busy or idle, for good."""
        process = self.dice.choice(self.dice.choice(self.workers).family()[1:])
        with suppress(psutil.NoSuchProcess):
            process.suspend()
        wait_until(lambda: not alive([process]))

    def jump_clock(self):
        self.clock.jump(1200)
        time.sleep(1)

    def sleep_like_a_laptop(self):
        with frozen([each for command in self.workers + self.apis for each in command.family()]):
            self.jump_clock()

    def kill_api(self):
        index = self.dice.randrange(2)
        self.apis[index].kill()
        self.apis[index] = self.start_api()
        self.urls[index] = self.apis[index].url

    def lose_wakeups(self):
        shutil.rmtree(self.settings["data_dir"] / "wakeups", ignore_errors=True)

    def outage(self, server):
        server.kill()
        time.sleep(self.dice.uniform(0.2, LEASE_SECONDS + 1 if LONG else 1))
        server.start()

    def kill_redis(self):
        self.outage(self.servers.redis)

    def kill_postgres(self):
        self.outage(self.servers.postgres)

    def kill_s3(self):
        self.outage(self.servers.s3)

    def hang(self, server):
        with server.frozen():
            time.sleep(self.dice.uniform(1, 12 if LONG else 2))

    def hang_redis(self):
        self.hang(self.servers.redis)

    def hang_postgres(self):
        self.hang(self.servers.postgres)

    def hang_s3(self):
        self.hang(self.servers.s3)

    def faults(self):
        kinds = [self.kill_pool_child, self.kill_worker, self.freeze_worker]
        kinds += [self.jump_clock, self.sleep_like_a_laptop]
        if LONG or not self.servers:  # Each of these costs a start.
            kinds += [self.terminate_worker, self.kill_api, self.freeze_one_process]
        outages = [self.kill_redis, self.kill_postgres, self.kill_s3]
        outages += [self.hang_redis, self.hang_postgres, self.hang_s3]
        kinds += outages if self.servers else [self.lose_wakeups]
        faults = list(islice(cycle(kinds), 50 if LONG else len(kinds)))
        self.dice.shuffle(faults)
        return faults


@pytest.fixture
def storm(place, request):
    with ExitStack() as stack:
        clock, servers = FakeClock(stack.enter_context(TemporaryDirectory())), None
        if "broker_url" in place:
            postgres = stack.enter_context(Postgres(clock.env))
            servers = replace(request.getfixturevalue("servers"), postgres=postgres)
            place = place | {"database_url": postgres.fresh_url()}
        yield Storm(stack, place, servers, clock)


@pytest.mark.timeout(3600 if LONG else 600)
def test_every_job_ends_exactly_once_whatever_dies(storm):
    dice, ids, finished = random.Random(SEED), [], {}

    def unfinished():
        """Count the jobs that are left, and hold each finished one to how it was first seen."""
        listing = storm.listing()
        for job in listing.values():
            if job["done"] or job["id"] in finished:
                assert finished.setdefault(job["id"], job) == job
        time.sleep(0.2)
        return sum(not job["done"] for job in listing.values())

    storm.wait_until_warm()
    poison = storm.submit(POISON, 0)
    with ThreadPoolExecutor(JOBS_PER_FAULT) as clients:
        for fault in storm.faults():
            specs = [real_job(dice, len(ids) + number) for number in range(JOBS_PER_FAULT)]
            accepted = clients.map(storm.submit, specs, [dice.uniform(0, 0.6) for _ in specs])
            time.sleep(dice.uniform(0.3, 0.6))
            print(fault.__name__)
            fault()
            ids += accepted
            storm.wait_until_warm()
            wait_until(lambda: unfinished() <= 3, TIMEOUT_SECONDS)
    wait_until(lambda: not unfinished(), TIMEOUT_SECONDS)

    assert sorted(finished) == sorted([poison, *ids])
    assert [finished[id] for id in ids if finished[id]["status"] != "succeeded"] == []
    assert finished[poison]["status"] == "failed"
    assert storm.metric("jobs_completed_total") == len(finished)
    assert storm.metric("jobs", status="succeeded") == len(ids)
    artifacts = [artifact for id in ids for artifact in finished[id]["artifacts"]]
    assert len(artifacts) == 2 * len(ids)
    for artifact in artifacts:
        data = storm.call("GET", artifact["url"]).content
        assert hashlib.sha256(data).hexdigest() == artifact["sha256"]
    for id in ids:
        first, second = (storm.http.get(f"{url}/v1/jobs/{id}").json() for url in storm.urls)
        assert first == second
    # What the lost attempts wrote is gone.
    wait_until(lambda: len(stored_keys(Settings(**storm.settings))) == len(artifacts))
    print(f"{len(ids)} jobs, {storm.metric('lost_attempts_total'):.0f} lost attempts")
