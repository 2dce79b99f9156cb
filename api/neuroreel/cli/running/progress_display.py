"""The progress bar of a run, and a line for each job that ends."""

from pathlib import Path
from threading import Lock
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

from neuroreel.cli.running.spec_files import SpecEntry
from neuroreel.client.records import Job, messages_by_pointer
from neuroreel_engine.phrases import printable

CONSOLE = Console(stderr=True, soft_wrap=True)


class ProgressDisplay:
    def __init__(self, job_count: int, *, own_thread: bool) -> None:
        """Without a thread of its own the bar moves only on `update`, and a fork is safe."""
        self._bar = Progress(
            SpinnerColumn(),
            BarColumn(bar_width=28),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=CONSOLE,
            auto_refresh=own_thread,
            transient=True,
            disable=not CONSOLE.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=job_count)
        self._job_count = job_count
        self._finished = 0
        self._lock = Lock()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self, name: str | None, phase: str, fraction: float) -> None:
        place = f"{self._finished + 1}/{self._job_count}"
        self._bar.update(
            self._task,
            completed=self._finished + fraction,
            description=printable(f"{place} {name}: {phase}"),
            refresh=True,
        )

    def finish(self, entry: SpecEntry, job: Job, kept: list[Path]) -> None:
        """Any thread may call this. `kept` lists the user's files that were moved aside."""
        with self._lock:
            self._finished += 1
            self._bar.update(self._task, completed=self._finished)
        if job.status != "succeeded":
            messages = messages_by_pointer(job.error or {}) or {"": job.failure}
            print_failure(
                entry.folder, "\n".join(entry.error_message(*each) for each in messages.items())
            )
            return
        files = ", ".join(artifact.name for artifact in job.artifacts)
        notes = [f"A file of yours was in the way, and is now {path}." for path in kept]
        notes += (job.result or {}).get("notes", [])
        line = Text.assemble(("✓ ", "green"), (entry.folder, "bold"), "  ", (files, "dim"))
        for note in notes:
            line.append(f"\n  {printable(note)}", "yellow")
        CONSOLE.print(line)


def print_failure(folder: str, message: str) -> None:
    CONSOLE.print(Text.assemble(("✗ ", "red"), (folder, "bold"), "  ", message))
