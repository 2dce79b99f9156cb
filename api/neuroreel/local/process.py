"""Making the caller's process compute as a worker does, for the length of one job."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock

import numpy as np
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before its threads are limited)
from numba import config
from numba.core.event import Event, Listener, install_listener
from threadpoolctl import OpenBLASController, threadpool_limits

from neuroreel.errors import NeuroreelError
from neuroreel_engine.compiling import CacheFolderError, use_cache_folder
from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.specs.base import JobSpec

log = logging.getLogger(__name__)

# These settings, and matplotlib's, belong to the whole process. If two threads changed them at
# once, the last to finish would put back the wrong values. So jobs take turns.
_TURN = RLock()


class _CompileNotice(Listener):
    """Says once why a job is slow. Numba does not call this for code that is in the cache."""

    given = False

    def on_start(self, event: Event) -> None:
        if not self.given:
            self.given = True
            log.warning("Neuroreel is compiling what this job needs. Later runs start at once.")

    def on_end(self, event: Event) -> None:
        pass


@contextmanager
def worker_settings() -> Iterator[Callable[[JobSpec, Context], JobOutput]]:
    """Give the function that runs a job. Every setting is put back when the block ends."""
    with _TURN, _engine_cache_folder(), install_listener("numba:compile", _CompileNotice()):
        # Each kernel reads the cache setting when it is imported.
        from neuroreel_engine import kinds

        # A caller's `np.seterr(all="raise")` must not stop a job at a harmless underflow.
        with _one_blas_thread(), np.errstate(all="ignore"):
            yield kinds.run


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """More threads may add numbers in another order, and change the last bits of a result.

    This reaches only the libraries that are already loaded.
    """
    # If another Python thread has set a limit, threadpoolctl would silently ignore ours.
    OpenBLASController.clear_controlling_thread(force=True)
    with threadpool_limits(1):
        yield


@contextmanager
def _engine_cache_folder() -> Iterator[None]:
    callers_folder = config.CACHE_DIR  # type: ignore[attr-defined]
    try:
        use_cache_folder()
        yield
    except CacheFolderError as error:
        raise NeuroreelError(str(error)) from None
    finally:
        config.CACHE_DIR = callers_folder  # type: ignore[attr-defined]
