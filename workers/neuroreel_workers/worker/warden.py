"""Keeping the leases of a worker's jobs, and stopping those that must stop.

The warden is a separate process. A thread in the job's process could not run while a long library
call holds the interpreter's lock, so it could neither renew the lease nor stop the job.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from neuroreel_workers.store import attempts, worker_registry
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.tables import new_id
from neuroreel_workers.worker.slots import PoolState, Slot, StopReason
from neuroreel_workers.worker.stopped_attempts import record_stop

# A job that has not stopped this long after it was asked to is killed.
GRACE_SECONDS = 0.8
GONE = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)


class Warden:
    def __init__(self, backends: Backends, pool_state: PoolState) -> None:
        self._backends = backends
        self._settings = backends.settings
        self._pool_state = pool_state
        self._id = new_id("worker")
        self._registerd = (0, 0.0)  # How many processes, and when.

    def enforce_deadlines(self) -> None:
        """Stop and kill jobs. This needs no database, so it also works during an outage."""
        now = time.monotonic()
        for slot, job in self._running():
            if _status(job.job_pid) in GONE:
                if slot.ticket == job.ticket:
                    slot.job_pid = 0
            elif job.reason:
                if now - job.stop_asked > GRACE_SECONDS and slot.ticket == job.ticket:
                    _kill(job.job_pid)
            elif now - job.started > self._settings.max_job_seconds:
                slot.ask_to_stop(job.ticket, StopReason.OUT_OF_TIME)
            elif self._closing_for() > self._settings.shutdown_seconds:
                slot.ask_to_stop(job.ticket, StopReason.HAND_BACK)

    def heartbeat(self) -> None:
        """Renew leases, write progress, notice canceled jobs, and record dead children."""
        for slot, job in self._running():
            status = _status(job.job_pid)
            if status in GONE:
                record_stop(self._backends, job.attempt, job.reason)
                if slot.ticket == job.ticket:
                    slot.release()
            elif not self._renew(job, frozen=status == psutil.STATUS_STOPPED):
                slot.ask_to_stop(job.ticket, StopReason.REVOKED)
        self._pool_state.last_heartbeat.value = time.monotonic()
        self._register()

    def is_done(self) -> bool:
        """Tell whether the worker is closing, and has no job left or can wait no longer."""
        working = any(
            slot.busy and _status(slot.pid) not in GONE for slot in self._pool_state.slots
        )
        longest_wait = self._settings.shutdown_seconds + 2 * GRACE_SECONDS if working else 0
        return self._closing_for() > longest_wait

    def kill_children(self) -> None:
        """Kill the remaining children. The next heartbeat records what happened to their jobs."""
        self._pool_state.close()
        for slot in self._pool_state.slots:
            if _status(slot.pid) not in GONE:
                _kill(slot.pid)
            slot.job_pid = 0

    def _renew(self, job: Slot, frozen: bool) -> bool:
        if frozen:
            # Its lease is left to run out, so that another process can take the job.
            return attempts.holds(self._backends, job.attempt)
        phase = job.phase.decode(errors="ignore")
        return attempts.renew(self._backends, job.attempt, phase, job.fraction)

    def _running(self) -> Iterator[tuple[Slot, Slot]]:
        return ((slot, job) for slot in self._pool_state.slots if (job := slot.snapshot()))

    def _closing_for(self) -> float:
        since = self._pool_state.closing_since.value
        return time.monotonic() - since if since else -1

    def _register(self) -> None:
        # A child that dies is replaced at once, so it is not taken off the count.
        ready = (
            sum(slot.pid > 0 for slot in self._pool_state.slots) if self._closing_for() < 0 else 0
        )
        count, when = self._registerd
        if ready != count or (ready and time.monotonic() - when > self._settings.lease_seconds / 4):
            worker_registry.register(self._backends, self._id, ready)
            self._registerd = (ready, time.monotonic())


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _status(pid: int) -> str:
    try:
        return psutil.Process(pid).status() if pid else psutil.STATUS_DEAD
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD
