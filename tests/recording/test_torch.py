"""PyTorch models are recorded as PyTorch itself runs them."""

# ruff: noqa: E402
import copy
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

torch = pytest.importorskip("torch")

from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from neuroreel import RecordingError, record
from tests.recording import networks
from tests.recording.digits import result, share
from tests.recording.networks import (
    IMAGES,
    LABELS,
    MASK,
    TOKENS,
    evaluated,
    trained,
)

# PyTorch's own encoder warns of its nested tensors.
pytestmark = pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")

FLAT = IMAGES.flatten(1)
TEXT = {"input_ids": TOKENS, "attention_mask": MASK.long()}


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected.reshape(len(found), -1), rtol=1e-4, atol=1e-4)


@pytest.fixture(scope="module")
def mlp():
    return trained(networks.sequential, IMAGES)


@pytest.fixture(scope="module")
def transformer():
    return trained(networks.Transformer, *TEXT.values(), scores=lambda out: out["logits"])


@pytest.mark.parametrize(
    ("make", "inner"),
    [
        (networks.sequential, ["LeakyReLU (3)", "GELU (6)"]),
        (networks.Functional, ["after conv1", "after conv2"]),
        (networks.Residual, ["stem", "blocks.0", "blocks.1"]),
        (networks.Reused, ["tanh", "tanh #2", "tanh #3"]),
    ],
)
def test_the_layers_come_in_running_order_with_the_models_own_accuracy(make, inner):
    model = trained(make, IMAGES)
    found = result(model, IMAGES, LABELS)
    assert found["accuracy"] == share(evaluated(model, IMAGES).argmax(1) == LABELS)
    assert list(record(model, IMAGES, LABELS).layers) == ["input", *inner, "logits"]
    assert len(found["stages"]) == len(inner) + 2


@pytest.mark.parametrize("batch_first", [True, False])
def test_a_recurrent_model_with_tuple_outputs_has_its_own_accuracy(batch_first):
    lines = IMAGES[:, 0] if batch_first else IMAGES[:, 0].transpose(0, 1)
    model = trained(lambda: networks.Recurrent(batch_first), lines, scores=lambda out: out[0])
    expected = share(evaluated(model, lines)[0].argmax(1) == LABELS)
    assert result(model, lines, LABELS)["accuracy"] == expected


def test_a_transformer_has_its_own_accuracy_and_a_stage_after_each_residual_sum(transformer):
    expected = share(evaluated(transformer, **TEXT)["logits"].argmax(1) == LABELS)
    assert result(transformer, TEXT, LABELS)["accuracy"] == expected
    names = list(record(transformer, TEXT, LABELS).layers)
    blocks = [f"layers.{number}{part}" for number in (0, 1) for part in (".norm1", "")]
    assert names == ["embedding", *blocks, "after encoder", "logits"]


def test_a_layer_is_found_by_its_path_or_its_short_name(transformer):
    recording = record(transformer, TEXT, layers=["logits", "layers.1", "encoder.layers.0.linear1"])
    widths = {name: values.shape[1] for name, values in recording.layers.items()}
    assert list(widths.items()) == [("layers.0.linear1", 32), ("layers.1", 16), ("logits", 10)]


def test_a_sequence_is_averaged_over_its_real_tokens(transformer):
    layers = record(transformer, TEXT).layers
    for row, length in enumerate(networks.LENGTHS[:5]):
        alone = TOKENS[row : row + 1, :length]
        features = evaluated(transformer, alone, torch.ones_like(alone))["features"]
        assert_close(layers["layers.1"][row : row + 1], features.mean(1))
        assert_close(layers["embedding"][[row]], evaluated(transformer.embedding, alone).mean(1))


def test_a_huge_first_token_does_not_make_the_mean_tell_the_length():
    embedding = nn.Embedding(20, 8, padding_idx=0)
    embedding.weight.data[1] = 1000
    tokens = TOKENS.clamp(min=2) * MASK
    tokens[:, 0] = 1
    means = record(embedding, tokens).layers["output"]
    assert np.linalg.norm(means, axis=1).max() < 2 * embedding.weight.data[2:].norm(dim=1).max()


