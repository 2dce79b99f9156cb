"""The pictures of whole jobs."""

import json
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from neuroreel_engine import kinds
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.text import text_mask, text_width
from neuroreel_engine.estimates.warp import warp_frames
from neuroreel_engine.specs import SPEC
from tests.engine.figures.warp.pixels import frames_of, where

EXAMPLES = Path(__file__).parents[4] / "examples"
EVERY_PICTURE = ["warp.gif", "training.gif", "stages.png", "boundary.png", "units.png", "loss.png"]
QUICK = {"steps": 3, "restarts": 0}


def run(**spec):
    return kinds.run(SPEC.validate_python({"kind": "mlp.train", **spec}))


def test_the_classic_gif_loops_for_twelve_seconds_and_equals_the_frames_drawn():
    spec = json.loads((EXAMPLES / "classic-spirals.json").read_text())
    artifacts = run(**spec | {"outputs": ["warp.gif", "warp.zip"]}).artifacts
    archive, elapsed = ZipFile(BytesIO(artifacts["warp.zip"])), 0
    for picture, duration in frames_of(artifacts["warp.gif"]):
        drawn = Image.open(BytesIO(archive.read(f"frame-{elapsed // 50:05}.png"))).convert("RGB")
        assert picture.tobytes() == drawn.tobytes()
        elapsed += duration
    assert (elapsed, len(archive.namelist())) == (12_000, 240)
    assert Image.open(BytesIO(artifacts["warp.gif"])).info["loop"] == 0


def test_the_fixed_camera_draws_the_input_where_it_lies():
    spec = json.loads((EXAMPLES / "classic-waves.json").read_text())
    picture, _ = next(frames_of(run(**spec | {"training": QUICK}).artifacts["warp.gif"]))
    plot = picture.crop((0, 0, 640, 430))  # without the legend
    red, blue = where(plot, (255, 0, 0)), where(plot, (0, 0, 255))
    # The waves span x from −1 to 1, and y from −1 to 0.995.
    low, high = np.r_[red, blue].min(axis=0) + 1, np.r_[red, blue].max(axis=0) - 1
    for pixels, height in ((red, 0.5), (blue, -0.5)):
        x, y = ((pixels - low) / (high - low) * 2 - 1).T
        assert np.abs(-y - (height - 0.5 * np.cos(3 * x))).mean() < 0.02


def test_the_default_gif_is_small_and_moves_without_jumps():
    gif = run(outputs=["warp.gif"]).artifacts["warp.gif"]
    pictures = [picture for picture, _ in frames_of(gif)]
    assert len(gif) < 4e6
    assert pictures[0].size == (720, 540)
    # Each class's center of mass, until the closing fades.
    centers = [
        [where(picture, color).mean(axis=0) for color in ((230, 97, 0), (0, 114, 178))]
        for picture in pictures[:-13]
    ]
    steps = [np.abs(np.subtract(after, before)).max() for before, after in pairwise(centers)]
    assert sum(step > 0 for step in steps) >= 120
    assert max(steps) < 25


def assert_regions_lie_under_their_points(dataset):
    png = run(dataset=dataset, outputs=["boundary.png"]).artifacts["boundary.png"]
    plot = np.array(Image.open(BytesIO(png)).convert("RGB").crop((60, 60, 700, 470)), int)
    orange, blue = ((plot == color).all(axis=-1) for color in ((230, 97, 0), (0, 114, 178)))
    warmth, is_tint = plot[..., 0] - plot[..., 2], plot.min(axis=-1) > 190
    warm, cold = is_tint & (warmth > 20), is_tint & (warmth < -20)
    for dots, own, other in ((orange, warm, cold), (blue, cold, warm)):
        beside = np.roll(dots, 5, axis=1)
        assert (beside & own).sum() > 100 * max((beside & other).sum(), 1)


def test_the_decision_regions_lie_under_their_own_points():
    assert_regions_lie_under_their_points({"name": "xor"})


