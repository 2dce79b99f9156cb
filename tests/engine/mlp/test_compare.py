"""`mlp.compare`: its runs are the jobs that they stand for, and its pictures show each one."""

import csv
import json
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from neuroreel_engine import kinds
from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.figures.comparison.warps import in_step
from neuroreel_engine.jobs.mlp import pictures
from neuroreel_engine.jobs.mlp.model_file import write_model
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC
from tests.engine.figures.warp.pixels import frames_of, picture_of, where
from tests.engine.figures.warp.texts import written

EXAMPLES = Path(__file__).parents[3] / "examples"
PICTURES = ["training.gif", "boundary.png", "loss.png", "warp.gif"]
TWINS = [{"name": "a"}, {"name": "b"}]
DIVERGING = {
    "name": "wild",
    "network": {"activation": "linear"},
    "training": {"optimizer": "sgd", "learning_rate": 1e4},
}


def spec_of(runs=TWINS, **fields):
    defaults = {"kind": "mlp.compare", "training": {"steps": 8}, "outputs": []}
    return SPEC.validate_python(defaults | {"runs": runs, **fields})


def compare(runs=TWINS, **fields):
    return kinds.run(spec_of(runs, **fields))


@pytest.mark.parametrize("name", ["moons", "peaks"])
def test_a_run_has_the_weights_and_result_of_its_spec_alone(monkeypatch, name):
    shared = {
        "dataset": {"name": name, "noise": 0.2, "points_per_class": 50},
        "network": {"hidden": [5, 4]},
        "training": {"steps": 150, "test_share": 0.3},
    }
    changes = [
        {},
        {"training": {"optimizer": "sgd", "l2": 0.01}},
        {"network": {"activation": "relu", "extra_inputs": ["squares"]}, "seed": 9},
        {"dataset": {"noise": 0.05}},
    ]
    trained, draw_runs = [], pictures.draw_runs
    monkeypatch.setattr(
        pictures, "draw_runs", lambda *given: trained.extend(given[1]) or draw_runs(*given)
    )
    runs = [{"name": str(number), **change} for number, change in enumerate(changes)]
    results = compare(runs, seed=3, outputs=["loss.png"], **shared).result.runs
    for change, run, result in zip(changes, trained, results, strict=True):
        parts = {part: fields | change.get(part, {}) for part, fields in shared.items()}
        parts["training"] |= {"early_stop": False, "restarts": 0}
        spec = {"kind": "mlp.train", "seed": change.get("seed", 3), "outputs": [], **parts}
        alone = kinds.run(SPEC.validate_python(spec))
        assert write_model(run.model) == alone.artifacts["model.json"]
        assert result.model_dump(exclude={"name", "diverged"}) == alone.result.model_dump()


def test_by_default_every_run_takes_all_its_steps_from_one_start():
    runs = [{"name": "soon right"}, {"name": "never right", "network": {"hidden": []}}]
    results = compare(runs, dataset={"name": "xor"}, training={"steps": 1500}).result.runs
    assert [(run.verdict, run.steps, run.starts) for run in results] == [
        ("separated", 1500, 1),
        ("not_separated", 1500, 1),
    ]


@pytest.mark.parametrize("name", ["moons", "sine"])
@pytest.mark.parametrize("output", [*PICTURES, "history.csv", None])
@pytest.mark.parametrize("other", [{"name": "calm"}, DIVERGING | {"name": "wild too"}])
def test_a_run_that_diverges_is_shown_as_that(monkeypatch, name, output, other):
    texts, view = written(monkeypatch), {"frames_per_move": 1}
    dataset, outputs = {"name": name, "points_per_class": 20}, [output] * bool(output)
    wild, second = compare(
        [DIVERGING, other], dataset=dataset, view=view, outputs=outputs
    ).result.runs
    assert (wild.diverged, wild.accuracy, wild.r2, wild.loss) == (True, None, None, None)
    assert f"diverged at step {wild.steps}" in wild.notes[-1]
    assert second.diverged == (other["name"] != "calm")
    assert ("diverged" in map(str.lower, texts)) == (output in PICTURES)


