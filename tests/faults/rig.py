"""A worker as real processes, with the test's own process in the place of the API."""

import hashlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psutil

from neuroreel_workers import monitoring
from neuroreel_workers.background.threads import background_threads
from neuroreel_workers.store import jobs
from neuroreel_workers.store.backends import Backends
from tests.service import START_SECONDS, Command, wait_until
from tests.workers.setups import opened, submit


class Worker(Command):
    module = "tests.faults.launcher"

    def pool_children(self):
        return self.family()[2:]


@dataclass(frozen=True)
class Trick:
    """A job that misbehaves as `launcher.py` describes."""

    id: str
    note: Path

    def process(self, attempt=1):
        """Wait until the attempt has begun, and return the pool child that has it."""
        wait_until(lambda: len(self.note.read_text().splitlines()) >= attempt)
        return psutil.Process(int(self.note.read_text().split()[attempt - 1]))

    def release(self):
        self.note.with_suffix(".release").touch()


@dataclass(frozen=True)
class Rig:
    backends: Backends
    settings: dict

    @contextmanager
    def worker(self, **settings):
        def ready():
            assert worker.process.poll() is None, worker.log
            return len(worker.pool_children()) == settings["workers"] and (
                monitoring.readiness(self.backends).workers
            )

        settings = {"workers": 1} | self.settings | settings
        with Worker(**settings) as worker:
            wait_until(ready, START_SECONDS)
            yield worker

    def trick(self, name, **metadata):
        note = self.backends.settings.data_dir / uuid4().hex
        note.touch()
        files = {"note": str(note), "release": str(note.with_suffix(".release"))}
        return Trick(submit(self.backends, metadata={"trick": name, **files, **metadata}).id, note)

    def read(self, job):
        return jobs.read(self.backends, "ada", job.id)

    def wait(self, job, seconds=60):
        wait_until(lambda: self.read(job).done, seconds)
        return self.read(job)

    def run(self, **fields):
        return self.wait(submit(self.backends, **fields))

    def download(self, job):
        """Return the job's artifacts by name, each checked against its hash."""
        found = {}
        for artifact in job.artifacts:
            found[artifact.name] = b"".join(self.backends.storage.read(artifact.key))
            assert hashlib.sha256(found[artifact.name]).hexdigest() == artifact.sha256
        return found


@contextmanager
def rigged(place, **settings):
    with opened(place, **settings) as backends, background_threads(backends):
        yield Rig(backends, place | settings)
