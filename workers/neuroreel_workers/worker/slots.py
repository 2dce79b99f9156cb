"""Memory that a worker's processes share: what each pool child is doing, and whether to stop."""

import ctypes
import os
import time
from enum import IntEnum
from multiprocessing.sharedctypes import RawArray, RawValue
from typing import Self

from neuroreel_workers.store.attempts import Attempt

PHASE_BYTES = 64


class StopReason(IntEnum):
    """Why a job is to stop."""

    NONE = 0
    REVOKED = 1  # It was canceled, or its lease has passed to another worker.
    OUT_OF_TIME = 2
    HAND_BACK = 3


class Slot(ctypes.Structure):
    """One pool child's shared memory. It has no locks, as any process may be killed suddenly."""

    stop_ticket: int
    _fields_ = (
        # The child writes these.
        ("pid", ctypes.c_int),
        ("busy", ctypes.c_bool),
        ("ticket", ctypes.c_int64),  # Differs for each job, and is 0 between jobs.
        ("job_pid", ctypes.c_int),  # The process that took the job, or 0 once it is seen dead.
        ("waiting", ctypes.c_bool),  # For a back end. This does not count as running time.
        ("owner", ctypes.c_char * 256),
        ("job_id", ctypes.c_char * 64),
        ("number", ctypes.c_int64),
        ("phase", ctypes.c_char * PHASE_BYTES),
        ("fraction", ctypes.c_double),
        # The warden writes these. The ticket stops a late request from hitting the next job.
        ("stop_ticket", ctypes.c_int64),
        ("stop_reason", ctypes.c_int),
        ("stop_asked", ctypes.c_double),
    )

    @property
    def attempt(self) -> Attempt:
        return Attempt(self.owner.decode(), self.job_id.decode(), self.number)

    @property
    def progress(self) -> tuple[str, float]:
        return self.phase.decode(errors="ignore"), self.fraction

    @property
    def reason(self) -> StopReason:
        return StopReason(self.stop_reason) if self.stop_ticket == self.ticket else StopReason.NONE

    def take(self, attempt: Attempt) -> None:
        self.owner, self.job_id = attempt.owner.encode(), attempt.job_id.encode()
        self.number, self.job_pid, self.waiting = attempt.number, os.getpid(), False
        self.set_progress("starting", 0)
        self.ticket = time.monotonic_ns()

    def set_progress(self, phase: str, fraction: float) -> None:
        self.phase, self.fraction = phase.encode()[:PHASE_BYTES], min(1.0, max(0.0, fraction))

    def release(self) -> None:
        self.ticket = 0

    def snapshot(self) -> Self | None:
        """Copy the slot, unless it is idle or is just changing jobs."""
        ticket = self.ticket
        copy = type(self).from_buffer_copy(self)
        return copy if ticket and ticket == self.ticket else None

    def ask_to_stop(self, ticket: int, reason: StopReason) -> None:
        if self.stop_ticket != ticket:
            self.stop_reason, self.stop_asked = reason, time.monotonic()
            self.stop_ticket = ticket


class PoolState:
    """The memory of the whole pool. It is made before the forks, so every process shares it."""

    def __init__(self, processes: int) -> None:
        self.slots: list[Slot] = list(RawArray(Slot, processes))
        self.closing_since = RawValue(ctypes.c_double)
        self.last_heartbeat = RawValue(ctypes.c_double)
        self.last_listening = RawValue(ctypes.c_double)  # When Celery last listened for wake-ups.

    def close(self, *_: object) -> None:
        """Take no more jobs. This is the handler of SIGTERM and SIGINT in every process."""
        self.closing_since.value = self.closing_since.value or time.monotonic()