def test_history_has_each_runs_rows_and_ends_on_its_result():
    runs = [{"name": "=all"}, {"name": "half", "training": {"test_share": 0.5, "steps": 4}}]
    made = compare(runs, outputs=["history.csv"])
    rows = [*csv.DictReader(StringIO(made.artifacts["history.csv"].decode("utf-8-sig")))]
    assert [int(row["step"]) for row in rows] == [*range(9), *range(5)]
    assert not rows[0]["run"].startswith("=")  # A spreadsheet would run it.
    for row, result in zip((rows[8], rows[-1]), made.result.runs, strict=True):
        assert float(row["loss"]) == pytest.approx(result.loss, rel=1e-5)
    assert rows[8]["test_accuracy"] == ""
    assert float(rows[-1]["test_accuracy"]) == pytest.approx(made.result.runs[1].test_accuracy)


def test_runs_on_other_data_share_their_axes():
    def square(side):
        return {"points": [[-side, -side], [side, side]], "labels": [0, 1]}

    runs = [{"name": "large"}, {"name": "small", "dataset": square(1)}]
    png = compare(runs, dataset=square(4), outputs=["boundary.png"]).artifacts["boundary.png"]
    spans = []
    for half in (0, 0, 360, 490), (360, 0, 720, 490):
        tile = picture_of(png).crop(half)
        first, second = (where(tile, color).mean(axis=0) for color in ((230, 97, 0), (0, 114, 178)))
        spans.append(second - first)
    np.testing.assert_allclose(spans[0], 4 * spans[1], rtol=0.05)


def test_runs_whose_scales_are_too_far_apart_get_axes_of_their_own():
    dataset = {"points": [[0], [1e-323]], "labels": [0, 1], "scaling": "none"}
    runs = [{"name": "as given"}, {"name": "scaled", "dataset": {"scaling": "each"}}]
    png = compare(runs, dataset=dataset, outputs=["boundary.png"]).artifacts["boundary.png"]
    scaled = picture_of(png).crop((360, 0, 720, 490))
    first, second = (where(scaled, color)[:, 0].mean() for color in ((230, 97, 0), (0, 114, 178)))
    assert second - first > 200


def test_every_frame_shows_all_runs_at_one_step(monkeypatch):
    texts = written(monkeypatch)
    runs = [{"name": "long"}, {"name": "short", "training": {"steps": 3}}]
    gif = compare(runs, outputs=["training.gif"]).artifacts["training.gif"]
    assert [text for text in texts if text.startswith("Step")] == [f"Step {n}" for n in range(9)]
    assert sum(text.endswith("at step 3") for text in texts) == 5
    frames = [frame for frame, _ in frames_of(gif)]
    lefts = [
        where(frames[0].crop((x, 130, x + 360, 300)), (230, 97, 0))[:, 0].min() + x
        for x in (0, 360)
    ]
    tiles = [[np.array(frame.crop((x, 130, x + 200, 300))) for x in lefts] for frame in frames]
    for step, (long, short) in enumerate(tiles):
        assert (short == tiles[min(step, 3)][1]).all()
        assert ((long != short).mean() < 1e-3) == (step <= 3)


def test_a_shallow_warp_waits_for_a_deep_one_and_both_end_together():
    shallow, deep = {0: [0, 0], 1: [1], 9: [2]}, {0: [0, 0], 1: [1, 2], 2: [3], 9: [4]}
    assert in_step([shallow, deep]) == [
        ((0, 0), 2),
        ((1, 1), 1),
        ((1, 2), 1),
        ((1, 3), 1),
        ((2, 4), 1),
    ]


@pytest.mark.parametrize(
    "view",
    [
        {"width": 160, "height": 120, "text_scale": 3},
        {"text_scale": 2, "theme": "dark", "projection": "3d", "transparent": True},
        {"width": 300, "height": 700, "captions": False, "motion": "straight"},
    ],
)
@pytest.mark.parametrize("n_features", [1, 2, 5])
@pytest.mark.parametrize("answers", ["labels", "targets"])
def test_twelve_runs_of_different_data_can_be_drawn(view, n_features, answers):
    points = np.random.default_rng(0).normal(size=(30, n_features)).tolist()
    runs = [
        {
            "name": f"Run {count} " * count,
            "dataset": {answers: [row % (count + 1) for row in range(30)]},
            "network": {"hidden": [3] * (count % 3)},
            "training": {"test_share": count % 2 / 3},
        }
        for count in range(1, 13)
    ]
    made = compare(
        runs,
        dataset={"points": points, answers: [0, 1] * 15},
        training={"steps": 1},
        view=view | {"frames_per_move": 1},
        outputs=PICTURES,
    )
    size = view.get("width", 720), view.get("height", 540)
    assert all(Image.open(BytesIO(made.artifacts[name])).size == size for name in PICTURES)
    assert all(run.stages for run in made.result.runs)


