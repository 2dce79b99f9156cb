"""What a job reads from storage: its spec, its uploads and the models of earlier jobs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from neuroreel_engine.context import EarlierJob, Upload
from neuroreel_engine.specs import MODEL_FILES, SPEC
from neuroreel_engine.specs.base import JobSpec
from neuroreel_workers.errors import NotFound
from neuroreel_workers.storage import keys
from neuroreel_workers.store import jobs, references, uploads
from neuroreel_workers.store.attempts import Attempt
from neuroreel_workers.store.backends import Backends

T = TypeVar("T")


@dataclass(frozen=True)
class Inputs:
    backends: Backends
    attempt: Attempt

    def spec(self, shown_json: str, key: str | None) -> JobSpec:
        return SPEC.validate_json(self._bytes(key) if key else shown_json)

    def upload(self, upload_id: str) -> Upload:
        try:
            name = uploads.read(self.backends, self.attempt.owner, upload_id).name
        except NotFound:
            raise KeyError(upload_id) from None
        return Upload(name, self._bytes(keys.upload_key(upload_id)))

    def earlier_job(self, job_id: str) -> EarlierJob:
        job = jobs.stored_parts(self.backends, self.attempt.owner, job_id)
        if job is None:
            raise KeyError(job_id)
        model = self._bytes(job.artifact_keys[MODEL_FILES[job.kind]])
        return EarlierJob(self.spec(job.spec, job.spec_key), model)

    def ids(self, prefix: str) -> list[str]:
        needed = references.needed_by(self.backends, self.attempt.job_id)
        return [id for id in needed if id.startswith(prefix)]

    def _bytes(self, key: str) -> bytes:
        return b"".join(self.backends.storage.read(key))


@dataclass(frozen=True)
class LazyMapping(Mapping[str, T]):
    """Loads a value each time that it is asked for, so a job holds only the files in use."""

    load: Callable[[str], T]
    ids: Callable[[], list[str]]

    def __getitem__(self, id: str) -> T:
        return self.load(id)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids())

    def __len__(self) -> int:
        return len(self.ids())
