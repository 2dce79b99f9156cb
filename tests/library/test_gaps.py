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


def test_nan_hides_a_unit_of_a_cue():
    stored = np.array([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]])
    cue = np.array([[1, 1, 1, np.nan, 0, np.nan]])
    spec = {"kind": "hopfield.recall", "patterns": {"values": stored}, "cues": {"values": cue}}
    (recall,) = neuroreel.run(spec | {"outputs": []}).result["recalls"]
    assert (recall["outcome"], recall["nearest"]) == ("exact", 1)
