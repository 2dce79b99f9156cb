"""The listing of jobs."""

from collections.abc import Sequence

from neuroreel.client.records import Job
from neuroreel_engine.phrases import printable


def print_jobs(jobs: Sequence[Job]) -> None:
    """One line a job, never wrapped, so that `grep` and `awk` can read it."""
    rows = [("ID", "KIND", "STATUS", "CREATED", "NAME")]
    for job in jobs:
        created = job.created_at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
        rows.append((job.id, job.kind, job.status, created, printable(job.name or "")))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
