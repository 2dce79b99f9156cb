"""Send specs to a service in batches, and collect each job as it ends."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from neuroreel.cli.running.attachments import Attachments
from neuroreel.cli.running.progress_display import ProgressDisplay
from neuroreel.cli.running.result_folder import Save
from neuroreel.cli.running.spec_files import SpecEntry
from neuroreel.client.client import Client
from neuroreel.client.records import Batch, Job, Json
from neuroreel.errors import NeuroreelError, ServiceError, SpecFileError, UnreachableError

# Saving a job takes one request, plus one for each artifact, so several are saved at once.
THREADS = 8
# How long a command that is exiting still waits for a service that does not answer.
EXIT_RETRY_SECONDS = 1


class ServiceJobs:
    def __init__(self, url: str, key: str | None) -> None:
        self._client = Client(url, key)

    def close(self) -> None:
        self._client.close()

    def run(
        self,
        entries: list[SpecEntry],
        attachments: Attachments,
        save: Save,
        display: ProgressDisplay,
    ) -> None:
        client = self._client
        by_id: dict[str, SpecEntry] = {}

        def download(job: Job) -> None:
            save(by_id[job.id], job, partial(client.download, job))

        def show(job: Job) -> None:
            display.update(job.name, job.progress.stage, job.progress.fraction)

        size = len(entries)
        while next_ones := entries[len(by_id) :][:size]:
            with _submitted(next_ones, attachments, client) as batch:
                size = len(batch.job_ids)
                by_id.update(zip(batch.job_ids, next_ones, strict=False))
                _collect(batch, client, download, show)


@contextmanager
def _submitted(
    entries: list[SpecEntry], attachments: Attachments, client: Client
) -> Iterator[Batch]:
    """Submit as many of the first entries as fit in a batch. Cancel them after an error."""
    try:
        batch = _submit_some([attachments.upload(entry, client) for entry in entries], client)
    except (ServiceError, SpecFileError) as error:
        attachments.delete_uploads(client)
        fields = error.fields if isinstance(error, ServiceError) else {}
        messages = [
            entries[int(match[1])].error_message(match[2], detail)
            for pointer, detail in fields.items()
            if (match := re.fullmatch(r"/jobs/(\d+)(.*)", pointer, re.DOTALL))
        ]
        if messages:
            raise SpecFileError("\n".join(messages)) from None
        raise
    attachments.keep_uploads()
    try:
        yield batch
    except UnreachableError:
        raise
    except BaseException:
        with suppress(NeuroreelError):
            client.cancel_batch(batch)
        raise


def _submit_some(specs: list[Json], client: Client) -> Batch:
    """Halve the batch until it is within the limits of the service, and of any proxy before it."""
    while True:
        try:
            return client.submit_batch(specs)
        except ServiceError as error:
            if len(specs) == 1 or not (error.status == 413 or "/jobs" in error.fields):
                raise
            specs = specs[: len(specs) // 2]


def _collect(
    batch: Batch, client: Client, save: Callable[[Job], None], progress: Callable[[Job], None]
) -> None:
    """Call `save`, on another thread, once for each job that ends."""
    waiting = set(batch.job_ids)

    def fetch(job_id: str) -> Job:
        job = client.job(job_id)
        if job.done:
            save(job)
        return job

    def fetch_started(batch: Batch) -> None:
        # Jobs usually start in order. Any other is fetched later, once no job is queued.
        started = batch.job_ids[: len(batch.job_ids) - batch.counts["queued"]]
        unseen = [job_id for job_id in started if job_id in waiting]
        some_ended = len(waiting) > batch.counts["queued"] + batch.counts["running"]
        jobs = list(pool.map(fetch, unseen if some_ended else unseen[:1]))
        waiting.difference_update(job.id for job in jobs if job.done)
        if oldest := next((job for job in jobs if not job.done), None):
            progress(oldest)

    pool = ThreadPoolExecutor(THREADS)
    try:
        client.wait_batch(batch, progress=fetch_started)
    except BaseException:
        client.retry_seconds = EXIT_RETRY_SECONDS
        raise
    finally:
        pool.shutdown(cancel_futures=True)
