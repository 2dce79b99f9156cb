"""A worker: a warden process, which forks Celery's parent, which forks the pool children."""

import logging
import multiprocessing
import os
import signal
import time
from contextlib import closing

from neuroreel_engine.compiling import make_cache_folder
from neuroreel_workers.logs import configure_logging
from neuroreel_workers.periodic import repeating
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.migrations import migrate
from neuroreel_workers.worker.pool import run_pool
from neuroreel_workers.worker.slots import PoolState
from neuroreel_workers.worker.warden import Warden

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.2
WATCH_SECONDS = 0.05


def run_worker(settings: Settings) -> int:
    """Work until SIGTERM or SIGINT, and return the exit status. Call it before starting threads."""
    configure_logging(settings)
    pool_state = PoolState(settings.workers)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, pool_state.close)
    make_cache_folder()
    migrate(settings)
    celery = multiprocessing.get_context("fork").Process(
        target=run_pool, args=(settings, pool_state, os.getpid())
    )
    celery.start()
    with closing(Backends(settings)) as backends:
        warden = Warden(backends, pool_state)
        with repeating("heartbeat", warden.heartbeat, HEARTBEAT_SECONDS, last_round=True):
            try:
                while celery.is_alive() and not warden.is_done():
                    warden.enforce_deadlines()
                    time.sleep(WATCH_SECONDS)
                stop_was_requested = bool(pool_state.closing_since.value)
            finally:
                # Celery holds nothing worth saving, and its own shutdown waits for the broker.
                celery.kill()
                celery.join()
                warden.kill_children()
    if not stop_was_requested:
        log.error("Celery's parent process ended with status %s.", celery.exitcode)
    return 0 if stop_was_requested else 1
