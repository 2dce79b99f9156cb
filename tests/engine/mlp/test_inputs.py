"""What the first layer takes: scaled features, words and extra inputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_wine

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from tests.engine.mlp.running import LEFT_OR_RIGHT, model_of, run

TWO_SCALES = np.array([[0, 10], [4, 10], [0, 410], [4, 410]])


def scales(points, **fields):
    labels = (np.arange(len(points)) % 2).tolist()
    dataset = {"points": points.tolist(), "labels": labels, **fields}
    return model_of(run("train", dataset=dataset, training={"steps": 0}))["input_scale"]


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [("auto", [2, 200]), ("each", [2, 200]), ("together", [200, 200]), ("none", [1, 1])],
)
def test_each_scaling_is_recorded_in_the_model(scaling, expected):
    assert scales(TWO_SCALES, scaling=scaling) == expected


def test_by_default_pixels_share_one_scale_and_measurements_do_not():
    assert len(set(scales(load_digits().data))) == 1
    measurements = np.hstack([load_wine().data] * 2)
    assert_allclose(scales(measurements), measurements.std(axis=0))


def test_a_rare_flag_does_not_become_an_outlier():
    points = np.column_stack([np.arange(1000), np.arange(1000) == 0])
    assert scales(points)[1] == 0.5


def test_extra_inputs_follow_the_scaled_features_in_the_documented_order():
    weights = np.random.default_rng(0).normal(size=(12, 1))
    model = {
        "version": 2,
        "target": {"mean": 10, "scale": 3},
        "input_mean": [1, 1, 1],
        "input_scale": [2, 2, 2],
        "extra_inputs": ["sines", "squares", "products"],
        "layers": [{"weights": weights.tolist(), "bias": [0], "activation": "linear"}],
    }
    a, b, c = x = np.array([0.5, -1.25, 2])
    inputs = [*x, *x**2, a * b, a * c, b * c, *np.sin(np.pi * x)]
    result = run("predict", model=model, points=[(2 * x + 1).tolist()]).result
    assert_allclose(result.values, 10 + 3 * (inputs @ weights))


@pytest.mark.parametrize(("name", "extra"), [("annulus", "squares"), ("xor", "products")])
def test_the_right_extra_input_does_the_work_of_a_hidden_layer(name, extra):
    def train(*extra_inputs):
        network = {"hidden": [], "extra_inputs": extra_inputs}
        return run("train", dataset={"name": name}, network=network)

    plain, helped = train(), train(extra)
    assert (plain.result.verdict, helped.result.verdict) == ("not_separated", "separated")
    assert run("render", model=model_of(helped), dataset={"name": name}).result.accuracy == 1
    assert (model_of(plain)["version"], model_of(helped)["version"]) == (1, 2)


WITH_WORDS = {
    "version": 2,
    "target": {},
    "features": ["sex", "age", "deck"],
    "categories": {"sex": ["female", "male"], "deck": ["1", "A"]},
    "layers": [{"weights": [[100], [200], [1], [0], [0.5]], "bias": [0], "activation": "linear"}],
}


def test_points_give_words_where_the_model_has_them():
    points = [["male", 30, "A"], [" Female", 4, 1], ["female", "7", "1"]]
    assert run("predict", model=WITH_WORDS, points=points).result.values == (230.5, 104, 107)


@pytest.mark.parametrize(
    ("point", "message", "pointer"),
    [
        (["boy", 3, "A"], 'never saw "boy". It knows "female" and "male"', "/points/1/0"),
        (["male", "old", "A"], 'number here, not "old"', "/points/1/1"),
        (["male", "NaN", "A"], 'number here, not "NaN"', "/points/1/1"),
    ],
)
def test_a_wrong_cell_is_named_with_its_place(point, message, pointer):
    with pytest.raises(InputError, match=message) as caught:
        run("predict", model=WITH_WORDS, points=[["male", 30, "A"], point])
    assert caught.value.pointer == pointer


def test_a_model_of_version_1_has_only_the_fields_of_version_1():
    fields = ["version", "classes", "input_mean", "input_scale", "layers"]
    assert list(model_of(run("train", training={"steps": 0}))) == fields


def test_too_many_products_are_refused_before_they_are_made():
    dataset = {"points": np.eye(2, 200).tolist(), "labels": [0, 1]}
    with pytest.raises(InputError, match="20,100 features") as caught:
        run("train", dataset=dataset, network={"extra_inputs": ["products"]})
    assert caught.value.pointer == "/network/extra_inputs"


@pytest.mark.parametrize("field", ["labels", "features"])
def test_a_long_name_in_the_data_is_refused(field):
    dataset = {"points": [[0, 1], [1, 0]], "labels": [0, 1], field: ["a", "b" * 201]}
    with pytest.raises(InputError, match=r'name "b+…" is too long.*NEUROREEL_MAX_NAME_LENGTH'):
        run("train", dataset=dataset)


def test_a_long_class_is_refused_and_counts_as_memory_where_it_is_allowed():
    fields = {
        "model": LEFT_OR_RIGHT | {"classes": ["left", "r" * 100_000]},
        "points": [[1, 0]] * 12_000,
        "outputs": ["predictions.csv"],
    }
    with pytest.raises(InputError, match="100,000 characters in a name"):
        run("predict", **fields)
    with pytest.raises(InputError, match="working memory"):
        run("predict", Context(limits=Limits(max_name_length=100_000)), **fields)


def test_predictions_past_the_first_part_of_the_rows_are_in_the_file():
    x = np.linspace(-1, 0.01, 70_000)
    points = np.column_stack([x, x]).tolist()
    output = run("predict", model=LEFT_OR_RIGHT, points=points, outputs=["predictions.csv"])
    row, label, _, chance = output.artifacts["predictions.csv"].splitlines()[-1].split(b",")
    assert (row, label) == (b"70000", b'"right"')
    assert float(chance) == pytest.approx(1 / (1 + np.exp(-0.02)))
    assert len(output.result.labels) == len(output.result.probabilities) == 1000
