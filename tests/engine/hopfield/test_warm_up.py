"""No job has to compile a kernel after the warm-up."""

import io
from itertools import product

import numpy as np

from neuroreel_engine.jobs.hopfield.warm_up import warm_up
from tests.engine.hopfield.running import RULES, WEIGHTED, random_patterns, recall
from tests.engine.kernels import kernels_loaded_by


def varied_jobs():
    sizes = ((2, 16), (20, 16), (30, 600))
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


def test_jobs_need_no_kernel_that_warming_up_did_not_load():
    before, added = kernels_loaded_by(warm_up, varied_jobs)
    assert before
    assert not added