HOUSES = np.random.default_rng(0).normal(size=(30, 2))


def houses(*features):
    points = HOUSES[:, : len(features)].tolist()
    return {"points": points, "features": features, "targets": HOUSES.sum(axis=1).tolist()}


@pytest.mark.parametrize("output", ["boundary.png", "training.gif"])
def test_runs_on_other_features_each_say_what_they_show(monkeypatch, output):
    texts = written(monkeypatch)
    runs = [{"name": name, "dataset": houses(name)} for name in ("size", "age", "rooms")]
    compare(runs, outputs=[output])
    assert {f"target against {name}" for name in ("size", "age", "rooms")} <= set(texts)


def test_a_curve_and_a_surface_are_compared_by_their_predictions(monkeypatch):
    texts = written(monkeypatch)
    runs = [{"name": "one", "dataset": houses("a")}, {"name": "two", "dataset": houses("a", "b")}]
    compare(runs, outputs=["boundary.png"])
    assert {"Predicted against true target", "a perfect fit"} <= set(texts)


def test_the_key_covers_every_sort_of_panel(monkeypatch):
    texts = written(monkeypatch)
    runs = [{"name": name, "dataset": {"name": name}} for name in ("moons", "digits")]
    compare(runs, training={"steps": 50}, outputs=["boundary.png"])
    assert {"What each net predicts", "class 0", "right"} <= set(texts)


@pytest.mark.parametrize("n_runs", [2, 6, 12])
def test_large_text_leaves_room_for_the_loss_chart(monkeypatch, n_runs):
    texts, runs = written(monkeypatch), [{"name": f"Run {number}"} for number in range(n_runs)]
    training = {"steps": 1, "test_share": 0.2}
    compare(runs, training=training, view={"text_scale": 2}, outputs=["training.gif"])
    assert "loss" in texts


def test_captions_that_suit_only_one_depth_name_the_other_run():
    runs = [{"name": str(depth), "network": {"hidden": [3] * depth}} for depth in (1, 2)]
    with pytest.raises(InputError, match='In the run "2": "captions" lists 4, but needs 6'):
        compare(runs, view={"captions": [*"abcd"]}, outputs=["warp.gif"])


def test_vector_figures_and_other_animations_are_made():
    starts = {"boundary.svg": b"<?xml", "loss.pdf": b"%PDF", "training.webp": b"RIFF"}
    artifacts = compare(outputs=[*starts]).artifacts
    assert all(artifacts[name].startswith(start) for name, start in starts.items())


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        (TWINS[:1], "at least 2"),
        ([{"name": str(number)} for number in range(13)], "at most 12"),
        (TWINS[:1] * 2, 'two runs are called "a"'),
        ([*TWINS, {"name": "c", "dataset": {"name": "sine"}}], "cannot be compared"),
        ([*TWINS, {"name": "c", "training": {"l2": -1}}], "runs.2.training.l2"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(runs, message):
    with pytest.raises((ValidationError, InputError), match=message):
        spec_of(runs)


def test_a_limit_points_at_the_run_that_passes_it():
    spec = spec_of([*TWINS, {"name": "c", "training": {"steps": 101}}])
    with pytest.raises(InputError) as refusal:
        kinds.run(spec, Context(limits=Limits(max_steps=100)))
    assert refusal.value.pointer == "/runs/2/training/steps"


def lesson(name):
    spec = json.loads((EXAMPLES / f"lecture-{name}.json").read_text())
    return kinds.run(SPEC.validate_python(spec | {"outputs": []})).result.runs


def test_the_examples_show_what_their_titles_claim():
    one, two, three = lesson("depth")
    assert one.accuracy + 0.1 < min(two.accuracy, three.accuracy)
    for straight, *bent in lesson("activation"), lesson("extra-inputs"):
        assert straight.accuracy < 0.7
        assert all(run.verdict == "separated" for run in bent)
    slow, right, fast, wild = lesson("learning-rate")
    assert right.loss * 3 < min(slow.loss, fast.loss)
    assert wild.diverged
    free, penalized = lesson("overfitting")
    assert free.accuracy > penalized.accuracy
    assert free.test_accuracy + 0.04 < penalized.test_accuracy
    assert (np.diff([run.r2 for run in lesson("width")]) > 0).all()
