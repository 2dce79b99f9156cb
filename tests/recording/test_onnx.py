"""ONNX files that PyTorch wrote, against ONNX Runtime and against the models they came from."""

# ruff: noqa: E402
import numpy as np
import onnxruntime
import pytest

torch = pytest.importorskip("torch")

from neuroreel import RecordingError, record
from tests.recording import networks
from tests.recording.digits import result, share
from tests.recording.networks import IMAGES, LABELS, trained

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def exported(model, path, rows=None):
    """With `rows`, the graph takes only batches of that size."""
    axes = None if rows else {"image": {0: "rows"}}
    sample = (IMAGES[: rows or 2],)
    torch.onnx.export(model, sample, path, input_names=["image"], dynamic_axes=axes, dynamo=False)
    return path


@pytest.mark.parametrize("rows", [None, 1, 60])
@pytest.mark.parametrize("make", [networks.sequential, networks.Functional, networks.Residual])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_graph_has_its_own_accuracy_and_the_layers_of_its_model(make, rows, tmp_path):
    model = trained(make, IMAGES)
    path = exported(model, tmp_path / "model.onnx", rows)
    session, before = onnxruntime.InferenceSession(path), path.read_bytes()
    scores = [session.run(None, {"image": each.numpy()})[0] for each in IMAGES.split(rows or 300)]
    right = np.concatenate(scores).argmax(axis=1) == LABELS.numpy()
    assert result(path, IMAGES[:299], LABELS[:299])["accuracy"] == share(right[:299])
    layers = (record(each, IMAGES).layers.values() for each in (str(path), model))
    for found, expected in zip(*layers, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert path.read_bytes() == before


def test_a_layer_is_found_by_its_tensor_its_operation_or_its_block(tmp_path):
    path = exported(networks.Residual(), tmp_path / "model.onnx")
    assert list(record(path, IMAGES).layers) == [
        "input",
        "Conv 1",
        "blocks.0",
        "blocks.1",
        "output",
    ]
    layers = record(path, IMAGES, layers=["Relu 1", "/stem/Conv_output_0"]).layers
    assert list(layers) == ["Conv 1", "Relu 1"]


def test_rows_of_the_wrong_shape_are_refused(tmp_path):
    path = exported(networks.sequential(), tmp_path / "model.onnx")
    with pytest.raises(RecordingError, match=r"takes rows of shape \(1, 8, 8\), not \(64,\)"):
        record(path, IMAGES.flatten(1))
