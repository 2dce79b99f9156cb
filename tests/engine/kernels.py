"""Which Numba kernels a process has loaded."""

import gc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from numba.core.dispatcher import Dispatcher


def kernels_loaded_by(*steps):
    """Run the steps in order, and return the kernels that each one adds."""
    # In this process, other tests have loaded kernels already.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return [fresh.submit(_added_by, step).result() for step in steps]


def _added_by(step):
    before = _loaded()
    step()
    return _loaded() - before


def _loaded():
    kernels = (each for each in gc.get_objects() if type(each) in Dispatcher.__subclasses__())
    return {f"{kernel.__name__}{types}" for kernel in kernels for types in kernel.signatures}
