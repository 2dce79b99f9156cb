"""Run specs with no service, and describe each job as a service would."""

import gc
import hashlib
import json
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from uuid import uuid4

from neuroreel.cli.hosting.parts import load_settings, without_traceback
from neuroreel.cli.running.attachments import Attachments, substitute
from neuroreel.cli.running.job_processes import REPORT_SECONDS, JobProcess, Success, Uploads
from neuroreel.cli.running.progress_display import ProgressDisplay
from neuroreel.cli.running.result_folder import Save
from neuroreel.cli.running.spec_files import SpecEntry
from neuroreel.client.records import Job, Json
from neuroreel.errors import InvalidRequestError, ServiceError, SpecFileError
from neuroreel.files import safe_name, write_files
from neuroreel.local.checks import check_references, read_spec
from neuroreel.python_specs import File, to_json
from neuroreel_engine.compiling import make_cache_folder
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.outputs import media_type
from neuroreel_workers.records import Failure
from neuroreel_workers.store.prepared_specs import PreparedSpec, prepare

# A process may die for another's greed for memory, so its job is tried again.
MAX_ATTEMPTS = 3


def _now() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@dataclass
class _Task:
    entry: SpecEntry
    spec: PreparedSpec
    uploads: Uploads
    attempts: int = 0
    created_at: str = field(default_factory=_now)
    started_at: str | None = None


class LocalJobs:
    """Its processes last from one group of specs to the next, so each loads a kernel once."""

    def __init__(self) -> None:
        # Only the limits and the number of workers count, so the rest must not cause an error.
        self._settings = load_settings(
            port=0,
            database_url="",
            broker_url="",
            storage_url="",
            api_keys=(),
            webhook_secrets=(),
        )
        with without_traceback():
            make_cache_folder()
        self._idle: list[JobProcess] = []
        self._busy: dict[JobProcess, _Task] = {}  # The oldest job comes first.

    def close(self) -> None:
        for process in [*self._idle, *self._busy]:
            process.kill()

    def run(
        self, entries: list[SpecEntry], _: Attachments, save: Save, display: ProgressDisplay
    ) -> None:
        queue = deque(map(self._checked, entries))
        self._start(queue)
        while self._busy:
            ready = wait([process.connection for process in self._busy], REPORT_SECONDS)
            for process in [each for each in self._busy if each.connection in ready]:
                if outcome := process.receive():
                    self._finish(process, outcome, queue, save)
            if oldest := next(iter(self._busy), None):
                name = self._busy[oldest].entry.spec["name"]
                display.update(name, oldest.phase, oldest.fraction)

    def _checked(self, entry: SpecEntry) -> _Task:
        """Refuse what a service would refuse."""
        uploads = Uploads()

        def within(limit: str, size: int) -> None:
            try:
                self._settings.enforce(limit, size)
            except InputError as error:
                raise InvalidRequestError.at("", str(error)) from None

        def attach(path: Path) -> Path:
            within("max_upload_bytes", path.stat().st_size)
            return path

        def add(file: File) -> str:
            upload_id = f"upload_{uuid4().hex}"
            uploads[upload_id] = file.source
            return upload_id

        try:
            body = to_json(substitute(entry, attach), add, id_of=lambda value: None)
            within("max_body_bytes", len(body))
            spec = read_spec(body, self._settings.limits)
            check_references(spec, uploads, jobs={})
        except ServiceError as error:
            fields = error.fields or {"": error.detail}
            messages = (entry.error_message(*each) for each in fields.items())
            raise SpecFileError("\n".join(messages)) from None
        return _Task(entry, prepare(spec, self._settings.limits), uploads)

    def _start(self, queue: deque[_Task]) -> None:
        while queue and len(self._busy) < self._settings.workers:
            if not self._idle:
                gc.freeze()  # The collector writes to every object, which copies it into the fork.
                self._idle.append(JobProcess(self._settings))
            process, task = self._idle.pop(), queue.popleft()
            self._busy[process] = task
            task.attempts += 1
            task.started_at = _now()
            process.start(task.spec.large_spec or task.spec.shown_json.encode(), task.uploads)

    def _finish(
        self, process: JobProcess, outcome: Success | Failure, queue: deque[_Task], save: Save
    ) -> None:
        task = self._busy.pop(process)
        job = Job.parse(_document(task, outcome, process), service_url="")
        if not process.connection.closed:
            self._idle.append(process)
        is_lost = isinstance(outcome, Failure) and outcome.code == "worker-lost"
        if try_again := is_lost and task.attempts < MAX_ATTEMPTS:
            queue.append(task)
        self._start(queue)  # First, so that no core waits for the disk.
        if not try_again:
            artifacts = outcome.artifacts if isinstance(outcome, Success) else {}
            save(task.entry, job, partial(write_files, artifacts))


def _document(task: _Task, outcome: Success | Failure, process: JobProcess) -> Json:
    """Return what `GET /v1/jobs/{id}` would. An artifact's `url` is relative to `job.json`."""
    if isinstance(outcome, Success):
        status, phase, fraction = "succeeded", "done", 1.0
        result, artifacts, error = json.loads(outcome.result_json), outcome.artifacts, None
    else:
        status, phase, fraction = "failed", process.phase, process.fraction
        result, artifacts, error = None, {}, outcome.as_problem()
    return {
        "id": f"job_{uuid4().hex}",
        "kind": task.spec.kind,
        "name": task.spec.name,
        "batch": None,
        "status": status,
        "done": True,
        "progress": {"stage": phase, "fraction": fraction},
        "attempts": task.attempts,
        "error": error,
        "artifacts": [
            {
                "name": name,
                "media_type": media_type(name),
                "size": len(data),
                "sha256": hashlib.sha256(data).hexdigest(),
                "url": safe_name(name),
            }
            for name, data in artifacts.items()
        ],
        "webhook": None,
        "created_at": task.created_at,
        "started_at": task.started_at,
        "completed_at": _now(),
        "spec": json.loads(task.spec.shown_json),
        "result": result,
    }