def test_a_slice_of_many_features_keeps_a_class_that_the_principal_plane_misses():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    # Six features share two directions of noise. Only the seventh tells the classes apart.
    noise = np.repeat(rng.normal(size=(300, 2)), 3, axis=1)
    points = np.c_[noise, labels + rng.normal(0, 0.05, 300)]
    dataset = {"points": points.tolist(), "labels": labels.tolist()}
    assert_regions_lie_under_their_points(dataset)


def test_a_huge_constant_feature_is_drawn():
    dataset = {"points": [[1.7e18, 0], [1.7e18, 1]], "labels": [0, 1]}
    png = run(dataset=dataset, outputs=["boundary.png"]).artifacts["boundary.png"]
    picture = Image.open(BytesIO(png)).convert("RGB").crop((0, 0, 720, 490))
    assert (
        where(picture, (230, 97, 0))[:, 1].min() > 300 > where(picture, (0, 114, 178))[:, 1].max()
    )


def test_stages_npz_holds_each_layer_of_the_model():
    artifacts = run(network={"hidden": [3, 2]}, training=QUICK, outputs=["stages.npz"]).artifacts
    stages, model = np.load(BytesIO(artifacts["stages.npz"])), json.loads(artifacts["model.json"])
    values = stages["input"]
    for number, layer in enumerate(model["layers"][:-1], 1):
        sums = values @ layer["weights"] + layer["bias"]
        np.testing.assert_allclose(stages[f"layer_{number}_affine"], sums, atol=1e-5)
        np.testing.assert_allclose(
            stages[f"layer_{number}_activation"], values := np.tanh(sums), atol=1e-5
        )
    assert np.bincount(stages["labels"]).tolist() == [len(values) // 2] * 2


@pytest.mark.parametrize("size", [(320, 240), (720, 540), (1920, 1080), (400, 800)])
@pytest.mark.parametrize(("n_classes", "depth"), [(2, 3), (20, 9)])
def test_no_text_is_clipped_or_overlaps_other_text(monkeypatch, size, n_classes, depth):
    inked, paint_text, copy = {}, Canvas.text, Canvas.copy

    def copy_with_its_text(canvas):
        twin = copy(canvas)
        inked[id(twin.pixels)] = (twin, list(inked.get(id(canvas.pixels), (None, []))[1]))
        return twin

    def checked_text(canvas, x, y, text, color, size, align="left", bold=False):
        mask = text_mask(text, size, bold)
        rows, columns = np.nonzero(mask > 60)
        if len(rows):
            x -= {"left": 0, "center": 0.5, "right": 1}[align] * text_width(text, size, bold)
            left, right = round(x) + columns.min(), round(x) + columns.max()
            top, bottom = (round(y) - len(mask) // 2 + row for row in (rows.min(), rows.max()))
            assert 0 <= left <= right < canvas.pixels.shape[1], text
            assert 0 <= top <= bottom < canvas.pixels.shape[0], text
            earlier = inked.setdefault(id(canvas.pixels), (canvas, []))[1]
            for other, (west, north, east, south) in earlier:
                assert left > east or right < west or top > south or bottom < north, (text, other)
            earlier.append((text, (left, top, right, bottom)))
        paint_text(canvas, x, y, text, color, size, bold=bold)

    monkeypatch.setattr(Canvas, "copy", copy_with_its_text)
    monkeypatch.setattr(Canvas, "text", checked_text)
    points = np.random.default_rng(0).normal([4000, 0.002], [900, 0.001], (60, 2))
    labels = [f"{index % n_classes} 閾値 is a rather long name" for index in range(60)]
    run(
        dataset={"points": points.tolist(), "labels": labels},
        network={"hidden": [7] * depth, "activation": "leaky_relu"},
        training=QUICK | {"test_share": 0.3},
        view={"width": size[0], "height": size[1], "frames_per_move": 1, "title": "Wide " * 40},
        outputs=EVERY_PICTURE,
    )
    assert sum(len(texts) for _, texts in inked.values()) > 100


@settings(max_examples=25)
@given(
    width=st.integers(1, 5),
    spread=st.sampled_from([0, 1e-9, 1, 1e9]),
    hidden=st.lists(st.sampled_from([1, 2, 3, 9]), max_size=3),
    activation=st.sampled_from(["relu", "sigmoid", "linear"]),
    view=st.fixed_dictionaries(
        {
            "width": st.sampled_from([160, 333]),
            "height": st.sampled_from([120, 401]),
            "projection": st.sampled_from(["aligned", "first_units", "3d"]),
            "camera": st.sampled_from(["fit", "fixed"]),
            "grid": st.sampled_from(["lines", "dots", "polar", "none"]),
            "motion": st.sampled_from(["smooth", "straight"]),
            "frames_per_move": st.integers(1, 2),
        }
    ),
    n_classes=st.sampled_from([2, 5]),
)
def test_every_picture_can_be_drawn_of_awkward_data_in_any_view(
    width, spread, hidden, activation, view, n_classes
):
    points = np.random.default_rng(0).normal(3, [1] + [spread] * (width - 1), (n_classes, width))
    artifacts = run(
        dataset={"points": points.tolist(), "labels": list(range(n_classes))},
        network={"hidden": hidden, "activation": activation},
        training=QUICK,
        view=view,
        outputs=EVERY_PICTURE,
    ).artifacts
    for name in EVERY_PICTURE:
        assert Image.open(BytesIO(artifacts[name])).size == (view["width"], view["height"])


def render_with_weights(weight):
    layer = {"weights": [[weight, 0], [0, weight]], "bias": [0, 0]}
    layers = [layer | {"activation": "relu"}] * 2 + [layer | {"activation": "softmax"}]
    model = {"version": 1, "classes": [0, 1], "layers": layers}
    view = {"frames_per_move": 2, "width": 320, "height": 240}
    return run(kind="mlp.render", model=model, dataset={"name": "moons"}, view=view)


def test_no_caption_is_cut_short_over_a_small_fixed_window(monkeypatch):
    written, paint_text = [], Canvas.text

    def noted_text(canvas, x, y, text, *style):
        written.append(text)
        paint_text(canvas, x, y, text, *style)

    monkeypatch.setattr(Canvas, "text", noted_text)
    view = {"width": 320, "height": 240, "camera": "fixed", "frames_per_move": 1}
    run(view=view, outputs=["warp.gif"])
    assert "100% right, by one straight line" in written


def test_a_dead_network_is_drawn_as_a_single_point():
    *_, (closing, _) = sorted(
        frames_of(render_with_weights(0).artifacts["warp.gif"]), key=lambda f: f[1]
    )
    dots = np.r_[
        tuple(where(closing.crop((0, 0, 320, 215)), c) for c in ((230, 97, 0), (0, 114, 178)))
    ]
    assert 0 < np.ptp(dots, axis=0).max() < 6


@pytest.mark.parametrize("weight", [1e-9, 1e9])
def test_the_scale_of_the_weights_does_not_change_how_large_the_data_looks(weight):
    def orange_area(weight):
        pictures = frames_of(render_with_weights(weight).artifacts["warp.gif"])
        closing, _ = max(pictures, key=lambda frame: frame[1])
        return len(where(closing, (230, 97, 0)))

    assert orange_area(weight) == pytest.approx(orange_area(1), rel=0.02)


def test_notes_name_what_the_pictures_leave_out():
    dataset = {"name": "moons", "points_per_class": 6000}
    output = run(
        dataset=dataset,
        view={"title": "ሀ", "theme": "dark", "colors": ["red", "black"]},
        outputs=["boundary.svg"],
    )
    notes = " ".join(output.result.notes)
    assert "10,000 of the 12,000 rows" in notes
    assert "U+1200" in notes
    assert 'color of "1" is lost' in notes


@pytest.mark.parametrize("motion", ["smooth", "straight"])
@pytest.mark.parametrize("projection", ["aligned", "first_units", "3d"])
def test_the_limit_on_frames_counts_those_that_a_warp_has(projection, motion):
    view = {"projection": projection, "motion": motion, "width": 160, "height": 120}
    hidden, dataset = [2, 3, 5], {"points_per_class": 5}
    made = run(dataset=dataset, network={"hidden": hidden}, view=view, outputs=["warp.zip"])
    frames = len(ZipFile(BytesIO(made.artifacts["warp.zip"])).namelist())
    assert frames <= warp_frames(hidden, 24, motion, projection) <= 1.05 * frames
