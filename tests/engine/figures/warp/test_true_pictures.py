"""The figures of one network say what is so: of test rows, confidence, weights and wide data."""

import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix

from neuroreel_engine import kinds
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.training.curves import Curve, CurveChart
from neuroreel_engine.figures.training.tracing import boundaries, classes_of_pixels, winners_of
from neuroreel_engine.figures.training.units import NEGATIVE, POSITIVE
from neuroreel_engine.figures.training.wiring import paint_wires
from neuroreel_engine.phrases import percent
from neuroreel_engine.specs import SPEC
from neuroreel_engine.specs.warp_view import WarpView
from tests.engine.figures.warp.pixels import frames_of, near, picture_of, where
from tests.engine.figures.warp.texts import written

PAGE = Page(WarpView())
OURS = ["training.gif", "boundary.png", "units.png", "loss.png"]
QUICK = {"steps": 3, "restarts": 0}


def run(**spec):
    return kinds.run(SPEC.validate_python({"kind": "mlp.train", **spec}))


@pytest.mark.parametrize("output", ["training.gif", "boundary.png"])
def test_training_and_test_rows_have_figures_of_their_own(monkeypatch, output):
    texts = written(monkeypatch)
    result = run(
        dataset={"name": "moons", "noise": 0.35, "points_per_class": 60},
        training={"test_share": 0.5},
        view={"class_names": ["upper", "lower"]},
        outputs=[output],
    ).result
    assert result.accuracy > result.test_accuracy + 0.1
    both = f"{percent(result.accuracy)} right in training, {percent(result.test_accuracy)} in test"
    assert [text for text in texts if "right" in text][-1] == both
    assert {"test rows", "upper", "lower"} <= set(texts)


def test_test_rows_are_hollow():
    def orange(test_share):
        spec = {"dataset": {"points_per_class": 40}, "training": QUICK | {"test_share": test_share}}
        png = run(**spec, outputs=["boundary.png"]).artifacts["boundary.png"]
        return len(where(picture_of(png), PAGE.theme.color(0)))

    assert 0 < orange(0.9) < 0.7 * orange(0)


def test_a_stalled_loss_looks_flat():
    stalled = Curve(np.array([0, 100]), np.array([0.598, 0.577]), np.array([0.6, 0.6]), (0, 0, 0))
    chart = CurveChart.of_loss(PAGE.canvas(), PAGE, PAGE.box, [stalled])
    assert np.ptp(chart.pixels[0][:, 1]) < 0.02 * chart.box.height


def test_a_run_that_diverges_does_not_flatten_the_others():
    steps, quality = np.array([0, 100]), np.ones(2)
    sound = Curve(steps, np.array([0.7, 0.03]), quality, (0, 0, 0))
    wild = Curve(steps, np.array([0.7, 1e6]), quality, (0, 0, 0), diverged=True)
    chart = CurveChart.of_loss(PAGE.canvas(), PAGE, PAGE.box, [sound, wild])
    assert np.ptp(chart.pixels[0][:, 1]) > 0.7 * chart.box.height


@pytest.mark.parametrize("output", ["training.gif", "boundary.png"])
@pytest.mark.parametrize("n_runs", [2, 6, 12])
def test_a_larger_text_scale_never_makes_the_runs_names_smaller(monkeypatch, output, n_runs):
    sizes = {}

    def note_size(canvas, x, y, text, color, size, *style):
        sizes[text] = size

    def name_size(scale):
        runs = [{"name": f"depth {number}, tanh", "seed": number} for number in range(n_runs)]
        spec = {"runs": runs, "training": QUICK | {"test_share": 0.3}, "outputs": [output]}
        run(kind="mlp.compare", view={"text_scale": scale}, **spec)
        return sizes["depth 0, tanh"]

    monkeypatch.setattr(Canvas, "text", note_size)
    assert name_size(2) >= name_size(1)


