"""`layers.render`: what it reads, what it refuses, and what it reports and draws."""

from io import BytesIO
from itertools import product
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from PIL import Image

from neuroreel_engine import kinds
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.jobs.layers.render import warm_up
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.digits import load_digits
from neuroreel_engine.specs import SPEC
from tests.engine.figures.warp import texts
from tests.engine.figures.warp.pixels import frames_of
from tests.engine.kernels import kernels_loaded_by
from tests.engine.layers.test_separation import true_nearest, true_separation

RNG = np.random.default_rng(0)
LABELS = np.arange(240) % 12
INPUT = RNG.normal(size=(240, 20))
LOGITS = 8 * np.eye(12)[LABELS] + RNG.normal(size=(240, 12))
GOOD = {"labels": LABELS, "input": INPUT, "logits": LOGITS}


def saved(**arrays):
    np.savez(file := BytesIO(), **arrays)
    return file.getvalue()


def render(data, outputs=("stages.npz",), limits=None, **view):
    spec = {"kind": "layers.render", "layers": {"upload": "f"}, "outputs": outputs}
    upload = Upload("layers.npz", data if isinstance(data, bytes) else saved(**data))
    spec = SPEC.validate_python({**spec, "view": {"frames_per_move": 2, **view}})
    return kinds.run(spec, Context({"f": upload}, limits=limits or Limits()))


def stages_file(output):
    return np.load(BytesIO(output.artifacts["stages.npz"]))


@pytest.fixture
def written(monkeypatch):
    return texts.written(monkeypatch)


@pytest.mark.parametrize("n_rows", [6, 12])
def test_a_few_rows_placed_by_their_neighbors_keep_their_two_clusters_apart(n_rows):
    labels = np.arange(n_rows) % 2
    arrays = {"labels": labels, "input": INPUT[:n_rows] + 3 * labels[:, None]}
    file = stages_file(render(arrays | {"tanh": np.tanh(arrays["input"])}, projection="neighbors"))
    for shown in file["shown"]:
        first, second = (shown[file["labels"] == label] for label in (0, 1))
        gap = np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))
        assert gap > max(1, 2 * first.std(axis=0).max(), 2 * second.std(axis=0).max())


def test_the_result_gives_the_separation_of_each_layer_and_of_its_picture():
    output = render(GOOD)
    file = stages_file(output)
    assert file["shown"].shape == (2, 240, 2)
    np.testing.assert_array_equal(file["labels"], LABELS[file["rows"]])
    for stage, values, shown in zip(
        output.result.stages, (INPUT, LOGITS), file["shown"], strict=True
    ):
        assert (stage.units, stage.projection) == (values.shape[1], "neighbors")
        assert stage.separation == true_separation(values, LABELS)
        assert stage.separation_shown == true_separation(shown, file["labels"])


def test_real_digits_are_shown_about_as_parted_as_they_are_and_labels_shape_nothing():
    pixels, labels = load_digits(150).reshape(1500, -1), np.arange(1500) // 150
    true = render({"labels": labels, "input": pixels})
    (stage,), (shown,) = true.result.stages, stages_file(true)["shown"]
    assert -0.04 <= stage.separation_shown - stage.separation <= 0.025
    kept = true_nearest(shown)[:, :, None] == true_nearest(pixels)[:, None]
    assert kept.sum() / 1500 > 4.5
    shuffled = np.random.default_rng(0).permutation(labels)
    false = render({"labels": shuffled, "input": pixels}, projection="neighbors")
    np.testing.assert_array_equal(stages_file(false)["shown"][0], shown)
    assert false.result.stages[0].separation_shown < 0.14


def test_auto_keeps_the_principal_axes_where_they_lose_nothing():
    parted = INPUT + 9 * (LABELS % 2)[:, None]
    (stage,) = render({"labels": LABELS % 2, "input": parted}).result.stages
    assert stage.projection == "aligned"


@pytest.mark.parametrize("n_rare", [3, 15])
def test_auto_leaves_the_principal_axes_where_they_hide_a_rare_class(n_rare):
    labels = np.r_[np.arange(600 - n_rare) % 2, [2] * n_rare]
    values = np.random.default_rng(0).normal(size=(600, 6)) * [1, 4, 0.3, 0.3, 0.3, 0.3]
    values[:, 0] += 12 * (labels == 1)
    values[labels == 2] = values[labels == 2] / 4 + [0, 0, 0, 0, 0, 6]
    arrays = {"labels": labels, "input": values}
    (flat,) = render(arrays, projection="aligned").result.stages
    assert flat.separation - flat.separation_shown < 0.05
    file = stages_file(render(arrays))
    assert (labels[true_nearest(file["shown"][0])[-n_rare:, :2]] == 2).all()


def test_a_layer_that_loses_the_classes_keeps_none_of_the_earlier_clusters():
    labels, (first, second) = np.arange(1500) % 5, np.random.default_rng(0).random((2, 1500, 20))
    arrays = {"labels": labels, "parted": first + 2 * np.eye(20)[labels], "noise": second}
    parted, noise = render(arrays, projection="neighbors").result.stages
    assert parted.separation_shown == 1
    assert noise.separation_shown == pytest.approx(noise.separation, abs=0.04)


def test_rows_made_from_templates_do_not_hide_each_other():
    rng = np.random.default_rng(0)
    frames, words = rng.normal(0, 1.3, (40, 1, 50)), rng.normal(size=(14, 50))
    arrays = {"input": (frames + words).reshape(-1, 50)}
    (shown,) = stages_file(render(arrays, projection="neighbors"))["shown"]
    places = (shown / np.ptp(shown, axis=0) * 100).round()  # A dot is about a hundredth as wide.
    assert len(np.unique(places, axis=0)) > 0.7 * len(shown)


def test_a_layer_that_changes_nothing_hardly_moves_the_rows():
    pixels = load_digits(150).reshape(1500, -1)
    shown = stages_file(render({"a": pixels, "b": pixels}, projection="neighbors"))["shown"]
    before, after = (each / np.sqrt(np.square(each).sum(axis=1).mean()) for each in shown)
    assert np.hypot(*(after - before).T).mean() < 0.08


def test_a_picture_that_is_far_from_its_layer_says_so(written):
    result = render(GOOD, ["warp.gif"], projection="aligned").result
    assert any("separation 100% (" in text and "% here)" in text for text in written)
    assert 'At "logits", the picture\'s separation' in result.notes[0]


def test_clusters_are_named_where_they_are_and_not_where_classes_mix(written):
    names = [f"kind {label}" for label in range(12)]
    render({"labels": LABELS, "input": INPUT}, ["stages.png"], class_names=names)
    assert [written.count(name) for name in names] == [1] * 12  # In the legend.
    written.clear()
    render({"labels": LABELS, "logits": LOGITS}, ["stages.png"], class_names=names)
    assert [written.count(name) for name in names] == [2] * 12


@pytest.mark.parametrize("text_scale", [1, 2])
@pytest.mark.parametrize("name", ["warp.gif", "stages.png"])
def test_training_and_test_rows_are_scored_apart(written, name, text_scale):
    test, predictions = np.arange(240) >= 200, LABELS.copy()
    predictions[-10:] += 1
    arrays = {**GOOD, "test": test, "predictions": predictions}
    result = render(arrays, [name], text_scale=text_scale).result
    assert (result.accuracy, result.test_accuracy) == (1, 0.75)
    assert any("100%" in text and "75%" in text for text in written)
    assert {"test rows", "wrong"} <= set(written)


def test_of_very_many_wrong_rows_the_legend_says_how_many_are_crossed(written):
    labels = np.arange(1500) % 3
    rows = np.random.default_rng(0).normal(size=(1500, 2))
    predictions = np.where(np.arange(1500) < 1100, (labels + 1) % 3, labels)
    render({"labels": labels, "input": rows, "predictions": predictions}, ["stages.png"])
    assert "wrong (300 of 1,100 crossed)" in written


def test_a_regression_is_scored_by_r2_and_has_no_separation():
    targets = INPUT[:, 0]
    arrays = {"targets": targets, "predictions": targets + targets.std() / 2, "input": INPUT}
    result = render(arrays, ["stages.png"]).result
    assert result.r2 == pytest.approx(0.75)
    assert (result.accuracy, result.stages[0].separation) == (None, None)
    with pytest.raises(InputError, match="these rows have none"):
        render(arrays, ["separation.png"])


def test_an_island_of_rows_stays_apart_but_near_the_others():
    values = np.random.default_rng(1).normal(size=(600, 20))
    values[:20] += 50
    file = stages_file(render({"input": values}, projection="neighbors"))
    island, bulk = np.split(file["shown"][0], [20])
    assert true_nearest(file["shown"][0])[:20].max() < 20
    island_radii, bulk_radii = (np.hypot(*(part - bulk.mean(axis=0)).T) for part in (island, bulk))
    assert island_radii.max() < 2 * bulk_radii.max()


def test_one_class_has_no_separation():
    result = render(GOOD | {"labels": LABELS * 0}).result
    assert [stage.separation for stage in result.stages] == [None, None]


def test_a_far_outlier_does_not_squeeze_the_others(written):
    points = RNG.uniform(size=(1000, 2))
    points[0] = 500
    gif = render({"input": points, "same": points}, ["warp.gif"]).artifacts["warp.gif"]
    picture, _ = next(frames_of(gif))
    rows, _ = np.nonzero((np.array(picture) == (230, 97, 0)).all(axis=-1))
    assert np.subtract(*np.quantile(rows, [0.99, 0.01])) > 0.6 * 450
    assert "2 features, 1 outside" in written


def test_a_fill_value_in_one_row_leaves_the_classes_apart():
    values = LOGITS.astype(np.float32)
    values[7, 3] = np.finfo(np.float32).min
    (stage,) = render({"labels": LABELS, "input": values}).result.stages
    assert min(stage.separation, stage.separation_shown) > 0.99


def varied_jobs():
    types = (bool, np.float16, np.float32, ">f8")
    for n_rows, dtype, projection in product((2, 40), types, ("auto", "neighbors", "3d")):
        values = np.asfortranarray(INPUT[:n_rows].clip(0), dtype)
        layers = {f"width {width}": values[:, :width] for width in (3, 20, 2, 1)}
        render({"labels": LABELS[:n_rows], **layers}, projection=projection)


def test_jobs_need_no_kernel_that_warming_up_did_not_load():
    before, added = kernels_loaded_by(warm_up, varied_jobs)
    assert before
    assert not added


def test_what_plays_once_ends_on_the_result_and_holds_it():
    artifacts = render(GOOD, ["warp.zip", "warp.gif"], hold_ms=2000).artifacts
    frames = ZipFile(BytesIO(artifacts["warp.zip"]))
    last = Image.open(frames.open(frames.namelist()[-1])).convert("RGB")
    held, duration = max(frames_of(artifacts["warp.gif"]), key=lambda frame: frame[1])
    assert duration == 2000
    np.testing.assert_array_equal(last, held)


def test_captions_can_be_replaced_or_left_out(written):
    render(GOOD, ["warp.gif", "stages.png"], captions=["Before", "After"])
    assert {"Before", "After"} <= set(written)
    render(GOOD, ["warp.gif", "stages.png"], captions=False)
    assert not any("logits" in text or "separation" in text for text in written)


@pytest.mark.parametrize("projection", ["auto", "neighbors", "3d", "first_units"])
@pytest.mark.parametrize(
    "arrays",
    [
        {"input": INPUT[:2], "labels": LABELS[:2]},
        {"input": np.zeros((30, 9)), "dead": np.zeros((30, 5)), "labels": LABELS[:30]},
        {"input": INPUT[:30], "logit": INPUT[:30, 0], "labels": LABELS[:30] > 5},
        {"input": INPUT[:30] > 0, "maps": INPUT.reshape(30, 2, 8, 10).astype(np.float16)},
    ],
)
def test_odd_layers_are_drawn(arrays, projection):
    outputs = ["warp.gif", "stages.png", "stages.npz"]
    output = render(arrays, outputs, projection=projection, width=240, height=180)
    assert np.isfinite(stages_file(output)["shown"]).all()


