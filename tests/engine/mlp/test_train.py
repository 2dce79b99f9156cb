import json
import re
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.jobs.mlp.train import load_training_data, train_model, with_test_rows
from neuroreel_engine.mlp.built_in import SHAPES
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer
from tests.engine.mlp import reference
from tests.engine.mlp.running import SMALL_VIEW, model_of, run, spec, with_file

EXAMPLES = Path(__file__).parents[3] / "examples"
XOR = {"points": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": ["same", "same", "other", "other"]}


def example(name):
    fields = json.loads((EXAMPLES / f"{name}.json").read_text(encoding="utf-8"))
    return {key: value for key, value in fields.items() if key not in ("kind", "outputs")}


def notes(output):
    return " ".join(output.result.notes)


def history(**fields):
    job = spec("train", outputs=["loss.png"], **fields)
    return train_model(job, load_training_data(job, Context())).history


@pytest.mark.parametrize("name", ["waves", "spirals", "annulus"])
def test_the_classic_sets_are_separated_after_all_their_steps(name):
    result = run("train", **example(f"classic-{name}")).result
    assert result.accuracy >= 0.999
    assert (result.steps, result.rows_used, result.classes) == (50_000, 10_000, (0, 1))


@pytest.mark.parametrize("name", SHAPES)
def test_default_settings_separate_every_set_for_twenty_seeds(name):
    for seed in range(20):
        assert run("train", dataset={"name": name}, seed=seed).result.accuracy >= 0.99


@pytest.mark.parametrize(
    ("name", "verdict", "note"),
    [
        ("no-hidden-layer", "not_separated", "boundary is straight"),
        ("one-hidden-layer", "separated", ""),
        ("three-moves", "separated", ""),
        ("loose-spirals", "separated", ""),
        ("tight-spirals", "not_separated", "Width is the likely obstacle"),
        ("annulus-width-2", "not_separated", "at least 3 units"),
        ("annulus-width-3", "separated", ""),
        ("intervals", "separated", ""),
        ("links", "separated", ""),
        ("cheating", "separated", "only by cheating"),
    ],
)
def test_each_example_of_the_lesson_ends_as_its_title_says(name, verdict, note):
    output = run("train", **example(f"olah-{name}"))
    assert output.result.verdict == verdict
    assert note in notes(output)


@pytest.mark.parametrize(
    "network", [{}, {"output": "sigmoid"}, {"hidden": [2, 5], "activation": ["gelu", "linear"]}]
)
def test_the_result_describes_the_saved_model(network):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(50, [1, 20, 300], (90, 3)), np.arange(90) % 3
    dataset = {"points": points.tolist(), "labels": labels.tolist()}
    output = run("train", dataset=dataset, network=network, training={"steps": 200})
    saved = model_of(output)
    assert_allclose([saved["input_mean"], saved["input_scale"]], [points.mean(0), points.std(0)])

    layers = [
        Layer(*map(np.array, (x["weights"], x["bias"])), x["activation"]) for x in saved["layers"]
    ]
    x = (points - points.mean(0)) / points.std(0)
    logits = reference.forward(layers, x)[1][-1]
    assert output.result.accuracy == np.mean(logits.argmax(axis=1) == labels)
    assert output.result.loss == pytest.approx(reference.loss(layers, x, labels))
    moved = [reference.forward(layers, x + 1e-20j * step)[0][-1] for step in np.eye(3)]
    stretches = np.linalg.svd(np.stack(moved, axis=1).imag * 1e20, compute_uv=False)
    assert output.result.max_stretch == pytest.approx(stretches.max())


def test_a_net_that_cannot_separate_still_draws_its_failure():
    output = run(
        "train",
        dataset={"name": "intervals"},
        network={"hidden": [1]},
        view=SMALL_VIEW,
        outputs=["warp.gif"],
    )
    assert (output.result.verdict, output.result.starts) == ("not_separated", 3)
    assert "at least 2 units" in notes(output)
    assert set(output.artifacts) == {"warp.gif", "model.json"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"training": {"steps": 0}}, "untrained"),
        ({"training": {"steps": 300, "l1": 1}}, "penalty"),
        ({"training": {"steps": 300, "learning_rate": 100}}, "overshoot"),
        ({"training": {"steps": 300}, "dataset": {"noise": 1}}, "noise"),
        ({"training": {"steps": 20}, "dataset": {"noise": 0.01}}, 'more "steps"'),
        ({"dataset": {"points": [[1], [1], [2]], "labels": [0, 1, 1]}}, "different classes"),
        ({"dataset": {"points": [[1], [1], [2]], "targets": [0, 1, 1]}}, "different targets"),
        ({"network": {"activation": "relu"}, "training": {"learning_rate": 1}}, "have died"),
        ({"dataset": XOR, "network": {"hidden": [1]}}, "Width is the likely obstacle"),
        ({"dataset": XOR, "training": {"test_share": 0.1}}, "too few rows"),
    ],
)
def test_notes_name_the_likely_cause(fields, cause):
    assert cause in notes(run("train", **fields))


