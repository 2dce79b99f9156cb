"""The Python client of the HTTP API."""

import io
import json
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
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
    JobFailedError,
    NeuroreelError,
    WaitTimeoutError,
)
from neuroreel.files import replacing, safe_name, sha256_of

DEFAULT_URL = "http://127.0.0.1:8000"
LONG_WAIT_SECONDS = 30
PROGRESS_SECONDS = 0.2
PAGE_SIZE = 200

Spec = Mapping[str, Any]
Work = TypeVar("Work", Job, Batch)


class Client:
    """A connection to one Neuroreel service. Threads may share it.

    `url` and `key` default to `NEUROREEL_URL` and `NEUROREEL_KEY`. A request that meets a fault
    which may pass is repeated for up to `retry_seconds`, and never makes a job twice.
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

    def upload(self, source: str | os.PathLike[str] | bytes, name: str | None = None) -> Upload:
        """Send a file, or bytes. The `Upload` can stand wherever a spec takes an upload's id."""
        name = name or ("upload" if isinstance(source, bytes) else Path(source).name)
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            reply = self._connection.call("POST", "/v1/uploads", files={"file": (name, file)})
        return build(Upload, reply)

    def delete_upload(self, upload: Upload | str) -> None:
        self._connection.delete(_path("uploads", upload))

    def submit(self, spec: Spec, *, idempotency_key: str | None = None) -> Job:
        """Queue a job and return at once. The spec may hold arrays, uploads and earlier jobs."""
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
            # The caller never learns the id, so the job would hold a worker for nothing.
            with suppress(NeuroreelError):
                self.cancel(job)
            raise
        if job.status != "succeeded":
            raise JobFailedError(job)
        return job

    def wait(
        self,
        job: Job | str,
        *,
        progress: Callable[[Job], object] | None = None,
        timeout: float = math.inf,
    ) -> Job:
        """Return the job once it is done, however it ended. `progress` sees it on the way."""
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
        query = {name: value for name, value in filters.items() if value} | {"limit": PAGE_SIZE}
        while True:
            page = self._connection.call("GET", "/v1/jobs", params=query)
            yield from map(self._job, page["items"])
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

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
            with replacing(paths[-1]) as file:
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
        with replacing(Path(path)) as file:
            self._connection.send("GET", f"{_path('batches', batch)}/archive", file)
            if not _matches_its_manifest(file):
                raise CorruptDownloadError("The archive does not match its manifest. Try again.")
        return Path(path)

    def _submit(self, path: str, body: Spec, idempotency_key: str | None) -> Any:
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": idempotency_key or uuid4().hex,
        }
        # NaN is sent as it is, for the service to name the field that holds it.
        content = json.dumps(body, default=_as_json, separators=(",", ":"))
        return self._connection.call("POST", path, content=content, headers=headers)

    def _wait(
        self,
        path: str,
        parse: Callable[[Json], Work],
        progress: Callable[[Work], object] | None,
        timeout: float,
    ) -> Work:
        deadline = time.monotonic() + timeout
        longest = PROGRESS_SECONDS if progress else LONG_WAIT_SECONDS
        while True:
            seconds = max(0, min(longest, deadline - time.monotonic()))
            headers = {"Prefer": f"wait={round(seconds, 2):g}"}
            work = parse(self._connection.call("GET", path, headers=headers))
            if progress:
                progress(work)
            if work.done:
                return work
            if time.monotonic() >= deadline:
                name = f"{type(work).__name__} {work.id}"
                raise WaitTimeoutError(f"{name} is not done after {timeout:g} s. It goes on.")

    def _job(self, document: Json) -> Job:
        return Job.parse(document, self._connection.url)

    def _succeeded(self, job: Job | str) -> Job:
        if isinstance(job, str) or not job.done:
            job = self.job(job)
        if not job.done:
            raise ConflictError(f"Job {job.id} is still {job.status}. Wait for it first.", 409, {})
        if job.status != "succeeded":
            raise JobFailedError(job)
        return job

    def _fetch(self, artifact: Artifact, into: BinaryIO) -> None:
        self._connection.fetch(artifact.url, artifact.sha256, into)


def _id(record: Job | Batch | Upload | str) -> str:
    return record if isinstance(record, str) else record.id


def _path(collection: str, record: Job | Batch | Upload | str) -> str:
    # An id must stay one segment of the path: even "", "." and ".." would name something else.
    segment = quote(_id(record), safe="").replace(".", "%2E") or "%20"
    return f"/v1/{collection}/{segment}"


def _batch(document: Json) -> Batch:
    return build(Batch, document)


def _as_json(value: Any) -> Any:
    if isinstance(value, Job | Upload):
        return value.id
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # An array or a number of NumPy, pandas, PyTorch or JAX.
        return value.tolist()
    raise TypeError(f"A spec cannot hold a {type(value).__name__}. Use lists, numbers and text.")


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
