"""The Python client of the HTTP API."""

import io
import json
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar
from urllib.parse import quote
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from neuroreel.client.connection import Connection
from neuroreel.client.records import Artifact, Batch, Job, Json, Status, Upload, build
from neuroreel.errors import (
    ConflictError,
    CorruptDownloadError,
    NeuroreelError,
    ServiceError,
    WaitTimeoutError,
)
from neuroreel.files import atomic_write, safe_name, sha256_of
from neuroreel.python_specs import File, Spec, as_file, to_json

DEFAULT_URL = "http://127.0.0.1:8000"
LONG_WAIT_SECONDS = 30
PROGRESS_SECONDS = 0.2
PAGE_SIZE = 200

JobOrBatch = TypeVar("JobOrBatch", Job, Batch)


class Client:
    """A connection to one Neuroreel service. Threads may share it.

    `url` and `key` default to `NEUROREEL_URL` and `NEUROREEL_KEY`. After a temporary failure, a
    request is retried for up to `retry_seconds`. A retry never makes a second job.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        self._connection = Connection(
            url or os.environ.get("NEUROREEL_URL") or DEFAULT_URL,
            key or os.environ.get("NEUROREEL_KEY"),
            retry_seconds,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @property
    def retry_seconds(self) -> float:
        return self._connection.retry_seconds

    @retry_seconds.setter
    def retry_seconds(self, seconds: float) -> None:
        self._connection.retry_seconds = seconds

    def upload(self, source: object, name: str | None = None) -> Upload:
        """Send a path, bytes or a DataFrame. The `Upload` may stand for its id in any spec."""
        file = as_file(Path(source) if isinstance(source, str) else source)
        if file is None:
            kind = type(source).__name__
            raise TypeError(f"A {kind} cannot be uploaded. Give a path, bytes or a DataFrame.")
        return self._upload(File(name or file.name, file.source))

    def get_upload(self, upload: Upload | str) -> Upload:
        return build(Upload, self._connection.call("GET", _path("uploads", upload)))

    def uploads(self) -> Iterator[Upload]:
        """List uploads, newest first, fetching pages as they are needed."""
        return (build(Upload, item) for item in self._items("/v1/uploads", {}))

    def delete_upload(self, upload: Upload | str) -> None:
        self._connection.delete(_path("uploads", upload))

    def submit(self, spec: Spec, *, idempotency_key: str | None = None) -> Job:
        """Queue a job and return at once. The spec may hold arrays, files and earlier jobs."""
        return self._job(self._submit("/v1/jobs", spec, idempotency_key))

    def run(
        self,
        spec: Spec,
        *,
        progress: Callable[[Job], object] | None = None,
        timeout: float = math.inf,
    ) -> Job:
        """Submit a job and wait for it. Raise `JobFailedError` unless it succeeds."""
        job = self.submit(spec)
        try:
            job = self.wait(job, progress=progress, timeout=timeout)
        except KeyboardInterrupt:
            # The caller never gets the job's id, so nobody could use or cancel the job.
            with suppress(NeuroreelError):
                self.cancel(job)
            raise
        job.raise_unless_succeeded()
        return job

    def wait(
        self,
        job: Job | str,
        *,
        progress: Callable[[Job], object] | None = None,
        timeout: float = math.inf,
    ) -> Job:
        """Return the job once it is done, even if it failed. `progress` gets each snapshot."""
        return self._wait(_path("jobs", job), self._job, progress, timeout)

    def job(self, job: Job | str) -> Job:
        return self._job(self._connection.call("GET", _path("jobs", job)))

    def jobs(
        self,
        *,
        status: Status | None = None,
        kind: str | None = None,
        batch: Batch | str | None = None,
    ) -> Iterator[Job]:
        """List jobs, newest first, fetching pages as they are needed."""
        filters = {"status": status, "kind": kind, "batch": batch and _id(batch)}
        yield from map(self._job, self._items("/v1/jobs", filters))

    def cancel(self, job: Job | str) -> Job:
        return self._job(self._connection.call("POST", f"{_path('jobs', job)}/cancel"))

    def delete(self, job: Job | str) -> None:
        """Remove a finished job and its artifacts."""
        self._connection.delete(_path("jobs", job))

    def read(self, job: Job | str, name: str) -> bytes:
        """Return one artifact, checked against its hash."""
        data = io.BytesIO()
        self._fetch(self._succeeded(job).artifact(name), data)
        return data.getvalue()

    def download(self, job: Job | str, folder: str | os.PathLike[str]) -> list[Path]:
        """Save every artifact in a folder. A file appears only once it has matched its hash."""
        paths = []
        for artifact in self._succeeded(job).artifacts:
            paths.append(Path(folder, safe_name(artifact.name)))
            with atomic_write(paths[-1]) as file:
                self._fetch(artifact, file)
        return paths

    def submit_batch(
        self,
        specs: Iterable[Spec],
        *,
        webhook: str | None = None,
        idempotency_key: str | None = None,
    ) -> Batch:
        """Queue many jobs: all of them or, if one spec is wrong, none."""
        body = {"jobs": list(specs)} | ({"webhook": {"url": webhook}} if webhook else {})
        return _batch(self._submit("/v1/batches", body, idempotency_key))

    def batch(self, batch: Batch | str) -> Batch:
        return _batch(self._connection.call("GET", _path("batches", batch)))

    def wait_batch(
        self,
        batch: Batch | str,
        *,
        progress: Callable[[Batch], object] | None = None,
        timeout: float = math.inf,
    ) -> Batch:
        return self._wait(_path("batches", batch), _batch, progress, timeout)

    def cancel_batch(self, batch: Batch | str) -> Batch:
        return _batch(self._connection.call("POST", f"{_path('batches', batch)}/cancel"))

    def download_archive(self, batch: Batch | str, path: str | os.PathLike[str]) -> Path:
        """Save a finished batch as one zip, checked against the hashes in its manifest."""
        with atomic_write(Path(path)) as file:
            self._connection.send("GET", f"{_path('batches', batch)}/archive", file)
            if not _matches_its_manifest(file):
                raise CorruptDownloadError("The archive does not match its manifest. Try again.")
        return Path(path)

    def _items(self, path: str, filters: Json) -> Iterator[Json]:
        query = {name: value for name, value in filters.items() if value} | {"limit": PAGE_SIZE}
        while True:
            page = self._connection.call("GET", path, params=query)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def _upload(self, file: File) -> Upload:
        with file.open() as content:
            reply = self._connection.call(
                "POST", "/v1/uploads", files={"file": (file.name, content)}
            )
        return build(Upload, reply)

    def _submit(self, path: str, body: Spec, idempotency_key: str | None) -> Any:
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": idempotency_key or uuid4().hex,
        }
        uploads: list[Upload] = []

        def upload(file: File) -> str:
            uploads.append(self._upload(file))
            return uploads[-1].id

        try:
            content = to_json(body, upload, _id_in_spec)
            return self._connection.call("POST", path, content=content, headers=headers)
        except (ServiceError, OSError, TypeError):
            # No job was made, and the caller does not know the ids of these uploads.
            with suppress(NeuroreelError):
                for unused in uploads:
                    self.delete_upload(unused)
            raise

    def _wait(
        self,
        path: str,
        parse: Callable[[Json], JobOrBatch],
        progress: Callable[[JobOrBatch], object] | None,
        timeout: float,
    ) -> JobOrBatch:
        deadline = time.monotonic() + timeout
        longest = PROGRESS_SECONDS if progress else LONG_WAIT_SECONDS
        while True:
            seconds = max(0, min(longest, deadline - time.monotonic()))
            headers = {"Prefer": f"wait={round(seconds, 2):g}"}
            latest = parse(self._connection.call("GET", path, headers=headers))
            if progress:
                progress(latest)
            if latest.done:
                return latest
            if time.monotonic() >= deadline:
                name = f"{type(latest).__name__} {latest.id}"
                raise WaitTimeoutError(f"{name} is not done after {timeout:g} s. It goes on.")

    def _job(self, document: Json) -> Job:
        return Job.parse(document, self._connection.url)

    def _succeeded(self, job: Job | str) -> Job:
        if isinstance(job, str) or not job.done:
            job = self.job(job)
        if not job.done:
            raise ConflictError(f"Job {job.id} is still {job.status}. Wait for it first.", 409, {})
        job.raise_unless_succeeded()
        return job

    def _fetch(self, artifact: Artifact, into: BinaryIO) -> None:
        self._connection.fetch(artifact.url, artifact.sha256, into)


def _id(record: Job | Batch | Upload | str) -> str:
    return record if isinstance(record, str) else record.id


def _path(collection: str, record: Job | Batch | Upload | str) -> str:
    # Escape the id, so that even "", "." and ".." cannot lead to another route.
    segment = quote(_id(record), safe="").replace(".", "%2E") or "%20"
    return f"/v1/{collection}/{segment}"


def _batch(document: Json) -> Batch:
    return build(Batch, document)


def _id_in_spec(value: object) -> str | None:
    return value.id if isinstance(value, Job | Upload) else None


def _matches_its_manifest(file: BinaryIO) -> bool:
    try:
        with ZipFile(file) as archive:
            jobs = json.loads(archive.read("manifest.json"))["jobs"]
            for artifact in (artifact for job in jobs for artifact in job["artifacts"]):
                with archive.open(artifact["path"]) as entry:
                    if sha256_of(entry) != artifact["sha256"]:
                        return False
    except (BadZipFile, KeyError):
        return False
    return True
