import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale

from neuroreel_engine.errors import InputError
from neuroreel_engine.mlp.built_in import FUNCTIONS
from neuroreel_engine.mlp.optimizers import GradientDescent
from tests.engine.mlp.running import earlier_job, model_of, run, with_file

NOISY_SINE = {"name": "sine", "noise": 0.3, "points_per_class": 60}


def inline(points, targets):
    return {"points": np.asarray(points).tolist(), "targets": np.asarray(targets).tolist()}


def predicted(output, points):
    return np.array(run("predict", model=model_of(output), points=points.tolist()).result.values)


def table_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_default_settings_fit_every_set_for_twenty_seeds(name):
    for seed in range(20):
        result = run("train", dataset={"name": name}, seed=seed).result
        assert result.r2 >= 0.99
        assert (result.verdict, result.accuracy, result.classes) == ("fitted", None, ())


@pytest.mark.parametrize("rows", [300, 1500])
def test_noisy_friedman_is_predicted_as_well_as_by_scikit_learn_in_any_units(rows):
    points, targets = make_friedman1(rows + 1000, noise=1, random_state=rows)
    x, y = scale(points), scale(targets)
    peers = [
        MLPRegressor(hidden_layer_sizes=(16,) * 3, activation=name, max_iter=2000, random_state=0)
        for name in ("tanh", "relu")
    ]
    best = max(peer.fit(x[:rows], y[:rows]).score(x[rows:], y[rows:]) for peer in peers)
    for factor, shift in (1, 0), (1e-200, 0), (1e200, 0), (1, 1e9):
        output = run("train", dataset=inline(points[:rows], targets[:rows] * factor + shift))
        values = (predicted(output, points[rows:]) - shift) / factor
        assert r2_score(targets[rows:], values) >= best


def test_the_result_is_in_the_targets_own_units():
    points, targets = make_friedman1(200, noise=1, random_state=0)
    targets = 5000 + 300 * targets
    output = run("train", dataset=inline(points, targets), training={"steps": 100})
    values = predicted(output, points)
    assert output.result.r2 == pytest.approx(r2_score(targets, values))
    assert output.result.rmse == pytest.approx(root_mean_squared_error(targets, values))
    assert output.result.test_r2 is output.result.test_rmse is None


def test_test_rows_have_their_own_figures_and_no_say_in_training():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(100, 6)), rng.normal(size=100)
    memorizing = {"test_share": 0.3, "early_stop": False, "steps": 2000}
    output = run("train", dataset=inline(points, targets), training=memorizing)
    errors = abs(predicted(output, points) - targets)
    test = errors.argsort()[-30:]  # Pure noise is met only where it was memorized.
    assert output.result.r2 > 0.9999
    assert output.result.test_rmse == pytest.approx(np.sqrt(np.mean(errors[test] ** 2)), rel=1e-3)
    assert output.result.test_r2 < 0
    assert "memorized" in output.result.notes[-1]

    before = run("train", dataset=inline(points, targets), training={"test_share": 0.3})
    targets[test] += 100
    after = run("train", dataset=inline(points, targets), training={"test_share": 0.3})
    assert model_of(before) == model_of(after)


def test_early_stopping_keeps_a_fit_nearer_to_the_truth_than_going_on():
    x = np.linspace(-1, 1, 200)[:, None]
    stopped = run("train", dataset=NOISY_SINE, seed=1)
    full = run("train", dataset=NOISY_SINE, seed=1, training={"early_stop": False})
    errors = [np.std(predicted(each, x) - np.sin(2 * np.pi * x[:, 0])) for each in (stopped, full)]
    assert errors[0] < 0.8 * errors[1]
    assert stopped.result.steps < full.result.steps == 10_000
    assert "would memorize noise" in stopped.result.notes[-1]


def test_a_fitted_run_cools_sooner_and_ends_as_a_run_of_that_length_would():
    stopped = run("train", dataset={"name": "peaks"})
    assert 2000 < stopped.result.steps < 5000
    assert stopped.result.r2 > 0.9995
    planned = {"steps": stopped.result.steps, "early_stop": False}
    assert model_of(stopped) == model_of(run("train", dataset={"name": "peaks"}, training=planned))