def test_one_contradiction_is_not_blamed_for_many_errors():
    rng = np.random.default_rng(0)
    points = [[0, 0], [0, 0], *rng.normal(size=(500, 2)).tolist()]
    dataset = {"points": points, "labels": [0, 1, *rng.integers(2, size=500).tolist()]}
    said = notes(run("train", dataset=dataset, training={"steps": 300}))
    assert "may overlap" in said
    assert "same features" not in said


@pytest.mark.parametrize("is_ring", [False, True])
def test_a_narrow_layer_is_not_blamed_for_classes_that_overlap(is_ring):
    points = np.random.default_rng(0).normal(size=(1000, 2))
    labels = np.arange(1000) % 2
    ring = points / np.linalg.norm(points, axis=1, keepdims=True) * 6
    points[labels == 1] = (ring if is_ring else points + 1)[labels == 1]
    dataset = {"points": points.tolist(), "labels": labels.tolist()}
    output = run("train", dataset=dataset, network={"hidden": [1]}, training={"steps": 1000})
    assert ("Width is the likely obstacle" in notes(output)) == is_ring


def test_a_net_of_two_weights_is_not_said_to_memorize():
    x = np.linspace(-1, 1, 200)
    fields = {"network": {"hidden": [1]}, "training": {"test_share": 0.2, "steps": 1000}}

    def dataset(targets):
        return {"points": x[:, None].tolist(), "targets": targets.tolist()}

    trial = spec("train", dataset=dataset(x), **fields)
    test = with_test_rows(load_training_data(trial, Context()).dataset, trial).test
    x_with_an_odd_row = np.where(np.arange(200) == test.argmax(), 9, x)
    said = notes(run("train", dataset=dataset(x_with_an_odd_row), **fields))
    assert "may be chance" in said
    assert "has partly memorized" not in said


def test_a_fit_that_a_few_large_targets_carry_is_told_its_r2_on_the_test_rows():
    rng = np.random.default_rng(0)
    x = np.r_[50, 100, rng.uniform(0, 1, 38)]  # The split keeps the first two for training.
    dataset = {"points": x[:, None].tolist(), "targets": (x + rng.normal(size=40)).tolist()}
    result = (output := run("train", dataset=dataset, training={"test_share": 0.2})).result
    assert (result.verdict, result.test_r2 < 0.5) == ("fitted", True)
    assert "On the test rows R² is only" in notes(output)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "figure"), [("blobs", "accuracy"), ("peaks", "rmse")])
def test_curves_of_a_sample_of_the_rows_end_where_the_result_does(name, figure, seed):
    output = run(
        "train",
        dataset={"name": name, "points_per_class": 10_000, "noise": 0.8},
        training={"steps": 200, "test_share": 0.4, "restarts": 0, "early_stop": False},
        outputs=["history.csv"],
        seed=seed,
    )
    history = np.genfromtxt(
        BytesIO(output.artifacts["history.csv"]), delimiter=",", names=True, encoding="utf-8-sig"
    )
    for column in (figure, f"test_{figure}"):
        assert history[column][-1] == pytest.approx(getattr(output.result, column), abs=0.002)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
@pytest.mark.parametrize("activation", ["relu", "linear", "gelu"])
def test_divergence_fails_with_the_step_and_the_remedy(activation, optimizer):
    training = {"optimizer": optimizer, "learning_rate": 1e6}
    with pytest.raises(InputError, match=r'diverged at step \d.*Lower "learning_rate"') as caught:
        run("train", network={"activation": activation}, training=training)
    assert caught.value.pointer == "/training/learning_rate"


def test_the_step_named_is_the_one_that_diverged():
    def train(steps):
        training = {"optimizer": "sgd", "learning_rate": 0.05, "l2": 50, "steps": steps}
        return run("train", network={"activation": "linear"}, training=training | {"restarts": 0})

    with pytest.raises(InputError, match='lower "l2"') as caught:
        train(1000)
    step = int(re.search(r"step (\d+)", str(caught.value))[1])
    assert train(step - 1).result.steps == step - 1
    with pytest.raises(InputError, match=f"step {step}:"):
        train(step + 1)


