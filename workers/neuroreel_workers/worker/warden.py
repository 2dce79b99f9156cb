"""Keeping the leases of a worker's jobs, and stopping those that must stop.

The warden is a separate process. A thread in the job's process could not run while a long library
call holds the interpreter's lock, so it could neither renew the lease nor stop the job.
"""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import psutil

from neuroreel_workers.periodic import Stopwatch
from neuroreel_workers.store import attempts, worker_registry
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.tables import new_id
from neuroreel_workers.worker.slots import PoolState, Slot, StopReason
from neuroreel_workers.worker.stopped_attempts import record_stop

log = logging.getLogger(__name__)

# A job that has not stopped this long after it was asked to is killed.
GRACE_SECONDS = 0.8
# A process that stays frozen this long is replaced, and a Celery this silent takes no work.
FROZEN_SECONDS = 3
GONE = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)


class Warden:
    def __init__(
        self,
        backends: Backends,
        pool_state: PoolState,
        celery_pid: int,
        on_ready: Callable[[], None],
    ) -> None:
        self._backends = backends
        self._settings = backends.settings
        self._pool_state = pool_state
        self._id = new_id("worker")
        self._celery_pid = celery_pid
        self._on_ready = on_ready
        self._registered = (0, 0.0)  # How many processes, and when.
        self._running_times, self._frozen_times = Stopwatch(), Stopwatch()

    def enforce_deadlines(self) -> None:
        """Stop and kill jobs. This needs no database, so it also works during an outage."""
        running = list(self._running())
        seconds = self._running_times.read(
            [job.ticket for _, job in running], [job.ticket for _, job in running if job.waiting]
        )
        for slot, job in running:
            is_overdue = job.reason and time.monotonic() - job.stop_asked > GRACE_SECONDS
            if is_overdue or _status(job.job_pid) in GONE:
                if slot.ticket == job.ticket:
                    # The job ends now, even if a hung disk keeps its process from exiting.
                    _kill(job.job_pid)
                    slot.job_pid = 0
            elif seconds[job.ticket] > self._settings.max_job_seconds:
                slot.ask_to_stop(job.ticket, StopReason.OUT_OF_TIME)
            elif self._closing_for() > self._settings.shutdown_seconds:
                slot.ask_to_stop(job.ticket, StopReason.HAND_BACK)

    def kill_frozen(self) -> bool:
        """Kill the processes that stay frozen. Return whether Celery's parent is one of them."""
        pids = [self._celery_pid, *(slot.pid for slot in self._pool_state.slots)]
        times = self._frozen_times.read(filter(_is_frozen, pids))
        frozen = [pid for pid, seconds in times.items() if seconds > FROZEN_SECONDS]
        for pid in frozen:
            log.warning("Process %d is frozen. It is being replaced.", pid)
            _kill(pid)
        return self._celery_pid in frozen

    def heartbeat(self) -> None:
        """Renew leases, write progress, notice canceled jobs, and record dead children."""
        for slot, job in self._running():
            if _status(job.job_pid) in GONE:
                record_stop(self._backends, job.attempt, job.reason)
                if slot.ticket == job.ticket:
                    slot.release()
            elif not attempts.renew(self._backends, job.attempt, *job.progress):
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
        for slot in self._pool_state.slots:
            _kill(slot.pid)
            slot.pid = slot.job_pid = 0

    def _running(self) -> Iterator[tuple[Slot, Slot]]:
        return ((slot, job) for slot in self._pool_state.slots if (job := slot.snapshot()))

    def _closing_for(self) -> float:
        since = self._pool_state.closing_since.value
        return time.monotonic() - since if since else -1

    def _register(self) -> None:
        now, state = time.monotonic(), self._pool_state
        is_open = self._closing_for() < 0 and now - state.last_listening.value < FROZEN_SECONDS
        # A child that dies is replaced at once, so it is not taken off the count.
        ready = sum(is_open and slot.pid > 0 and not _is_frozen(slot.pid) for slot in state.slots)
        count, when = self._registered
        if ready != count or (ready and now - when > self._settings.lease_seconds / 4):
            worker_registry.register(self._backends, self._id, ready)
            self._registered = (ready, now)
            if ready:
                self._on_ready()


def _kill(pid: int) -> None:
    if _status(pid) not in GONE:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _is_frozen(pid: int) -> bool:
    return _status(pid) == psutil.STATUS_STOPPED


def _status(pid: int) -> str:
    try:
        return psutil.Process(pid).status() if pid else psutil.STATUS_DEAD
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD
