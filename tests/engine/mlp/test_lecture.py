"""What a lecturer's figures and notes say, and what they leave unsaid."""

import numpy as np
import pytest

from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.errors import InputError
from tests.engine.figures.warp.texts import written
from tests.engine.mlp.running import run


@pytest.mark.parametrize(
    ("output", "title"),
    [
        ("boundary.png", "Decision regions"),
        ("loss.png", "Training"),
        ("units.png", "What each unit responds to"),
    ],
)
def test_a_figures_own_title_goes_with_the_captions(monkeypatch, output, title):
    texts, shown = written(monkeypatch), []
    for view in {}, {"captions": False}, {"captions": False, "title": "Mine"}:
        texts.clear()
        run("train", training={"steps": 1}, view=view, outputs=[output])
        shown.append({title, "Mine"} & set(texts))
    assert shown == [{title}, set(), {"Mine"}]


@pytest.mark.parametrize(("features", "axis"), [(1, "target"), (3, "predicted")])
def test_a_fit_names_its_upright_axis_without_captions(monkeypatch, features, axis):
    texts, points = written(monkeypatch), np.random.default_rng(0).normal(size=(20, features))
    dataset = {"points": points.tolist(), "targets": points[:, 0].tolist()}
    run("train", dataset=dataset, view={"captions": False}, outputs=["boundary.png"])
    assert axis in texts


@pytest.mark.parametrize("text_scale", [2, 3])
@pytest.mark.parametrize("output", ["boundary.png", "training.gif"])
def test_large_text_leaves_a_picture_and_says_what_its_figures_are(monkeypatch, text_scale, output):
    texts, boxes = written(monkeypatch), []
    monkeypatch.setattr(Canvas, "image", lambda _, box, *rest: boxes.append(box))
    fields = {"dataset": {"name": "peaks"}, "training": {"steps": 1, "test_share": 0.2}}
    run("train", view={"text_scale": text_scale}, outputs=[output], **fields)
    assert boxes[-1].height > 80
    assert any("train" in text and "R²" in text for text in texts)


def test_a_missed_rare_class_is_named_though_the_rows_are_not_separated():
    points = np.random.default_rng(0).normal(size=(500, 2)).tolist()
    dataset = {"points": points, "labels": ["sick"] * 15 + ["well"] * 485}
    result = run("train", dataset=dataset, training={"steps": 200}).result
    assert (result.verdict, result.accuracy) == ("not_separated", 0.97)
    assert 'The class "sick" has 0 of its 15 rows right' in result.notes[0]


@pytest.mark.parametrize(("value", "extra_inputs"), [(-1e40, []), (1e20, ["squares"])])
def test_unscaled_values_past_float32_are_told_about_scaling(value, extra_inputs):
    dataset = {"points": [[0, value], [1, 0]], "labels": [0, 1], "scaling": "none"}
    with pytest.raises(InputError, match=r'Feature 2 .* too large .* "scaling": "auto"'):
        run("train", dataset=dataset, network={"extra_inputs": extra_inputs})


def test_a_relu_net_reads_held_out_digits_with_the_default_training():
    fields = {
        "dataset": {"name": "digits"},
        "network": {"hidden": [128, 64, 32], "activation": "relu"},
        "training": {"test_share": 0.2},
    }
    # One split of 1,000 test rows is uncertain by 0.7 points, so take the mean of three.
    assert (
        np.mean([run("train", seed=seed, **fields).result.test_accuracy for seed in (1, 2, 3)])
        >= 0.935
    )
