"""Rendering and predicting, with a job's model or with one from elsewhere."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier

from neuroreel_engine.errors import InputError
from tests.engine.mlp.running import LEFT_OR_RIGHT, SMALL_VIEW, earlier_job, run, with_file

TABLE = "size,mass,kind\n1.5,3000,cat\n1.1,3100,cat\n2.5,5000,dog\n2.9,5200,dog\n"
NAMED = LEFT_OR_RIGHT | {"features": ["x", "y"]}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("theirs", "ours"), [("relu", "relu"), ("tanh", "tanh"), ("logistic", "sigmoid")]
)
def test_probabilities_match_scikit_learn(theirs, ours, classes):
    points = np.random.default_rng(0).normal(size=(600, 3))
    labels = (abs(points[:, 0]) * 3).astype(int) % classes * 10
    net = MLPClassifier((8, 5), theirs, max_iter=30, learning_rate_init=0.05, random_state=0)
    net.fit(points, labels)
    names = [ours, ours, "softmax" if classes > 2 else "sigmoid"]
    layers = [
        {"weights": weights.tolist(), "bias": bias.tolist(), "activation": name}
        for weights, bias, name in zip(net.coefs_, net.intercepts_, names, strict=True)
    ]
    model = {"classes": net.classes_.tolist(), "layers": layers}
    result = run("predict", model=model, points=points.tolist()).result
    assert_allclose(result.probabilities, net.predict_proba(points), atol=1e-12)
    assert list(result.labels) == net.predict(points).tolist()

    dataset = {"points": points.tolist(), "labels": labels.tolist()}
    rendered = run("render", model=model, dataset=dataset).result
    assert rendered.accuracy == net.score(points, labels)
    chances = net.predict_proba(points)[np.arange(600), labels // 10]
    assert rendered.loss == pytest.approx(-np.log(chances).mean())


@pytest.mark.parametrize(
    "fields",
    [
        {"dataset": {"name": "annulus", "noise": 0.1}, "seed": 5, "training": {"test_share": 0.3}},
        {"dataset": {"points": [[0.1], [2], [5]], "labels": [2.5, True, 1]}},
        {"dataset": {"upload": "file"}, "network": {"output": "sigmoid"}},
    ],
)
def test_rendering_a_job_with_the_same_view_gives_the_same_bytes(fields):
    outputs = ["warp.gif", "stages.png", "boundary.svg", "stages.npz", "model.json"]
    shown = {"view": SMALL_VIEW, "outputs": outputs}
    trained, context = earlier_job(with_file(TABLE), **fields, **shown)
    rendered = run("render", context, model="job", **shown)
    assert rendered.artifacts == trained.artifacts
    assert rendered.result.loss == trained.result.loss


def test_rendering_a_job_whose_table_is_gone_says_so():
    _, context = earlier_job(with_file(TABLE), dataset={"upload": "file"})
    with pytest.raises(InputError, match="has been deleted"):
        run("render", replace(context, uploads={}), model="job")


@pytest.mark.parametrize(
    "dataset",
    [
        {"points": [[1, 0], [-1, 0]], "labels": ["right", "left"]},
        {"points": [[1, 0]], "labels": ["right"]},
        {"points": [[-5, 1], [5, -1]], "labels": ["right", "left"], "features": ["y", "x"]},
        {"points": [[-5, 1], [5, -1]], "labels": ["right", "left"], "features": ["Y", "X "]},
        {"upload": "file"},
    ],
)
def test_new_data_is_matched_to_the_model_by_name(dataset):
    context = with_file("side,y,x\nRight,-5.5,1.5\nLeft,5.5,-1.5\n")
    shown = {"view": SMALL_VIEW, "outputs": ["stages.png"]}
    assert run("render", context, model=NAMED, dataset=dataset, **shown).result.accuracy == 1


def test_points_are_never_taken_for_inputs_of_other_names():
    dataset = {"points": [[-5, 1]], "labels": ["right"], "features": ["y", "across"]}
    with pytest.raises(InputError, match='takes "x" and "y", but the points have "y" and "across"'):
        run("render", model=NAMED, dataset=dataset)


@pytest.mark.parametrize(
    ("features", "header"), [(["x", "y"], ""), (["column A", "column B"], "side,x,y\n")]
)
def test_a_table_is_drawn_by_the_order_of_its_columns_where_names_are_lacking(features, header):
    context = with_file(header + "right,1.5,-5.5\nleft,-1.5,5.5\n" * 2)
    model = LEFT_OR_RIGHT | {"features": features}
    result = run("render", context, model=model, dataset={"upload": "file"}).result
    assert result.accuracy == 1
    assert "as the model's inputs, in that order" in result.notes[0]


def test_a_built_in_set_takes_the_models_classes_in_order():
    result = run("render", model=LEFT_OR_RIGHT, dataset={"name": "blobs"}).result
    assert (result.classes, result.accuracy) == (("left", "right"), 0)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"name": "links"}, "takes 2 inputs, but each point has 3"),
        (
            {"points": [[1, 0]], "labels": ["up"]},
            '"up", but the model knows only "left" and "right"',
        ),
        ({"points": [[1e200, 0]], "labels": ["left"]}, "Feature 1 has a value too far"),
    ],
)
def test_data_that_does_not_suit_the_model_is_refused(dataset, message):
    with pytest.raises(InputError, match=message):
        run("render", model=LEFT_OR_RIGHT, dataset=dataset)


def test_weights_that_would_overflow_are_refused():
    model = LEFT_OR_RIGHT | {"layers": [LEFT_OR_RIGHT["layers"][0] | {"weights": [[1e308]] * 2}]}
    with pytest.raises(InputError, match="layer 1 could overflow"):
        run("predict", model=model, points=[[5, -5]])


def test_an_uploaded_model_may_have_a_byte_order_mark():
    context = with_file("\ufeff" + json.dumps(LEFT_OR_RIGHT))
    result = run("predict", context, model={"upload": "file"}, points=[[1, 0]]).result
    assert result.labels == ("right",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE, "Invalid JSON"),
        (json.dumps(LEFT_OR_RIGHT | {"version": 3}), "at /version"),
        (json.dumps(LEFT_OR_RIGHT).replace("[[2]", "[[NaN]"), "at /layers/0/weights/0/0"),
    ],
)
def test_a_faulty_model_file_is_refused_with_the_place(text, message):
    with pytest.raises(InputError, match=message):
        run("predict", with_file(text), model={"upload": "file"}, points=[[1, 0]])


def test_the_result_lists_a_thousand_rows_and_the_csv_all():
    x = np.linspace(-3, 3, 1500)
    points = np.c_[x, x].tolist()
    output = run("predict", model=LEFT_OR_RIGHT, points=points, outputs=["predictions.csv"])
    assert (len(output.result.labels), output.result.rows_used) == (1000, 1500)
    text = output.artifacts["predictions.csv"].decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["label"] for row in rows] == ["left"] * 750 + ["right"] * 750
    assert_allclose([float(row["p(right)"]) for row in rows], 1 / (1 + np.exp(-2 * x)), rtol=1e-6)


def test_a_table_is_predicted_by_column_name_and_keeps_its_row_numbers():
    context = with_file("y,note,x\n1.5,a,-2.5\n2.5,b,\n-3.5,c,4.5\n")
    result = run("predict", context, model=NAMED, upload="file").result
    assert (result.rows, result.labels, result.rows_dropped) == ((2, 4), ("left", "right"), 1)


def test_a_job_predicts_in_the_users_own_units():
    _, context = earlier_job(with_file(TABLE), dataset={"upload": "file"})
    result = run("predict", context, model="job", points=[[2.8, 5100], [1.2, 3050]]).result
    assert result.labels == ("dog", "cat")