@pytest.mark.parametrize(("end", "threshold"), [(nn.Identity, 0), (nn.Sigmoid, 0.5)])
def test_a_head_of_one_output_decides_between_two_classes(end, threshold):
    odd = LABELS % 2
    logit = trained(
        lambda: nn.Sequential(nn.Linear(64, 8), nn.ReLU(), nn.Linear(8, 1)),
        FLAT,
        labels=odd[:, None].float(),
        loss=functional.binary_cross_entropy_with_logits,
    )
    model = nn.Sequential(*logit, end())
    expected = share((evaluated(model, FLAT)[:, 0] > threshold) == odd)
    assert result(model, FLAT, odd[:, None].float())["accuracy"] == expected
    assert_close(record(model, FLAT, odd).layers["logits"], evaluated(logit, FLAT))


def least_squares(targets):
    design = functional.pad(FLAT, (0, 1), value=1).numpy()
    weights = torch.tensor(np.linalg.lstsq(design, targets.numpy())[0]).float()
    model = nn.Linear(64, targets.shape[1])
    model.load_state_dict({"weight": weights[:-1].T, "bias": weights[-1]})
    return model


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 2), (-1, 1)])
def test_one_output_that_fits_its_labels_is_parted_halfway_between_them(low, high):
    labels = torch.where(LABELS % 2 == 1, high, low)
    model = least_squares(labels[:, None])
    expected = share((evaluated(model, FLAT)[:, 0] > (low + high) / 2) == (labels == high))
    recording = record(model, FLAT, labels)
    assert (recording.accuracy, list(recording.layers)) == (expected, ["input", "output"])


@pytest.mark.parametrize("low", [0, -1])
def test_outputs_that_fit_one_hot_labels_by_squared_error_are_not_called_logits(low):
    model = least_squares(functional.one_hot(LABELS) * (1 - low) + low)
    recording = record(model, FLAT, LABELS)
    assert recording.accuracy == share(evaluated(model, FLAT).argmax(1) == LABELS)
    assert list(recording.layers)[-1] == "output"


@pytest.mark.parametrize(
    ("width", "end", "y", "name"),
    [
        (1, nn.Identity, FLAT[:, 20], "output"),
        (3, nn.Identity, FLAT[:, 20], "output"),
        (3, nn.Identity, None, "output"),  # It may as well be a regression of three targets.
        (1, nn.Sigmoid, FLAT[:, 20], "output sums"),
        (1, nn.Sigmoid, None, "logits"),
    ],
)
def test_the_last_layer_is_called_logits_only_where_that_is_known(width, end, y, name):
    model = nn.Sequential(nn.Linear(64, width), end())
    assert_close(record(model, FLAT, y).layers[name], evaluated(model[0], FLAT))


def test_probabilities_are_not_called_logits():
    model = nn.Linear(64, 10)
    model.register_forward_hook(lambda _, taken, given: given.softmax(1))
    assert list(record(model, FLAT, LABELS).layers) == ["input", "output"]


def test_a_model_that_draws_random_numbers_leaves_the_random_state_alone():
    model = nn.Linear(64, 3)
    model.register_forward_hook(lambda _, taken, given: given + torch.randn_like(given))
    before = torch.get_rng_state()
    record(model, FLAT)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("pack", [lambda h, z: (h, z), lambda h, z: {"out": z, "features": h}])
def test_the_logits_are_found_beside_the_features_that_they_are_made_from(mlp, pack):
    class Both(nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = mlp[:-1], mlp[-1]

        def forward(self, x):
            features = self.body(x)
            return pack(functional.normalize(features), self.head(features))

    assert record(Both(), FLAT, LABELS).accuracy == share(evaluated(mlp, FLAT).argmax(1) == LABELS)


def test_a_value_is_kept_before_the_next_module_overwrites_it(mlp):
    layers = record(mlp, IMAGES, layers=[mlp[2], "LeakyReLU (3)"]).layers
    before = evaluated(mlp[:3], IMAGES)
    assert_close(layers["BatchNorm1d (2)"], before)
    assert_close(layers["LeakyReLU (3)"], torch.where(before > 0, before, 0.2 * before))


def test_a_function_in_forward_is_seen_and_a_map_is_pooled_to_four_by_four():
    model = trained(networks.Functional, IMAGES)
    expected = functional.avg_pool2d(evaluated(model.conv1, IMAGES).relu(), 2)
    assert_close(record(model, IMAGES).layers["after conv1"], expected)


def test_a_map_keeps_its_channels_through_a_linear_layer_that_turns_it():
    class Pointwise(nn.Linear):
        def forward(self, x):
            return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)

    model = nn.Sequential(nn.Conv2d(1, 6, 1), Pointwise(6, 6))
    expected = functional.avg_pool2d(evaluated(model, IMAGES), 2)
    assert_close(record(model, IMAGES).layers["output"], expected)


