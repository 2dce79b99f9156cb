"""Scaling out: a million jobs on record, two workers, a long life, and stopping on time."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

from sqlalchemy import text

from benchmarks.calls import CLASSIC
from benchmarks.timing import report
from neuroreel_workers.records import Job
from neuroreel_workers.store import attempts, batches, jobs, submissions
from neuroreel_workers.store.backends import Backends
from tests.faults.rig import Rig, rigged
from tests.servers import Postgres
from tests.service import alive, wait_until
from tests.workers.setups import opened, prepared, submit, submit_batch

OWNERS = [f"owner{number}" for number in range(10)]
MB = 10**6

# Copies of one real finished job, spread over the owners.
COPY_JOB = text("""
    WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < :count)
    INSERT INTO jobs (id, owner, kind, status, attempt, created_at, started_at, completed_at, spec)
    SELECT 'job_0' || (n + 10000000), 'owner' || (n % 10), kind, status, attempt,
        created_at, started_at, completed_at, spec
    FROM counted, (SELECT * FROM jobs LIMIT 1) AS first
""")


def run() -> None:
    many_records("SQLite", dict)
    with Postgres() as postgres:
        many_records("PostgreSQL", lambda: {"database_url": postgres.fresh_url()})
    two_processes()
    long_life()
    stopping()


@contextmanager
def _rig(**settings: Any) -> Iterator[Rig]:
    with (
        redirect_stdout(None),  # Workers print their logs as they end.
        TemporaryDirectory() as folder,
        rigged({"data_dir": Path(folder)}, **settings) as rig,
    ):
        yield rig


def _seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def _fill(backends: Backends, finished: int, queued: int) -> str:
    """Return the id of one of the first owner's batches."""
    submit(backends)
    attempts.succeed(backends, attempts.claim(backends).attempt, "{}", [])
    with backends.database.write() as connection:
        connection.execute(COPY_JOB, {"count": finished})
    sent = [submit_batch(backends, queued // len(OWNERS), owner) for owner in OWNERS]
    return sent[0].id


def many_records(name: str, place: Callable[[], dict[str, str]]) -> None:
    owner, quick = OWNERS[0], prepared()
    operations: dict[str, Callable[[Backends, str], object]] = {
        "Submitting": lambda backends, _: submissions.submit_job(backends, owner, quick),
        "Claiming": lambda backends, _: attempts.claim(backends),
        "Listing": lambda backends, _: jobs.list_jobs(backends, owner),
        "Listing by status": lambda backends, _: jobs.list_jobs(
            backends, owner, status="succeeded"
        ),
        "Listing an unused kind": lambda backends, _: jobs.list_jobs(
            backends, owner, kind="mlp.train"
        ),
        "Listing a batch": lambda backends, batch: jobs.list_jobs(backends, owner, batch=batch),
    }
    with ExitStack() as stack:
        services = []
        for finished, queued in [(500, 500), (1_000_000, 100_000)]:
            folder = stack.enter_context(TemporaryDirectory())
            backends = stack.enter_context(opened({"data_dir": folder, **place()}))
            services.append((backends, _fill(backends, finished, queued)))
        os.sync()
        for title, operation in operations.items():
            turns = [
                [_seconds(partial(operation, *service)) for service in services] for _ in range(100)
            ]
            few, many = map(median, zip(*turns, strict=True))
            report(
                f"{title} among 1,100,000 jobs, {name}",
                f"{many * 1000:.2f} ms = {many / few:.2f}× the time among 1,000",
                "at most 2×",
            )


def _run_batch(rig: Rig, specs: list[dict[str, Any]]) -> list[Job]:
    batch = submissions.submit_batch(rig.backends, "ada", [prepared(**spec) for spec in specs])
    while not jobs.done_among(rig.backends, [batch.id]):
        sleep(0.1)
    done = list(batches.members(rig.backends, "ada", batch.id))
    assert {job.status for job in done} == {"succeeded"}
    return done


def _classic_jobs(processes: int, count: int) -> tuple[float, float, float]:
    """Return jobs a second, and the shares of the time that the pool held jobs and computed."""
    with _rig() as rig, rig.worker(workers=processes) as worker:
        _run_batch(rig, [CLASSIC] * processes)

        def cpu_seconds() -> float:
            return sum(sum(child.cpu_times()[:2]) for child in worker.pool_children())

        before = cpu_seconds()
        done = _run_batch(rig, [CLASSIC | {"seed": seed} for seed in range(count)])
        taken = (max(job.completed_at for job in done) - done[0].created_at).total_seconds()
        held = sum((job.completed_at - job.started_at).total_seconds() for job in done)
        computed = cpu_seconds() - before
    return count / taken, held / (processes * taken), computed / (processes * taken)


def two_processes() -> None:
    alone, *_ = _classic_jobs(processes=1, count=50)
    together, held, computed = _classic_jobs(processes=2, count=200)
    report(
        "Classic jobs a second, two processes against one",
        f"{together:.2f} against {alone:.2f} = {together / alone:.2f}×",
        "1.7×",
    )
    busy = f"on a job {held:.1%} of the time, on the CPU {computed:.1%}"
    report("Two processes over a batch of 200 classic jobs", busy, "90%")


def long_life() -> None:
    small = {"width": 320, "height": 240}
    mix = [{"kind": "hopfield.recall", "outputs": ["recalls.csv"]}] * 18 + [
        {"kind": "hopfield.recall", "view": small},
        {"kind": "mlp.train", "view": small | {"frames_per_move": 4}},
    ]
    with _rig() as rig, rig.worker() as worker:
        [child], sizes = worker.pool_children(), []
        for seeds in (range(200), range(200, 2000)):
            _run_batch(rig, [mix[seed % len(mix)] | {"seed": seed} for seed in seeds])
            sizes.append(child.memory_info().rss / MB)
    report(
        "A pool child's memory, from job 200 to job 2,000",
        f"{sizes[0]:.0f} MB to {sizes[1]:.0f} MB = {sizes[1] / sizes[0] - 1:+.1%}",
        "under 10%",
    )


def stopping() -> None:
    with _rig() as rig, rig.worker(max_job_seconds=2):
        canceled = rig.trick("hold_the_gil")
        child = canceled.process()
        jobs.cancel(rig.backends, "ada", canceled.id)
        taken = _seconds(lambda: wait_until(lambda: not alive([child])))
        job = rig.wait(rig.trick("hold_the_gil"))
    late = (job.completed_at - job.started_at).total_seconds() - 2
    report("From cancel to the end of a stuck process", f"{taken:.2f} s", "under 2 s")
    report("From the time limit to the failure of a stuck job", f"{late:.2f} s", "under 2 s")
