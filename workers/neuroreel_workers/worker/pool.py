"""Celery's parent process and its pool children."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from functools import cache

import billiard
import psutil
from celery import signals
from celery.utils.log import current_process_index
from threadpoolctl import threadpool_limits

from neuroreel_engine import compiling
from neuroreel_engine.limits import MIB
from neuroreel_workers.errors import BackendError
from neuroreel_workers.queue.broker import WAKE_TASK, celery_app
from neuroreel_workers.settings import Settings
from neuroreel_workers.store import attempts
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.worker.slots import PoolState, Slot

log = logging.getLogger(__name__)

# A pool child that has grown by more is replaced. Nothing else makes every library return memory.
KEPT_BYTES = 256 * MIB
# How often Celery tells the warden that it listens for wake-ups.
LISTENING_SECONDS = 0.1


def run_pool(settings: Settings, pool_state: PoolState) -> None:
    """Warm up once, so that every forked child starts ready, and then run Celery."""
    threading.Thread(target=_exit_with_warden, daemon=True).start()
    warm_up()
    app = celery_app(settings)
    most_memory = _memory() + KEPT_BYTES

    @cache
    def backends() -> Backends:
        return Backends(settings)

    def own_slot() -> Slot:
        slot: Slot = pool_state.slots[current_process_index(base=0)]
        return slot

    def wake() -> None:
        # Celery would let SIGTERM end a child in the middle of a job.
        handler = signal.signal(signal.SIGTERM, pool_state.close)
        own_slot().busy = True
        try:
            _run_queued_jobs(backends(), pool_state, own_slot(), most_memory)
        finally:
            own_slot().busy = False
            signal.signal(signal.SIGTERM, handler)

    def start_child(**_: object) -> None:
        backends()
        own_slot().busy, own_slot().pid = False, os.getpid()

    def note_listening() -> None:
        pool_state.last_listening.value = time.monotonic()

    app.task(wake, name=WAKE_TASK)
    signals.worker_process_init.connect(start_child, weak=False)
    signals.setup_logging.connect(_keep_our_logging)
    app.finalize()
    app.log.setup()
    controller = app.WorkController(
        concurrency=settings.workers,
        pool_cls="prefork",
        max_memory_per_child=most_memory // 1024,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    # This timer stands still while the broker is away.
    controller.timer.call_repeatedly(LISTENING_SECONDS, note_listening)
    controller.start()


def warm_up() -> None:
    # There is a process for each core, so each needs one thread. NumPy reads these on import.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    compiling.warm_up()
    threadpool_limits(1)  # For a library that was loaded before the variables were set.
    # Python's collector writes to every object, which would copy all the memory into each child.
    gc.collect()
    gc.freeze()


def _keep_our_logging(**_: object) -> None:
    """Celery leaves logging alone as long as its signal has a receiver."""
    billiard.get_logger().propagate = True
    # We log each child's death with its job's id. Celery would add a useless traceback.
    logging.getLogger("celery.worker.request").setLevel(logging.CRITICAL)


def _run_queued_jobs(
    backends: Backends, pool_state: PoolState, slot: Slot, most_memory: int
) -> None:
    """Run jobs until none is left, the worker is closing, or Celery is to replace this child."""
    # The engine may be imported only once `warm_up` has said where Numba's cache is.
    from neuroreel_workers.worker.runner import Runner

    def may_claim() -> bool:
        leases_are_kept = time.monotonic() - pool_state.last_heartbeat.value < lease
        # The slot stays taken until the warden has recorded the death of its previous child.
        return leases_are_kept and not slot.ticket and not pool_state.closing_since.value

    lease = backends.settings.lease_seconds
    try:
        while may_claim() and (claim := attempts.claim(backends)):
            Runner(backends, slot, claim).run()
            if _memory() > most_memory:
                return
    except BackendError as error:
        log.warning("No job could be claimed: %s", error.with_cause)


def _memory() -> int:
    return psutil.Process().memory_info().rss


def _exit_with_warden() -> None:
    """If the warden is killed, kill the pool children and exit."""
    # This waits on a pipe. A thread that polled could hold a library's lock during a fork.
    warden = multiprocessing.parent_process()
    assert warden
    warden.join()
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)
