"""The processes that run jobs when there is no service.

A job never runs in the command's own process, so one that crashes or is stuck ends alone.
"""

import gc
import logging
import signal
import time
from collections import UserDict
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from neuroreel.cli.hosting.child import Child
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.phrases import printable
from neuroreel_engine.specs import SPEC
from neuroreel_workers.records import Failure
from neuroreel_workers.settings import Settings

log = logging.getLogger(__name__)

REPORT_SECONDS = 0.1


class Uploads(UserDict[str, Any]):
    """Holds a path for each id, and reads it when asked, so a job holds only the files in use."""

    def __getitem__(self, id: str) -> Upload:
        path: Path = self.data[id]
        try:
            return Upload(printable(path.name), path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@dataclass(frozen=True)
class Success:
    result_json: str
    artifacts: dict[str, bytes]


class JobProcess:
    """Runs one job after another. `phase` and `fraction` say how far the latest has come."""

    def __init__(self, settings: Settings) -> None:
        self.phase, self.fraction = "starting", 0.0
        self._settings = settings
        self.connection, childs_end = Pipe()
        with childs_end:
            self._child = Child(lambda: _run_jobs(childs_end, settings))

    def start(self, spec_json: bytes, uploads: Uploads) -> None:
        self.phase, self.fraction = "starting", 0.0
        with suppress(ConnectionError):  # `receive` reports the death.
            self.connection.send((spec_json, uploads))

    def receive(self) -> Success | Failure | None:
        """Wait for one message. Return how the job ended, or None if it goes on."""
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            self._child.wait()
            self.kill()
            return self._cause_of_death()
        if isinstance(message, Success | Failure):
            return message
        self.phase, self.fraction = message
        return None

    def kill(self) -> None:
        if not self.connection.closed:
            self._child.kill()
            self.connection.close()

    def _cause_of_death(self) -> Failure:
        if self._child.exit_code == -signal.SIGALRM:
            return Failure.out_of_time(self._settings.max_job_seconds)
        detail = (
            f"The job's process {self._child.exit_reason}. If it needs much memory, ask for less."
        )
        return Failure("worker-lost", detail)


def _run_jobs(connection: Connection, settings: Settings) -> None:
    from neuroreel.cli.running.time_limit import time_limit
    from neuroreel.local.process import worker_settings

    last_report = 0.0

    def report(phase: str, fraction: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > REPORT_SECONDS:
            last_report = time.monotonic()
            connection.send((phase, fraction))

    def run(spec_json: bytes, uploads: Uploads) -> Success | Failure:
        context = Context(uploads=uploads, progress=report, limits=settings.limits)
        try:
            with time_limit(settings.max_job_seconds):
                output = run_engine(SPEC.validate_json(spec_json), context)
            return Success(output.result.model_dump_json(), output.artifacts)
        except Exception as error:
            if (failure := Failure.of(error)).code == "internal-error":
                log.exception("The job failed.")
            return failure

    with worker_settings() as run_engine:
        while True:
            connection.send(run(*connection.recv()))
            gc.collect(1)  # By itself it runs seldom here, and a job's garbage may be large.
