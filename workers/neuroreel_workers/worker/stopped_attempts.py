"""Recording an attempt that was stopped before its end."""

from neuroreel_workers.records import Failure
from neuroreel_workers.store import attempts
from neuroreel_workers.store.attempts import Attempt
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.worker.slots import StopReason


def record_stop(backends: Backends, attempt: Attempt, reason: StopReason) -> None:
    """The child calls this if it stops when asked, and the warden if the child is dead."""
    match reason:
        case StopReason.NONE:
            attempts.lose(backends, attempt, "its process died")
        case StopReason.OUT_OF_TIME:
            attempts.fail(backends, attempt, Failure.out_of_time(backends.settings.max_job_seconds))
        case StopReason.HAND_BACK | StopReason.REVOKED:
            # A revoked attempt no longer holds its job, so this only deletes what it wrote.
            attempts.hand_back(backends, attempt)