def test_a_long_signal_is_narrowed_with_nearly_the_same_distances():
    X = torch.tensor(np.random.default_rng(0).normal(size=(20, 3, 2000)))
    found = torch.tensor(record(nn.Conv1d(3, 2, 5), X).layers["input"])
    assert found.shape == (20, 4096)
    np.testing.assert_allclose(torch.pdist(found), torch.pdist(X.flatten(1)), rtol=0.05)


def test_a_deep_model_gives_a_dozen_layers_at_most_and_none_from_within_a_block():
    names = list(record(networks.Residual(depth=30), IMAGES[:8]).layers)
    assert len(names) == 12
    assert names[-2:] == ["blocks.29", "output"]
    assert all(name.count(".") <= 1 for name in names)


def frame(library):
    return library.DataFrame({f"pixel {n}": column for n, column in enumerate(FLAT.T.numpy())})


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: (FLAT.numpy().astype(float), LABELS.numpy()),
        lambda: (FLAT.tolist(), LABELS.tolist()),
        lambda: (FLAT, functional.one_hot(LABELS)),
        lambda: (frame(pd).set_axis(range(300, 0, -1)), pd.Series(LABELS.numpy())),
        lambda: (frame(pl), pl.Series(LABELS.numpy())),
        lambda: ({"input": FLAT, "labels": LABELS},),
        lambda: (DataLoader(TensorDataset(FLAT, LABELS), batch_size=299),),
        lambda: (DataLoader(TensorDataset(FLAT), batch_size=64), LABELS),
        lambda: (TensorDataset(FLAT, LABELS),),
        lambda: (zip(FLAT.split(100), LABELS.split(100), strict=True),),
    ],
)
def test_every_form_of_the_data_gives_the_same_recording(mlp, arguments):
    recording, logits = record(mlp, *arguments()), evaluated(mlp, FLAT)
    assert_close(recording.layers["logits"], logits)
    assert recording.labels.tolist() == LABELS.tolist()
    assert recording.accuracy == share(logits.argmax(1) == LABELS)


def test_a_loader_may_give_dicts_that_are_padded_batch_by_batch(transformer):
    def batch(rows):
        longest = networks.LENGTHS[rows].max()
        return {name: each[rows, :longest] for name, each in TEXT.items()} | {"label": LABELS[rows]}

    found = record(transformer, DataLoader(range(40), batch_size=3, collate_fn=batch))
    for name, values in record(transformer, TEXT, LABELS).layers.items():
        assert_close(found.layers[name], values[:40])


def test_a_shuffled_loader_must_give_its_own_labels(mlp):
    loader = DataLoader(TensorDataset(FLAT, LABELS), batch_size=64, shuffle=True)
    assert record(mlp, loader).accuracy == record(mlp, FLAT, LABELS).accuracy
    with pytest.raises(RecordingError, match="shuffles its rows"):
        record(mlp, loader, LABELS)


@pytest.mark.parametrize("X", [IMAGES, IMAGES[:, :, :7]], ids=["works", "fails"])
def test_the_model_is_left_as_it_was_found(X):
    model = trained(networks.Residual, IMAGES)
    model.blocks[0].norm.eval()
    before, random_state = copy.deepcopy(model), torch.get_rng_state()
    if X is IMAGES:
        record(model, X)
    else:
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            record(model, X)
    assert [each.training for each in model.modules()] == [m.training for m in before.modules()]
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert not any(each._forward_hooks or each._forward_pre_hooks for each in model.modules())
    assert torch.is_grad_enabled()
    assert torch.equal(torch.get_rng_state(), random_state)


