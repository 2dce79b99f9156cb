"""The mathematics can be used alone, and so can the specs."""

import subprocess
import sys

import numpy as np
import pytest

from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.history import history_of
from neuroreel_engine.mlp.initialization import Architecture
from neuroreel_engine.mlp.optimizers import GradientDescent
from neuroreel_engine.mlp.training import DivergenceError, TrainingPlan, best_run

XOR = Dataset(
    np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1]), ("same", "other"), None
)
NETWORK = Architecture((2, 8, 2), ("relu", "softmax"))


def test_a_network_is_trained_from_arrays_alone():
    plan = TrainingPlan(NETWORK, GradientDescent("adam", 0.01, 8), steps=500, checkpoints=5)
    run, starts = best_run(XOR, plan)
    history = history_of(run.checkpoints, XOR, None)
    assert run.model.predict(XOR.points).tolist() == [0, 0, 1, 1]
    assert (starts, len(history.steps), history.steps[-1]) == (1, 5, 500)
    assert history.loss[-1] < history.loss[0] / 10


def test_divergence_names_its_step():
    with pytest.raises(DivergenceError) as caught:
        best_run(XOR, TrainingPlan(NETWORK, GradientDescent("sgd", 1e30, 8), steps=500))
    assert caught.value.step == 1


def test_checking_a_specs_limits_loads_neither_numba_nor_matplotlib():
    script = """
import sys
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC
SPEC.validate_python({"kind": "mlp.train", "outputs": ["training.gif"]}).check_limits(Limits())
sys.exit(" ".join({"numba", "matplotlib"} & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
