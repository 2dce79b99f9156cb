"""What the command line prints."""

import unicodedata
from collections.abc import Sequence

from neuroreel.client.records import Job


def printable(text: str) -> str:
    """Replace control characters, so that a user's text cannot give commands to the terminal."""
    return "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text
    )


def print_jobs(jobs: Sequence[Job]) -> None:
    """One line a job, never wrapped, so that `grep` and `awk` can read it."""
    rows = [("ID", "KIND", "STATUS", "CREATED", "NAME")]
    for job in jobs:
        created = job.created_at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
        rows.append((job.id, job.kind, job.status, created, printable(job.name or "")))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