@pytest.mark.parametrize("start", ["Two layers of 8, rate ", "adam_learning_rate="])
def test_twelve_long_names_that_differ_at_the_end_are_shown_whole(monkeypatch, start):
    texts, names = written(monkeypatch), [f"{start}0.{number:03}" for number in range(12)]
    runs = [{"name": name} for name in names]
    run(kind="mlp.compare", runs=runs, training=QUICK, outputs=["training.gif"])
    assert all(name.replace(" ", "") in "".join(texts).replace(" ", "") for name in names)


def test_a_legend_shrinks_before_it_cuts_a_name(monkeypatch):
    texts, page = written(monkeypatch), Page(WarpView(text_scale=2))
    names = ["right", "wrong: true at left, predicted below"]
    page.heading(page.canvas(), "Title", [(name, page.theme.ink) for name in names])
    assert texts[1:] == names


def test_regions_deepen_with_the_probability():
    layer = {"weights": [[0, 3], [0, 0]], "bias": [0, 0], "activation": "softmax"}
    png = run(
        kind="mlp.render",
        model={"version": 1, "classes": [0, 1], "layers": [layer]},
        dataset={"points": [[-1, -1], [1, 1]], "labels": [0, 1]},
        outputs=["boundary.png"],
    ).artifacts["boundary.png"]
    row = np.array(picture_of(png), int)[270, 70:690]
    depth, middle = 255 - row.min(axis=1), row.sum(axis=1).argmin()
    for outwards in depth[middle + 3 :], depth[middle - 3 :: -1]:
        assert (np.diff(outwards) >= 0).all()
        assert outwards[0] < 15
        assert outwards[-1] > 50


def test_wires_are_as_thick_as_their_weights_and_colored_by_sign():
    sources = [Box(0, top, 100, top + 100) for top in (0, 200, 400)]
    targets = [box._replace(left=600, right=700) for box in sources]
    weights = np.diag([1, -0.5, 0])
    png = PAGE.figure(
        "png", lambda on: paint_wires(on, PAGE, weights, sources, targets), [POSITIVE, NEGATIVE]
    )
    strong, weak = (near(picture_of(png), color, 90) for color in (POSITIVE, NEGATIVE))
    assert strong[:, 1].mean() == pytest.approx(50, abs=1)
    ink = 255 - np.array(picture_of(png), float)[:, 350, 0]
    assert weak[:, 1].mean() == pytest.approx(250, abs=1)
    assert ink[:150].sum() / (255 - POSITIVE[0]) == pytest.approx(6, abs=0.3)
    assert ink[150:].sum() / (255 - NEGATIVE[0]) == pytest.approx(3, abs=0.3)


def test_traced_regions_and_lines_match_the_nearest_of_three_centers():
    centers = np.array([(5.3, 4.1), (14.2, 6.6), (9.4, 16.7)])

    def logits_at(points):
        return 2 * points @ centers.T - (centers**2).sum(axis=1)

    logits = logits_at(np.dstack(np.meshgrid(range(21), range(21)))).astype(np.float32)
    winners, pixels = winners_of(logits), (np.arange(200) + 0.5) / 10
    np.testing.assert_array_equal(winners, logits.argmax(axis=2))
    true = logits_at(np.dstack(np.meshgrid(pixels, pixels))).argmax(axis=2)
    assert np.mean(classes_of_pixels(logits, winners, 200, 200) == true) > 0.999
    starts = boundaries(logits, winners)[::3]
    assert len(starts) > 30
    assert np.median(np.diff(np.sort(logits_at(starts)))[:, -1]) < 1e-3


@pytest.mark.parametrize("output", ["training.gif", "boundary.png"])
def test_digits_that_no_plane_shows_truly_get_a_confusion_matrix(monkeypatch, output):
    points, labels = (part[:600] for part in load_digits(return_X_y=True))
    texts = written(monkeypatch)
    made = run(
        dataset={"points": points.tolist(), "labels": labels.tolist()},
        network={"hidden": [24], "activation": "relu"},
        training={"steps": 20, "restarts": 0},
        view={"captions": False},
        outputs=[output],
    )
    model = json.loads(made.artifacts["model.json"])
    spec = {"kind": "mlp.predict", "model": model, "points": points.tolist()}
    counts = confusion_matrix(labels, kinds.run(SPEC.validate_python(spec)).result.labels)
    expected = [str(count) for count in counts[counts > 0]]
    assert len(expected) > 20
    assert texts[-len(expected) :] == expected


