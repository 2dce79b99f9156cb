"""Run the specs that are not yet done, and save each job as it ends."""

import gc
import os
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from neuroreel.cli.running.attachments import Attachments, attached_paths
from neuroreel.cli.running.contact_sheet import (
    CONTACT_SHEET_FILE,
    is_contact_sheet,
    write_contact_sheet,
)
from neuroreel.cli.running.progress_display import ProgressDisplay, print_failure
from neuroreel.cli.running.result_folder import JOB_FILE, ResultFolder, Save, WriteArtifacts
from neuroreel.cli.running.spec_files import SpecEntry, read_entries
from neuroreel.cli.signals import on_stop
from neuroreel.client.records import Job
from neuroreel.errors import NeuroreelError, SpecFileError

SUCCESS_STATUSES = ("succeeded", "already done")


class Jobs(Protocol):
    """Where the jobs run: on a service, or here."""

    def run(
        self,
        entries: list[SpecEntry],
        attachments: Attachments,
        save: Save,
        display: ProgressDisplay,
        /,
    ) -> None:
        """Call `save` once for each job that ends. A wrong spec raises `SpecFileError`."""

    def close(self) -> None: ...


def run_files(
    paths: Sequence[Path], out: Path, url: str | None, key: str | None, *, force: bool
) -> bool:
    """Return whether every job succeeded."""
    # Every stop signal raises KeyboardInterrupt, so that the same clean-up runs.
    on_stop(signal.default_int_handler)
    entries = read_entries(paths)
    _check(entries, out, local=not url)
    statuses: dict[str, str] = {}  # by folder
    fingerprints: dict[str, str] = {}

    def save(entry: SpecEntry, job: Job, write_artifacts: WriteArtifacts) -> None:
        folder = ResultFolder(out / entry.folder)
        kept = folder.save(job, fingerprints[entry.folder], write_artifacts)
        statuses[entry.folder] = job.status
        display.finish(entry, job, kept)

    try:
        with ExitStack() as stack:
            jobs = None
            for ready in _in_dependency_order(entries, out, statuses):
                attachments, pending = Attachments(), []
                fingerprints |= {entry.folder: attachments.fingerprint(entry) for entry in ready}
                for entry in ready:
                    folder = ResultFolder(out / entry.folder)
                    if not force and folder.is_up_to_date(fingerprints[entry.folder]):
                        statuses[entry.folder] = "already done"
                    else:
                        pending.append(entry)
                if pending:
                    out.mkdir(parents=True, exist_ok=True)
                    jobs = jobs or stack.enter_context(closing(_open_jobs(url, key)))
                    with ProgressDisplay(len(pending), own_thread=bool(url)) as display:
                        jobs.run(pending, attachments, save, display)
    finally:
        if statuses:
            write_contact_sheet(out, [e.folder for e in entries if e.folder in statuses])
            counts = Counter(statuses.get(entry.folder, "not run") for entry in entries)
            summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
            print(f"{summary}. See {out / CONTACT_SHEET_FILE}")
    return all(statuses.get(entry.folder) in SUCCESS_STATUSES for entry in entries)


def _check(entries: list[SpecEntry], out: Path, *, local: bool) -> None:
    """Refuse early if a user's own file would be overwritten, or a webhook cannot be sent."""
    if out.is_file():
        raise NeuroreelError(f"{out} is a file. Give --out a folder.")
    sheet = out / CONTACT_SHEET_FILE
    if sheet.exists() and not is_contact_sheet(sheet):
        raise NeuroreelError(f"{sheet} is not Neuroreel's. Move it, or choose another --out.")
    for entry in entries:
        folder = ResultFolder(out / entry.folder)
        taken = folder.path.is_file() or ((folder.path / JOB_FILE).exists() and not folder.job())
        if taken or entry.folder.casefold() == CONTACT_SHEET_FILE:
            message = f'{folder.path} is taken by something else. Choose another "name" or --out.'
            raise SpecFileError(entry.error_message("/name", message))
        if local and entry.spec.get("webhook"):
            message = "Only a service sends webhooks. Name one with --url."
            raise SpecFileError(entry.error_message("/webhook", message))


def _in_dependency_order(
    entries: list[SpecEntry], out: Path, statuses: dict[str, str]
) -> Iterator[list[SpecEntry]]:
    """Yield groups of specs. One that reads from another's folder comes after that one."""
    folders = {(out / entry.folder).resolve(): entry.folder for entry in entries}
    needs = {
        entry.folder: {folders.get(path.parent, entry.folder) for path in attached_paths(entry)}
        - {entry.folder}
        for entry in entries
    }
    left = {entry.folder: entry for entry in entries}
    while left:
        # If the remaining specs all need each other, they run together on the existing files.
        free = [name for name in left if not any(need in left for need in needs[name])]
        group = set(free or left)
        ready = []
        for entry in [left.pop(name) for name in free or list(left)]:
            unmet = [
                n for n in needs[entry.folder] - group if statuses.get(n) not in SUCCESS_STATUSES
            ]
            if unmet:
                message = f'Not run: it needs a file from "{min(unmet)}", which did not succeed.'
                print_failure(entry.folder, entry.error_message("", message))
            else:
                ready.append(entry)
        yield ready


def _open_jobs(url: str | None, key: str | None) -> Jobs:
    """Import only the way that is used: imports take most of a short run's time."""
    if url:
        from neuroreel.cli.running.service_jobs import ServiceJobs

        return ServiceJobs(url, key)
    # Imports make many objects and no garbage, so the collector's searches would be wasted.
    gc.set_threshold(1_000_000)
    # There is a process for each core, so each needs one thread. NumPy reads this on import.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from neuroreel.cli.running.local_jobs import LocalJobs

    return LocalJobs()
