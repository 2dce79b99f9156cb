"""A worker: a warden process, which forks Celery's parent, which forks the pool children."""

import logging
import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import closing

from neuroreel_engine.compiling import make_cache_folder
from neuroreel_workers.logs import configure_logging
from neuroreel_workers.periodic import repeating
from neuroreel_workers.queue.broker import check_broker
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.migrations import migrate
from neuroreel_workers.worker.pool import run_pool
from neuroreel_workers.worker.slots import PoolState
from neuroreel_workers.worker.warden import Warden

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.2
WATCH_SECONDS = 0.05


def run_worker(settings: Settings, on_ready: Callable[[], None] = lambda: None) -> int:
    """Work until SIGTERM or SIGINT, and return the exit status. Call it before starting threads.

    `on_ready` is called each time that the worker registers as ready for jobs.
    """
    configure_logging(settings)
    pool_state = PoolState(settings.workers)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, pool_state.close)
    make_cache_folder()
    migrate(settings)
    check_broker(settings)
    while not pool_state.closing_since.value:
        if not _watch_pool(settings, pool_state, on_ready):
            return 1
    return 0


def _watch_pool(settings: Settings, pool_state: PoolState, on_ready: Callable[[], None]) -> bool:
    """Run Celery until the worker closes or Celery freezes. Return False if it ends by itself."""
    celery = multiprocessing.get_context("fork").Process(
        target=run_pool, args=(settings, pool_state)
    )
    celery.start()
    assert celery.pid
    with closing(Backends(settings)) as backends:
        warden = Warden(backends, pool_state, celery.pid, on_ready)
        with repeating("heartbeat", warden.heartbeat, HEARTBEAT_SECONDS, last_round=True):
            try:
                while not (warden.is_done() or warden.kill_frozen()):
                    if not (celery.is_alive() or pool_state.closing_since.value):
                        log.error("Celery's parent process ended with status %s.", celery.exitcode)
                        pool_state.close()
                        return False
                    warden.enforce_deadlines()
                    time.sleep(WATCH_SECONDS)
            finally:
                # Celery holds nothing worth saving, and its own shutdown waits for the broker.
                celery.kill()
                celery.join()
                warden.kill_children()
    return True
