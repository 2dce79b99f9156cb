"""Run the specs that are not yet done, and save each job as it ends."""

import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from neuroreel.cli.running.attachments import Attachments, attached_paths
from neuroreel.cli.running.batch import collect, submitted
from neuroreel.cli.running.contact_sheet import (
    CONTACT_SHEET_FILE,
    is_contact_sheet,
    write_contact_sheet,
)
from neuroreel.cli.running.progress_display import ProgressDisplay, print_failure
from neuroreel.cli.running.result_folder import JOB_FILE, ResultFolder
from neuroreel.cli.running.spec_files import SpecEntry, read_entries
from neuroreel.cli.signals import on_stop
from neuroreel.client.client import Client
from neuroreel.client.records import Job
from neuroreel.errors import NeuroreelError, SpecFileError, UnreachableError

# The private service keeps its port open while its API restarts, so long retries do not help.
PRIVATE_RETRY_SECONDS = 5
SUCCESS_STATUSES = ("succeeded", "already done")


def run_files(
    paths: Sequence[Path], out: Path, url: str | None, key: str | None, *, force: bool
) -> bool:
    """Return whether every job succeeded."""
    # Every stop signal raises KeyboardInterrupt, so that the same clean-up runs.
    on_stop(signal.default_int_handler)
    entries = read_entries(paths)
    _check(entries, out, private=not url)
    statuses: dict[str, str] = {}  # by folder
    try:
        with ExitStack() as stack:
            client = None
            for ready in _in_dependency_order(entries, out, statuses):
                attachments, pending = Attachments(), []
                for entry, fingerprint in [(e, attachments.fingerprint(e)) for e in ready]:
                    if not force and ResultFolder(out / entry.folder).is_up_to_date(fingerprint):
                        statuses[entry.folder] = "already done"
                    else:
                        pending.append((entry, fingerprint))
                if pending:
                    out.mkdir(parents=True, exist_ok=True)
                    left = len(entries) - len(statuses)
                    client = client or stack.enter_context(_connect(url, key, left))
                    _run_batches(pending, attachments, client, out, statuses)
    finally:
        if statuses:
            write_contact_sheet(out, [e.folder for e in entries if e.folder in statuses])
            counts = Counter(statuses.get(entry.folder, "not run") for entry in entries)
            summary = ", ".join(f"{count:,} {status}" for status, count in counts.items())
            print(f"{summary}. See {out / CONTACT_SHEET_FILE}")
    return all(statuses.get(entry.folder) in SUCCESS_STATUSES for entry in entries)


def _check(entries: list[SpecEntry], out: Path, *, private: bool) -> None:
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
        if private and entry.spec.get("webhook"):
            message = "A webhook needs a service that outlasts the run. Name one with --url."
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


@contextmanager
def _connect(url: str | None, key: str | None, job_count: int) -> Iterator[Client]:
    if url:
        with Client(url, key) as client:
            yield client
        return
    from neuroreel.cli.hosting.private import private_service

    with (
        private_service(job_count) as (url, key),
        Client(url, key, retry_seconds=PRIVATE_RETRY_SECONDS) as client,
    ):
        try:
            yield client
        except UnreachableError:
            raise NeuroreelError("The run's own service stopped; the cause is above.") from None


def _run_batches(
    pending: list[tuple[SpecEntry, str]],
    attachments: Attachments,
    client: Client,
    out: Path,
    statuses: dict[str, str],
) -> None:
    pending_by_id: dict[str, tuple[SpecEntry, str]] = {}

    def save(job: Job) -> None:
        entry, fingerprint = pending_by_id[job.id]
        kept = ResultFolder(out / entry.folder).save(job, fingerprint, client)
        statuses[entry.folder] = job.status
        display.finish(entry, job, kept)

    with ProgressDisplay(len(pending)) as display:
        size = len(pending)
        while next_ones := pending[len(pending_by_id) :][:size]:
            with submitted([entry for entry, _ in next_ones], attachments, client) as batch:
                size = len(batch.job_ids)
                pending_by_id.update(zip(batch.job_ids, next_ones, strict=False))
                collect(batch, client, save, display.update)
