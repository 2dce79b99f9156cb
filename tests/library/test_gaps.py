"""Arrays mark a missing value with NaN, and a spec marks it with null."""

import numpy as np
import pandas as pd
import pytest

import neuroreel


def test_rows_with_a_gap_are_left_out():
    points = np.random.default_rng(0).normal(size=(30, 2))
    labels = pd.Series(["a", "b"] * 15, dtype="string")
    points[3, 1], labels[8] = np.nan, pd.NA
    spec = {"kind": "mlp.train", "dataset": {"points": points, "labels": labels}, "outputs": []}
    result = neuroreel.run(spec).result
    assert (result["rows_used"], result["classes"]) == (28, ["a", "b"])


def test_nan_is_refused_anywhere_else():
    with pytest.raises(neuroreel.InvalidRequestError) as refusal:
        neuroreel.run({"kind": "mlp.train", "dataset": {"name": "moons", "noise": np.nan}})
    assert list(refusal.value.fields) == ["/dataset/noise"]