def with_nan():
    values = LOGITS.copy()
    values[17, 3] = np.nan
    return values


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"logits": LOGITS[:-1]}, '"logits" has 239 rows, but "input" has 240'),
        ({"logits": with_nan()}, '"logits" has NaN in row 17'),
        ({"logits": np.array([[1], [2, 3]], object)}, "pickled Python objects"),
        ({"labels": np.eye(12)[LABELS]}, "argmax"),
        ({"labels": np.arange(240)}, '240 classes; the limit is 100.* call them "targets"'),
        ({"labels": np.array(["a" * 201, "b"] * 120)}, "201 characters in a name"),
        ({"labels": np.array(["\ud800", "b"] * 120)}, "broken text"),
        ({"x" * 201: INPUT}, "201 characters in a name"),
        ({"predictions": LABELS.astype(str)}, 'the "predictions" are text'),
        ({"total_rows": 2.5}, "not a whole number"),
        ({"version": 2}, "the version is 2"),
        ({"learning_rate": 0.1}, "Every array is a layer except"),
        ({f"h{depth}": INPUT for depth in range(31)}, "33 layers in a layers file"),
    ],
)
def test_a_bad_array_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        render(GOOD | change)


def test_a_file_that_is_not_what_it_claims_is_refused():
    good = saved(**GOOD)
    with ZipFile(bomb := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("input.npy", bytes(2**21))
    with ZipFile(lying := BytesIO(), "w") as archive, archive.open("input.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(member, header)
    for data, message in (
        (b"a,b\n1,2\n", "not an .npz file"),
        (good[: len(good) // 2], "damaged or cut short"),
        (bomb.getvalue(), "unpacked bytes"),
        (lying.getvalue(), "damaged or cut short"),
    ):
        with pytest.raises(InputError, match=message):
            render(data, limits=Limits(max_unpacked_bytes=2**20))


def test_a_thin_layer_is_widened_but_a_flat_input_keeps_its_proportions(written):
    thin = np.random.default_rng(0).uniform(size=(200, 2)) * (10, 1)
    render({"input": thin, "layer": thin + 1}, ["warp.gif"])
    assert "2 features" in written
    assert any(text.startswith("2 units, widened") for text in written)


@pytest.mark.parametrize(
    ("labels", "note"),
    [(LABELS > 0, "One class has 91.6% of"), (np.arange(240) // 4, "fewer than 6 rows")],
)
def test_a_note_says_when_the_sizes_of_the_classes_decide_the_separation(labels, note):
    assert any(note in each for each in render(GOOD | {"labels": labels}).result.notes)


def test_many_copies_of_a_row_lie_on_one_spot_and_leave_the_others_their_room():
    rows = np.r_[np.zeros(300, int), np.arange(240)]
    output = render({name: values[rows] for name, values in GOOD.items()}, projection="neighbors")
    file = stages_file(output)
    assert np.ptp(file["shown"][:, :301], axis=1).max() == 0
    assert true_separation(file["shown"][-1, 300:], LABELS) > 0.95


def test_captions_count_the_units_that_a_pooled_layer_has_in_the_network(written):
    render(
        {"input": INPUT, "map": np.ones((240, 3, 8, 8)), "tokens": np.ones((240, 5, 7))},
        ["warp.gif"],
    )
    assert {"192 units", "7 units"} <= {text.partition(",")[0] for text in written}
    result = render(GOOD | {"layer_units": [20, 900]}, ["warp.gif"]).result
    assert any(text.startswith("900 units") for text in written)
    assert any('"logits" were reduced' in note for note in result.notes)
    for units in [20], [20, 11], [20.0, 12.0], INPUT:
        with pytest.raises(InputError, match='"layer_units" must count the units of each layer'):
            render(GOOD | {"layer_units": units})


def test_a_narrow_layer_that_is_not_the_input_is_not_taken_for_a_toy_set():
    stages = render({"labels": LABELS, "code": INPUT[:, :2], "logits": LOGITS}).result.stages
    assert stages[-1].separation_shown > 0.95


def test_a_note_says_when_many_rows_are_copies():
    copies = render(GOOD | {"input": INPUT[np.arange(240) % 30]}).result.notes
    assert any("240 drawn rows have only 30 distinct inputs" in note for note in copies)
    assert not any("distinct" in note for note in render(GOOD).result.notes)