def test_the_closing_scene_crosses_the_wrong_rows_of_two_classes():
    def ink_in_closing_scene(wrong):
        points = np.random.default_rng(0).normal(size=(200, 4))
        points[:, 0] += np.copysign(3, points[:, 0])
        labels = (points[:, 0] > 0) ^ (np.arange(200) < wrong)
        made = run(
            dataset={"points": points.tolist(), "labels": labels.tolist()},
            network={"hidden": [4]},
            training={"steps": 100, "restarts": 0},
            view={"projection": "aligned", "frames_per_move": 2, "loop": False},
            outputs=["warp.gif"],
        )
        assert made.result.accuracy == 1 - wrong / 200
        *_, (closing, _) = frames_of(made.artifacts["warp.gif"])
        return len(near(closing.crop((20, 80, 700, 480)), PAGE.theme.ink, 80))

    assert ink_in_closing_scene(20) > ink_in_closing_scene(0) + 200


@pytest.mark.parametrize("classes", [3, 5])
def test_compared_warps_say_if_their_lines_are_approximate(monkeypatch, classes):
    texts = written(monkeypatch)
    run(
        kind="mlp.compare",
        dataset={"name": "blobs", "classes": classes, "points_per_class": 20},
        training=QUICK,
        runs=[{"name": "a"}, {"name": "b", "seed": 1}],
        view={"frames_per_move": 1},
        outputs=["warp.gif"],
    )
    assert any("approximate" in text for text in texts) == (classes > 3)


def test_a_slice_that_misplaces_a_rare_class_gives_way_to_a_confusion_matrix(monkeypatch):
    rng = np.random.default_rng(0)
    points, labels = rng.uniform(-1, 1, (1000, 5)), (np.arange(1000) < 30).astype(int)
    points[:30] *= 0.5  # Each of the rare rows lies far out along one axis, so no plane has most.
    points[np.arange(30), np.arange(30) % 5] = np.where(np.arange(30) % 2, 3, -3)
    texts = written(monkeypatch)
    dataset = {"points": points.tolist(), "labels": labels.tolist()}
    assert run(dataset=dataset, outputs=["boundary.png"]).result.accuracy == 1
    assert "What each class is taken for" in texts


@pytest.mark.parametrize("n_features", [2, 12])
def test_a_hundred_classes_are_drawn(n_features):
    points = np.random.default_rng(0).normal(size=(200, n_features))
    dataset = {"points": points.tolist(), "labels": [f"kind {i % 100}" for i in range(200)]}
    artifacts = run(dataset=dataset, training=QUICK, outputs=OURS).artifacts
    assert len([*frames_of(artifacts["training.gif"])]) == 4
    assert len(picture_of(artifacts["boundary.png"]).getcolors(10**6)) > 10


@pytest.mark.parametrize("scaling", ["auto", "together"])
@pytest.mark.parametrize("answers", ["labels", "targets"])
@pytest.mark.parametrize("n_features", [1, 2, 3])
@pytest.mark.parametrize(
    "ends", [(0, 1e-323), (0, 1e-305), (-1e300, 1e300), (9e299, 9.000000000000002e299)]
)
def test_tiny_and_huge_ranges_are_drawn(ends, n_features, answers, scaling):
    points = [[ends[row % 2], row, ends[row // 2]][:n_features] for row in range(4)]
    artifacts = run(
        dataset={"points": points, answers: [0, 1, 0, 1], "scaling": scaling},
        network={"hidden": [3]},
        training=QUICK,
        view={"width": 320, "height": 240},
        outputs=OURS,
    ).artifacts
    assert all(Image.open(BytesIO(artifacts[name])).size == (320, 240) for name in OURS)
