"""Run the specs that are not yet done, and save each job as it ends."""

import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from neuroreel.cli.running.attachments import Attachments, attached_paths
from neuroreel.cli.running.batch import collect, submitted
from neuroreel.cli.running.contact_sheet import SHEET_FILE, is_contact_sheet, write_contact_sheet
from neuroreel.cli.running.display import Display, print_fault
from neuroreel.cli.running.results import JOB_FILE, ResultFolder
from neuroreel.cli.running.spec_files import Entry, read_entries
from neuroreel.cli.signals import on_stop
from neuroreel.client.client import Client
from neuroreel.client.records import Job
from neuroreel.errors import NeuroreelError, SpecFileError, UnreachableError

# The private service's socket outlives its API, so a refusal means that it is gone for good.
PRIVATE_RETRY_SECONDS = 5
GOOD_OUTCOMES = ("succeeded", "already done")


def run_files(
    paths: Sequence[Path], out: Path, url: str | None, key: str | None, *, force: bool
) -> bool:
    """Return whether every job succeeded."""
    # However the run is told to stop, it cleans up as it does for Ctrl-C.
    on_stop(signal.default_int_handler)
    entries = read_entries(paths)
    _check(entries, out, private=not url)
    outcomes: dict[str, str] = {}  # by folder
    try:
        with ExitStack() as stack:
            client = None
            for ready in _rounds(entries, out, outcomes):
                attachments, pending = Attachments(), []
                for entry, fingerprint in [(e, attachments.fingerprint(e)) for e in ready]:
                    if not force and ResultFolder(out / entry.folder).holds(fingerprint):
                        outcomes[entry.folder] = "already done"
                    else:
                        pending.append((entry, fingerprint))
                if pending:
                    out.mkdir(parents=True, exist_ok=True)
                    left = len(entries) - len(outcomes)
                    client = client or stack.enter_context(_connect(url, key, left))
                    _run_batch(pending, attachments, client, out, outcomes)
    finally:
        if outcomes:
            write_contact_sheet(out, [e.folder for e in entries if e.folder in outcomes])
            tally = Counter(outcomes.get(entry.folder, "not run") for entry in entries)
            summary = ", ".join(f"{count:,} {outcome}" for outcome, count in tally.items())
            print(f"{summary}. See {out / SHEET_FILE}")
    return all(outcomes.get(entry.folder) in GOOD_OUTCOMES for entry in entries)


def _check(entries: list[Entry], out: Path, *, private: bool) -> None:
    """Refuse, before any work, to overwrite a user's own files or to promise the impossible."""
    if out.is_file():
        raise NeuroreelError(f"{out} is a file. Give --out a folder.")
    sheet = out / SHEET_FILE
    if sheet.exists() and not is_contact_sheet(sheet):
        raise NeuroreelError(f"{sheet} is not Neuroreel's. Move it, or choose another --out.")
    for entry in entries:
        folder = ResultFolder(out / entry.folder)
        taken = folder.path.is_file() or ((folder.path / JOB_FILE).exists() and not folder.job())
        if taken or entry.folder.casefold() == SHEET_FILE:
            message = f'{folder.path} is taken by something else. Choose another "name" or --out.'
            raise SpecFileError(entry.fault("/name", message))
        if private and entry.spec.get("webhook"):
            message = "A webhook needs a service that outlasts the run. Name one with --url."
            raise SpecFileError(entry.fault("/webhook", message))


def _rounds(entries: list[Entry], out: Path, outcomes: dict[str, str]) -> Iterator[list[Entry]]:
    """Hold back a spec that reads from another's folder, until that one has succeeded."""
    folders = {(out / entry.folder).resolve(): entry.folder for entry in entries}
    needs = {
        entry.folder: {folders.get(path.parent, entry.folder) for path in attached_paths(entry)}
        - {entry.folder}
        for entry in entries
    }
    left = {entry.folder: entry for entry in entries}
    while left:
        # Specs that wait for each other go together, with the files as they are.
        free = [name for name in left if not any(need in left for need in needs[name])]
        going = set(free or left)
        ready = []
        for entry in [left.pop(name) for name in free or list(left)]:
            unmet = [n for n in needs[entry.folder] - going if outcomes.get(n) not in GOOD_OUTCOMES]
            if unmet:
                message = f'Not run: it needs a file from "{min(unmet)}", which did not succeed.'
                print_fault(entry.folder, entry.fault("", message))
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


def _run_batch(
    pending: list[tuple[Entry, str]],
    attachments: Attachments,
    client: Client,
    out: Path,
    outcomes: dict[str, str],
) -> None:
    with (
        Display(len(pending)) as display,
        submitted([entry for entry, _ in pending], attachments, client) as batch,
    ):
        pending_by_id = dict(zip(batch.job_ids, pending, strict=True))

        def save(job: Job) -> None:
            entry, fingerprint = pending_by_id[job.id]
            kept = ResultFolder(out / entry.folder).save(job, fingerprint, client)
            outcomes[entry.folder] = job.status
            display.finish(entry, job, kept)

        collect(batch, client, save, display.update)
