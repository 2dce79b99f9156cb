"""No job has to compile a kernel after the warm-up."""

import gc
import io
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from numba.core.dispatcher import Dispatcher

from neuroreel_engine.jobs.hopfield.warm_up import warm_up
from tests.engine.hopfield.running import RULES, WEIGHTED, random_patterns, recall


def loaded():
    kernels = (each for each in gc.get_objects() if type(each) in Dispatcher.__subclasses__())
    return {f"{kernel.__name__}{types}" for kernel in kernels for types in kernel.signatures}


def loaded_by_jobs():
    warm_up()
    before, sizes = loaded(), ((2, 16), (20, 16), (30, 600))
    for rule, size, update, temperature in product(RULES, sizes, ("sync", "async"), (0, 1)):
        dynamics = {
            "update": update,
            "temperature": temperature * (rule in WEIGHTED),
            "max_steps": 2,
        }
        recall(patterns=random_patterns(*size), rule=rule, dynamics=dynamics)
    for version, rule in (1, "hebb"), (2, "continuous"):
        by_column = np.asfortranarray(np.tri(3, 20)[:, None])
        np.savez(file := io.BytesIO(), version=version, rule=rule, patterns=by_column)
        recall(memory={"upload": "memory"}, files={"memory": file.getvalue()})
    return before, loaded() - before


def test_jobs_need_no_kernel_that_warming_up_did_not_load():
    # In this process, other tests have loaded kernels already.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        before, added = fresh.submit(loaded_by_jobs).result()
    assert before
    assert not added