def test_state_that_changes_in_evaluation_too_is_put_back():
    observer = torch.ao.quantization.MinMaxObserver()
    model = nn.Sequential(nn.Embedding(20, 8, max_norm=1), observer, nn.Flatten(), nn.Linear(72, 2))
    model.register_buffer("links", torch.eye(3).to_sparse())
    before = copy.deepcopy(model.state_dict())
    record(model, TOKENS)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_a_model_that_overwrites_its_input_leaves_the_data_alone():
    X = FLAT - 0.5
    recording = record(nn.Sequential(nn.ReLU(inplace=True), nn.Linear(64, 3)), X)
    assert torch.equal(X, FLAT - 0.5)
    assert_close(recording.layers["input"], X)


def test_a_pytorch_that_cannot_switch_its_compiler_off_still_records(mlp, monkeypatch):
    assert "torch._dynamo" in sys.modules  # The optimizer has imported it.
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.5.1"))
    monkeypatch.delattr(torch.compiler, "set_stance")
    assert record(mlp, IMAGES, LABELS).accuracy == share(evaluated(mlp, IMAGES).argmax(1) == LABELS)


def compiled_in_place(model):
    (model := copy.deepcopy(model)).compile()
    return model


@pytest.mark.parametrize(
    "wrap",
    [
        nn.DataParallel,
        torch.compile,
        compiled_in_place,
        lambda model: nn.Sequential(*map(torch.compile, model)),
        lambda model: copy.deepcopy(model).double(),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_wrapped_model_has_the_same_layers(mlp, wrap):
    found, expected = record(wrap(mlp), FLAT).layers, record(mlp, FLAT).layers
    assert list(found) == list(expected)
    assert_close(found["GELU (6)"], expected["GELU (6)"])


def test_a_long_stream_is_sampled_in_bounded_memory_but_scored_whole(mlp):
    def peak_bytes(repeats):
        tracemalloc.start()
        recording = record(mlp, iter([(FLAT, LABELS)] * repeats), max_rows=200)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak, recording

    (short, _), (long, recording) = peak_bytes(10), peak_bytes(110)
    assert (long - short) / (100 * 300) < 64  # A row's layers take 488 bytes.
    assert_close(recording.layers["input"], FLAT[recording.rows % 300])
    assert 0.4 < recording.rows.mean() / recording.total_rows < 0.6
    expected = share(evaluated(mlp, FLAT).argmax(1) == LABELS)
    assert recording.accuracy == expected
    assert result(mlp, FLAT, LABELS, max_rows=41)["accuracy"] == expected


@pytest.mark.parametrize("features", [2, 3])
def test_a_model_of_two_or_three_inputs_gets_a_grid_that_it_bends(features):
    model = nn.Sequential(nn.Linear(features, 4), nn.LeakyReLU(0.2), nn.Linear(4, 2))
    X = torch.tensor(np.random.default_rng(0).normal(5, 3, (50, features)), dtype=torch.float32)
    grid = record(model, X, LABELS[:50] % 2).grid
    points = torch.tensor(grid["input"]).reshape(-1, features)
    assert (points.amin(0) < X.amin(0)).all()
    assert (points.amax(0) > X.amax(0)).all()
    assert_close(grid["LeakyReLU (1)"].reshape(-1, 4), evaluated(model[:2], points))
    assert result(model, X, LABELS[:50] % 2)["rows_drawn"] == 50


def test_images_are_kept_as_pictures_even_when_flat(mlp):
    for X in (IMAGES, FLAT):
        assert record(mlp, X).pictures.tolist() == (IMAGES[:, 0] * 255).round().tolist()
    assert record(mlp, torch.rand(300, 64)).pictures is None


def test_labels_in_words_are_matched_to_the_outputs(mlp):
    words = np.array([*"qwertyuiop"])
    expected = record(mlp, FLAT, LABELS).accuracy
    assert result(mlp, FLAT, words[LABELS], classes=words)["accuracy"] == expected
    assert record(mlp, FLAT, np.sort(words)[LABELS]).accuracy == expected
    unmatched = result(mlp, FLAT, words[LABELS])
    assert unmatched["accuracy"] is None
    assert "name them in order with `classes`" in unmatched["notes"][0]


def test_features_and_fitted_numbers_get_no_accuracy(mlp):
    assert result(mlp[:5], FLAT, LABELS)["accuracy"] is None
    model = nn.Linear(64, 1)
    recording = record(model, FLAT, FLAT.mean(1))
    assert_close(recording.predictions[:, None], evaluated(model, FLAT))
    assert recording.accuracy is None
    assert_close(recording.targets[:, None], FLAT.mean(1))


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("end", [nn.Identity, nn.Sigmoid])
def test_one_of_several_labels_is_not_judged_by_the_highest_output(width, end):
    several = torch.stack([LABELS > 2, LABELS % 2 == 0, LABELS == 1], 1)[:, :width].float()
    model = nn.Sequential(least_squares(2 * several - 1), end())
    recording = record(model, FLAT, several[:, 1])
    assert recording.accuracy is None
    assert "output 1 alone fits" in recording.notes[0]
    assert record(model, FLAT, several[:, 1], classes=range(width)).accuracy is not None
    loaded = record(model, TensorDataset(FLAT, several))
    assert (loaded.labels, loaded.predictions) == (None, None)
    assert "several labels for each row" in loaded.notes[0]


@pytest.mark.parametrize("pair", [(0, 1), (3, 9)])
def test_a_weak_classifier_keeps_its_accuracy_on_two_of_its_classes(pair):
    random = torch.Generator().manual_seed(0)
    y = torch.tensor(pair).repeat(300)
    X = 2 * functional.one_hot(y, 10) - 1 + torch.randn(600, 10, generator=random)
    model = nn.Linear(10, 10, bias=False)
    model.weight.data = torch.eye(10)
    assert record(model, X, y).accuracy == share(X.argmax(1) == y) < 0.75


def test_a_biased_classifier_keeps_its_accuracy():
    y = torch.arange(600) % 2
    lead = 2 * y - 1 + torch.randn(600, generator=torch.Generator().manual_seed(0))
    model = nn.Linear(1, 2)
    model.load_state_dict({"weight": torch.tensor([[-1.0], [1]]), "bias": torch.tensor([-3.0, 0])})
    assert record(model, lead[:, None], y).accuracy == share((lead > -1.5) == y) < 0.7


def test_an_autoencoders_brightest_pixel_is_no_class():
    model = nn.Sequential(nn.Linear(64, 2), nn.Linear(2, 64))
    assert record(model, FLAT).predictions is None


def test_many_whole_floats_are_a_quantity_unless_the_model_predicts_them():
    ages = torch.arange(300.0) % 50
    assert record(nn.Linear(64, 2), FLAT, ages).targets.tolist() == ages.tolist()
    assert record(nn.Linear(64, 50), FLAT, ages).labels.tolist() == ages.tolist()


def test_one_of_two_inputs_is_not_called_the_input():
    layers = record(nn.Bilinear(2, 64, 3), (FLAT[:, 20:22], FLAT)).layers
    assert list(layers) == ["first input", "output"]


def test_a_pooled_layer_is_saved_with_the_units_that_it_has_in_the_network(transformer, tmp_path):
    model = nn.Sequential(nn.Conv2d(1, 3, 1), nn.ReLU(), nn.Flatten(), nn.Linear(192, 5000))
    with np.load(record(model, IMAGES[:20]).save(tmp_path / "layers.npz")) as file:
        assert file["layer_units"].tolist() == [64, 192, 5000]
    assert not record(transformer, TEXT).units  # The mean of the tokens has all their units.


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (FLAT[:0], {}, "X has no rows"),
        ("rows.csv", {}, "X must be rows, .* not 'rows.csv'"),
        (FLAT, {"y": LABELS[1:]}, "X has 300 rows, but `y` has 299"),
        (FLAT, {"y": [None, *LABELS[1:].tolist()]}, "y has no value at index 0"),
        (FLAT, {"y": FLAT}, "one value for each row"),
        (FLAT[:2], {"y": [[0, 1], [0]]}, "each token with its own label"),
        (FLAT, {"layers": ["fc9"]}, "no layer 'fc9' .* It has: 'input', '0', '1'"),
        (FLAT, {"classes": ["a", "b"]}, "must have 10 different names"),
        (FLAT.index_fill(0, torch.tensor(7), torch.nan), {}, "index 7 has NaN .* 'input'"),
        ([(FLAT[0], LABELS[0])] * 4, {}, "pairs in a DataLoader"),
        (["a sentence", "another"], {}, "output of its tokenizer"),
    ],
)
def test_what_cannot_work_is_refused_in_plain_words(mlp, X, options, message):
    with pytest.raises(RecordingError, match=message):
        record(mlp, X, **options)
