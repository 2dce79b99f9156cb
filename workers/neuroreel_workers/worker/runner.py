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
from neuroreel_engine.errors import InputError
from neuroreel_workers import attempts, jobs
from neuroreel_workers.attempts import Claim
from neuroreel_workers.backends import Backends
from neuroreel_workers.errors import NotFound, ServiceError, StorageFull, Unavailable
from neuroreel_workers.monitoring import readiness
from neuroreel_workers.records import Artifact, Failure
from neuroreel_workers.worker.endings import record_stop
from neuroreel_workers.worker.inputs import Inputs, Lazy
from neuroreel_workers.worker.slots import Reason, Slot

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

RETRY_PAUSE_SECONDS = 0.25
# An outage is waited out. This counts the tries that fail although the back ends answer.
MOST_UNEXPLAINED_FAULTS = 40


class Stopped(BaseException):
    """Not an `Exception`, so that it passes through a library's catch-all."""

    def __init__(self, reason: Reason) -> None:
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
            self._insist(record_stop, self.backends, attempt, stop.reason)
        except Unavailable as error:
            log.warning("%s (%s)", error, error.__cause__, extra={"job_id": attempt.job_id})
            why = "the storage or the database kept refusing it"
            self._insist(attempts.lose, self.backends, attempt, why)
        except Exception as error:
            self._insist(attempts.fail, self.backends, attempt, self._failure(error))
        finally:
            self.slot.release()

    def _work(self) -> None:
        inputs = Inputs(self.backends, self.claim.attempt)
        spec = self._patiently(inputs.spec, self.claim.spec, self.claim.spec_key)
        context = Context(
            uploads=Lazy(
                lambda id: self._patiently(inputs.upload, id), partial(inputs.ids, "upload")
            ),
            jobs=Lazy(
                lambda id: self._patiently(inputs.earlier_job, id), partial(inputs.ids, "job")
            ),
            progress=self._progress,
            limits=self.backends.settings.limits,
        )
        outcome = kinds.run(spec, context)
        made = [self._patiently(self._store, *artifact) for artifact in outcome.artifacts.items()]
        result = outcome.result.model_dump_json()
        self._patiently(attempts.succeed, self.backends, self.claim.attempt, result, made)

    def _progress(self, stage: str, fraction: float) -> None:
        self.slot.report(stage, fraction)
        if reason := self.slot.reason:
            raise Stopped(reason)

    def _store(self, name: str, data: bytes) -> Artifact:
        self._progress("saving", self.slot.fraction)
        attempt = self.claim.attempt
        key = f"{attempt.folder}/{name}"
        self.backends.storage.put(key, BytesIO(data))
        sha256 = hashlib.sha256(data).hexdigest()
        return Artifact(name, len(data), sha256, jobs.new_token(attempt.job_id), key)

    def _patiently(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Repeat a step through a passing fault of the storage or the database."""
        unexplained = 0
        while True:
            try:
                return step(*args, **kwargs)
            except Unavailable:
                found = readiness(self.backends)
                unexplained += found.database and found.storage
                if unexplained >= MOST_UNEXPLAINED_FAULTS:
                    raise
            time.sleep(RETRY_PAUSE_SECONDS)
            if self.slot.reason:
                # Time that ran out during an outage is not held against the job.
                raise Stopped(Reason.HAND_BACK)

    @staticmethod
    def _insist(record: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        """Repeat a write until it works. If that takes too long, the warden ends this process."""
        while True:
            try:
                return record(*args, **kwargs)
            except ServiceError:
                time.sleep(RETRY_PAUSE_SECONDS)

    def _failure(self, error: Exception) -> Failure:
        match error:
            case InputError():
                return Failure("invalid-input", str(error), error.pointer)
            case StorageFull():
                return Failure("storage-full", str(error))
            case MemoryError():
                return Failure("out-of-memory", "The worker ran out of memory. Ask for less.")
        log.error("The job failed.", exc_info=error, extra={"job_id": self.claim.attempt.job_id})
        if isinstance(error, NotFound):
            detail = "A file that this job reads is missing from storage. Send it again."
            return Failure("internal-error", detail)
        return Failure(
            "internal-error",
            f"The job met a fault in Neuroreel ({type(error).__name__}). The worker's log has "
            "the details, under the job's id.",
        )
