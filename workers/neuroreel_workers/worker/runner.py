"""Running one job in a pool child, from its claim to the record of its end."""

import hashlib
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import ParamSpec, TypeVar

from neuroreel_engine import kinds
from neuroreel_engine.context import Context
from neuroreel_workers.errors import BackendError, Forbidden, NotFound, StorageFull, Unavailable
from neuroreel_workers.records import Artifact, Failure
from neuroreel_workers.store import attempts, jobs
from neuroreel_workers.store.attempts import Claim
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.worker.inputs import Inputs, LazyMapping
from neuroreel_workers.worker.slots import Slot, StopReason
from neuroreel_workers.worker.stopped_attempts import record_stop

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

RETRY_PAUSE_SECONDS = 0.25
# A job waits until an outage ends. These limit the tries that fail although the back ends answer.
FEWEST_TRIES = 3
PATIENCE_SECONDS = 10 * 60  # A storage may answer while the part that takes files is restarted.


class Stopped(BaseException):
    """Not an `Exception`, so that a library's `except Exception` does not catch it."""

    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Runner:
    backends: Backends
    slot: Slot
    claim: Claim

    def run(self) -> None:
        attempt = self.claim.attempt
        self.slot.take(attempt)
        log.info("Started attempt %d", attempt.number, extra={"job_id": attempt.job_id})
        try:
            self._work()
        except Stopped as stop:
            self._retry_forever(record_stop, self.backends, attempt, stop.reason)
        except Exception as error:
            self._retry_forever(attempts.fail, self.backends, attempt, self._failure(error))
        finally:
            self.slot.release()

    def _work(self) -> None:
        inputs = Inputs(self.backends, self.claim.attempt)
        spec = self._retry(inputs.spec, self.claim.spec, self.claim.spec_key)
        context = Context(
            uploads=LazyMapping(
                lambda id: self._retry(inputs.upload, id), partial(inputs.ids, "upload")
            ),
            jobs=LazyMapping(
                lambda id: self._retry(inputs.earlier_job, id), partial(inputs.ids, "job")
            ),
            progress=self._progress,
            limits=self.backends.settings.limits,
        )
        output = kinds.run(spec, context)
        artifacts = [self._retry(self._store, *artifact) for artifact in output.artifacts.items()]
        result = output.result.model_dump_json()
        self._retry(attempts.succeed, self.backends, self.claim.attempt, result, artifacts)

    def _progress(self, phase: str, fraction: float) -> None:
        self.slot.set_progress(phase, fraction)
        if reason := self.slot.reason:
            raise Stopped(reason)

    def _store(self, name: str, data: bytes) -> Artifact:
        self._progress("saving", self.slot.fraction)
        attempt = self.claim.attempt
        key = f"{attempt.folder}/{name}"
        self.backends.storage.put(key, BytesIO(data))
        sha256 = hashlib.sha256(data).hexdigest()
        return Artifact(name, len(data), sha256, jobs.new_token(attempt.job_id), key)

    def _retry(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Repeat a step while the storage or the database is unavailable."""
        logged, self.slot.waiting = "", True
        refused_at: list[float] = []
        try:
            while True:
                try:
                    return step(*args, **kwargs)
                except Unavailable as error:
                    if str(error) != logged:
                        logged = str(error)
                        log.warning(error.with_cause, extra={"job_id": self.claim.attempt.job_id})
                    refused_at = [] if self._is_outage() else [*refused_at, time.monotonic()]
                    patience = 0 if isinstance(error, Forbidden) else PATIENCE_SECONDS
                    tries = len(refused_at)
                    if tries >= FEWEST_TRIES and refused_at[-1] - refused_at[0] >= patience:
                        raise
                time.sleep(RETRY_PAUSE_SECONDS)
                if reason := self.slot.reason:
                    raise Stopped(reason)
        finally:
            self.slot.waiting = False

    def _is_outage(self) -> bool:
        """A database that takes no write, as during a failover, is no fault of this job."""
        try:
            attempts.renew(self.backends, self.claim.attempt, *self.slot.progress)
            self.backends.storage.check()
        except BackendError:
            return True
        return False

    def _retry_forever(self, record: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        """Repeat a write until it works. If the job is to stop, the warden ends this process."""
        self.slot.waiting = True
        while True:
            try:
                return record(*args, **kwargs)
            except BackendError:
                time.sleep(RETRY_PAUSE_SECONDS)

    def _failure(self, error: Exception) -> Failure:
        job = {"job_id": self.claim.attempt.job_id}
        if isinstance(error, StorageFull | Unavailable):
            log.warning(error.with_cause, extra=job)
            is_full = isinstance(error, StorageFull)
            return Failure("storage-full" if is_full else "backend-error", str(error))
        if (failure := Failure.of(error)).code == "internal-error":
            log.error("The job failed.", exc_info=error, extra=job)
        if isinstance(error, NotFound):
            detail = "A file that this job reads is missing from storage. Send it again."
            return Failure("internal-error", detail)
        return failure