@pytest.mark.parametrize("shape", [np.floor, lambda x: x + 0.3 * np.sin(4 * x)])
def test_stopping_early_does_not_leave_out_the_detail_on_a_trend(shape):
    x = np.linspace(0, 9.99, 300)
    assert np.corrcoef(x, shape(x))[0, 1] ** 2 > 0.99  # A straight line would be "fitted".
    data = inline(x[:, None], shape(x))
    output = run("train", dataset=data)
    assert np.median(abs(predicted(output, x[:, None]) - shape(x))) < 0.03
    assert model_of(output) == model_of(run("train", dataset=data, training={"early_stop": False}))


@pytest.mark.parametrize(("width", "advice"), [(2, "wider layers"), (16, "errors are to be")])
def test_notes_tell_too_few_units_from_noise(width, advice):
    dataset, training = {"name": "sine", "noise": 0.2}, {"early_stop": False, "restarts": 0}
    output = run("train", dataset=dataset, network={"hidden": [width]}, training=training)
    assert advice in output.result.notes[-1]


@pytest.mark.parametrize("activation", ["tanh", "relu", "gelu"])
def test_plain_gradient_descent_fits_a_curve_at_its_default_rate(activation):
    fields = {"network": {"activation": activation}, "training": {"optimizer": "sgd"}}
    assert run("train", dataset={"name": "sine"}, **fields).result.verdict == "fitted"


def test_a_few_points_are_met_exactly():
    points, targets = np.arange(5.0)[:, None], [3, -1, 4, 1, 5]
    output = run("train", dataset=inline(points, targets))
    assert_allclose(predicted(output, points), targets, atol=0.06)


def test_the_rate_falls_evenly_over_the_last_three_tenths():
    rates = GradientDescent("sgd", 6, 1, last_step=10).rates(np.arange(1, 11))
    assert_allclose(rates, [6] * 8 + [4, 2])


@pytest.mark.parametrize("dataset", [{"name": "sine"}, NOISY_SINE])
def test_the_history_ends_on_the_result_and_changes_no_weight(dataset):
    fields = {"dataset": dataset, "training": {"test_share": 0.2}}
    output = run("train", outputs=["history.csv"], **fields)
    first, *_, last = table_of(output.artifacts["history.csv"])
    assert list(first) == ["step", "loss", "rmse", "r2", "test_loss", "test_rmse", "test_r2"]
    assert (int(first["step"]), int(last["step"])) == (0, output.result.steps)
    for name in "loss", "rmse", "r2", "test_rmse", "test_r2":
        assert float(last[name]) == pytest.approx(getattr(output.result, name))
    assert model_of(output) == model_of(run("train", **fields))


def test_a_table_is_trained_on_drawn_again_and_predicted():
    text = "area,price\n" + "".join(f"{area},{1000 * area + 7}\n" for area in range(30, 90))
    output, context = earlier_job(with_file(text), dataset={"upload": "file", "target": "price"})
    assert (output.result.target, output.result.features) == ("price", ("area",))
    assert model_of(output)["version"] == 2
    assert run("render", context, model="job").result.rmse == pytest.approx(output.result.rmse)

    prediction = run("predict", context, model="job", upload="file", outputs=["predictions.csv"])
    rows = table_of(prediction.artifacts["predictions.csv"])
    assert list(rows[0]) == ["row", "value"]
    assert [float(row["value"]) for row in rows] == list(prediction.result.values)
    assert_allclose(prediction.result.values, 1000 * np.arange(30, 90) + 7, rtol=0.03)


def test_one_test_row_has_an_error_but_no_r2():
    dataset = inline(np.arange(10.0)[:, None], np.arange(10) % 2)
    result = run("train", dataset=dataset, training={"test_share": 0.1}).result
    assert result.test_r2 is None
    assert result.test_rmse > 0
    assert "nan" not in " ".join(result.notes)


def test_equal_targets_are_refused():
    with pytest.raises(InputError, match="Every row has the target 3"):
        run("train", dataset=inline([[1], [2]], [3, 3]))


def test_divergence_names_the_learning_rate():
    with pytest.raises(InputError, match=r'diverged.*Lower "learning_rate"'):
        run("train", dataset={"name": "sine"}, training={"optimizer": "sgd", "learning_rate": 50})