@pytest.mark.parametrize("rate", [1e-30, 10, 1e4, 1e10, 1e30])
@pytest.mark.parametrize("activation", ["tanh", "relu", "sine", "softplus"])
@pytest.mark.parametrize("steps", [1, 30])
def test_any_learning_rate_gives_finite_numbers_or_names_itself(rate, activation, steps):
    fields = {
        "network": {"activation": activation},
        "training": {"learning_rate": rate, "steps": steps},
    }
    try:
        output = run("train", **fields)
    except InputError as error:
        reply = error.pointer
        assert reply == "/training/learning_rate"
    else:
        assert not re.search(rb"NaN|Infinity|null", output.artifacts["model.json"])
        assert np.isfinite([output.result.loss, output.result.max_stretch]).all()


@pytest.mark.parametrize("training", [{}, {"early_stop": False, "steps": 777, "test_share": 0.2}])
def test_recording_does_not_change_the_weights(training):
    plain = run("train", training=training)
    recorded = run("train", training=training, view=SMALL_VIEW, outputs=["training.gif"])
    assert recorded.artifacts["model.json"] == plain.artifacts["model.json"]
    assert recorded.result == plain.result


def test_history_spreads_over_a_run_that_stopped_early():
    kept, result = history(), run("train").result
    assert result.steps < 1000
    assert (kept.steps[0], kept.steps[-1]) == (0, result.steps)
    assert len(kept.steps) == len(kept.snapshots) == 120
    assert (kept.loss[-1], kept.quality[-1]) == (result.loss, result.accuracy)
    assert kept.test_loss is None


def test_history_is_densest_at_the_start_and_follows_the_test_rows():
    training = {"early_stop": False, "test_share": 0.2}
    kept = history(training=training)
    assert kept.steps[60] < 0.3 * kept.steps[-1]
    assert kept.test_quality[-1] == run("train", training=training).result.test_accuracy


def test_a_huge_net_keeps_fewer_snapshots():
    fields = {"network": {"hidden": [1024, 1024]}, "dataset": {"points_per_class": 2}}
    kept = history(training={"steps": 40, "batch_size": 1, "early_stop": False}, **fields)
    assert 2 <= len(kept.snapshots) <= 16


def test_only_the_seed_and_the_layers_decide_the_starting_weights():
    def start(seed=0, **fields):
        return model_of(run("train", seed=seed, **fields))["layers"]

    untrained = {"steps": 0}
    other = {"steps": 0, "learning_rate": 1, "batch_size": 3, "test_share": 0.5}
    assert start(training=untrained) == start(training=other, dataset={"name": "xor", "noise": 1})
    assert start(training=untrained) != start(seed=1, training=untrained)


def test_restarts_rescue_an_unlucky_start():
    def train(seed, restarts):
        return run("train", network={"hidden": [2] * 4}, training={"restarts": restarts}, seed=seed)

    unlucky = next(seed for seed in range(40) if train(seed, 0).result.verdict == "not_separated")
    result = train(unlucky, 20).result
    assert result.verdict == "separated"
    assert 1 < result.starts < 21


def test_test_rows_are_never_trained_on():
    rng = np.random.default_rng(0)
    dataset = {"points": rng.normal(size=(200, 8)).tolist(), "labels": [0, 1] * 100}
    output = run("train", dataset=dataset, training={"test_share": 0.5})
    assert output.result.accuracy >= 0.99
    assert output.result.test_accuracy < 0.7
    assert "memorized" in notes(output)


@pytest.mark.parametrize(("steps", "advice"), [(10, "wider layers"), (150, "fewer units")])
def test_notes_never_advise_both_a_larger_and_a_smaller_net(steps, advice):
    rng = np.random.default_rng(0)
    dataset = {"points": rng.normal(size=(400, 8)).tolist(), "labels": [0, 1] * 200}
    output = run("train", dataset=dataset, training={"test_share": 0.2, "steps": steps})
    assert output.result.verdict == "not_separated"
    assert re.findall("wider layers|fewer units", notes(output)) == [advice]


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e250, 0), (1, 1e15)])
def test_features_in_any_units_train_as_well(scale, shift):
    points = [[x * scale + shift, y, 7] for x, y in XOR["points"]]
    output = run("train", dataset=XOR | {"points": points})
    assert output.result.accuracy == 1
    assert model_of(output)["input_scale"] == [scale / 2, 0.5, 1]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([10, 2, 2.0, -1.5], "[-1.5, 2, 10]"),
        (["b", "a", "1", "b"], '["b", "a", "1"]'),
        ([True, False, True, True], "[false, true]"),
        ([1, "1", "x", 2], '["1", "x", "2"]'),
    ],
)
def test_labels_come_back_as_they_were_given(labels, classes):
    output = run("train", dataset=XOR | {"labels": labels}, training={"steps": 1})
    assert json.dumps(output.result.classes) == json.dumps(model_of(output)["classes"]) == classes


