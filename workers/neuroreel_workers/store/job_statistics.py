"""Running totals of how jobs ended and how long they took."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, text

from neuroreel_workers.records import Status

# Upper bounds in seconds. The last stands for infinity.
BUCKETS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3600.0, 1e18)

_ADD = text("""
    INSERT INTO outcomes
        (owner, kind, status, wait_bucket, run_bucket, jobs, wait_seconds, run_seconds)
    VALUES (:owner, :kind, :status, :wait_bucket, :run_bucket, :jobs, :wait, :run)
    ON CONFLICT (owner, kind, status, wait_bucket, run_bucket) DO UPDATE SET
        jobs = outcomes.jobs + excluded.jobs,
        wait_seconds = outcomes.wait_seconds + excluded.wait_seconds,
        run_seconds = outcomes.run_seconds + excluded.run_seconds
""")


def record(connection: Connection, owner: str, ended: Sequence[Row[Any]], status: Status) -> None:
    # Those that never started are counted by kind, as a canceled batch may hold thousands.
    unstarted = Counter(job.kind for job in ended if job.started_at is None)
    no_time = {"wait": 0.0, "run": 0.0, "wait_bucket": 0.0, "run_bucket": 0.0}
    groups = [{"kind": kind, "jobs": count, **no_time} for kind, count in unstarted.items()]
    groups += [{"kind": job.kind, "jobs": 1, **_times(job)} for job in ended if job.started_at]
    connection.execute(_ADD, [{"owner": owner, "status": status, **group} for group in groups])


def _times(job: Row[Any]) -> dict[str, float]:
    wait, run = job.started_at - job.created_at, job.completed_at - job.started_at
    return {
        "wait": wait,
        "run": run,
        "wait_bucket": BUCKETS[bisect_left(BUCKETS, wait)],
        "run_bucket": BUCKETS[bisect_left(BUCKETS, run)],
    }