@pytest.mark.parametrize(("a", "b", "classes"), [(3, 12, (3, 12)), ("cat", "dog", ("cat", "dog"))])
def test_a_table_reports_its_columns_and_dropped_rows(a, b, classes):
    text = f"size,mass,kind\n1.5,3000,{a}\n1.7,,{a}\n1.1,3100,{a}\n2.5,5000,{b}\n2.9,5200,{b}\n"
    result = run("train", with_file(text), dataset={"upload": "file", "label": "kind"}).result
    assert (result.features, result.label, result.classes) == (("size", "mass"), "kind", classes)
    assert (result.rows_used, result.rows_dropped, result.accuracy) == (4, 1, 1)


def test_one_class_is_refused():
    with pytest.raises(InputError, match='Every row has the class "x"'):
        run("train", dataset=XOR | {"labels": ["x"] * 4})


def test_progress_only_rises_and_can_stop_a_long_run():
    seen = []

    def progress(phase, done):
        seen.append(done)
        if len(seen) == 5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        run("train", Context(progress=progress), training={"steps": 10**7, "early_stop": False})
    assert seen == sorted(seen)
    assert 0 < seen[-1] < 0.01


def test_scoring_many_rows_reports_progress_too():
    seen = []
    context = Context(progress=lambda phase, done: seen.append(phase))
    fields = {"dataset": {"points_per_class": 10_000}, "network": {"hidden": [512, 512]}}
    run("train", context, training={"steps": 0}, **fields)
    assert seen.count("training") >= 4


def with_rare_class(place):
    points = np.random.default_rng(0).normal(size=(5000, 2))
    points[:4] += place
    return {"points": points.tolist(), "labels": ["rare"] * 4 + ["usual"] * 4996}


def test_a_rare_class_that_the_accuracy_hides_is_named():
    output = run("train", dataset=with_rare_class(0), training={"steps": 500})
    assert output.result.verdict == "separated"
    assert 'The class "rare" has 0 of its 4 rows right' in notes(output)


def test_early_stopping_waits_for_a_rare_class():
    dataset = with_rare_class(2.5)
    model = model_of(run("train", dataset=dataset))
    assert run("predict", model=model, points=dataset["points"][:4]).result.labels == ("rare",) * 4


def test_a_sample_of_rows_whose_classes_alternate_holds_both():
    data = Dataset(np.arange(4000.0)[:, None], np.arange(4000) % 2, ("a", "b"), None).sample(2000)
    assert len(np.unique(data.points)) == 2000
    assert data.labels.mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("l2", [0, 0.01])
def test_notes_never_advise_a_closer_fit_to_noisy_rows(l2):
    dataset = {"name": "moons", "noise": 0.35, "points_per_class": 60}
    output = run("train", dataset=dataset, training={"test_share": 0.5, "l2": l2})
    assert "test rows" in notes(output)
    assert not re.search('Lower "l|wider|Widen|more "steps"', notes(output))
    assert ("memorized" in notes(output)) == (l2 == 0)


def test_the_history_file_ends_on_the_training_and_the_test_figures():
    fields = {"dataset": {"noise": 0.3}, "training": {"test_share": 0.5, "steps": 500}}
    output = run("train", outputs=["history.csv"], **fields)
    header, *_, last = output.artifacts["history.csv"].decode("utf-8-sig").splitlines()
    assert header == '"step","loss","accuracy","test_loss","test_accuracy"'
    step, loss, accuracy, _, test_accuracy = map(float, last.split(","))
    result = output.result
    assert (step, loss, accuracy) == (500, result.loss, result.accuracy)
    assert test_accuracy == result.test_accuracy != accuracy


def test_training_and_rendering_report_the_same_stages():
    fields = {"view": SMALL_VIEW, "outputs": ["separation.png", "stages.npz"]}
    trained = run("train", **fields)
    again = run("render", model=model_of(trained), dataset={}, **fields)
    stages = trained.result.stages
    assert stages == again.result.stages
    assert (stages[0].units, stages[-1].units, stages[-1].separation) == (2, 16, 1)
    assert np.load(BytesIO(again.artifacts["stages.npz"]))["shown"].shape == (len(stages), 1000, 2)
