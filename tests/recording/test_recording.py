"""A recording as a file, in `run` and in the client."""

import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from sklearn.neural_network import MLPClassifier

import neuroreel
from tests.recording.digits import DIGIT_LABELS, DIGITS
from tests.service import serving


@pytest.fixture(scope="module")
def model():
    return MLPClassifier((16,), solver="lbfgs", tol=0.5, random_state=0).fit(DIGITS, DIGIT_LABELS)


def test_a_recording_stands_where_its_files_upload_belongs(model, tmp_path):
    def spec(upload):
        return {"kind": "layers.render", "layers": {"upload": upload}, "view": {"width": 400}}

    shown = neuroreel.show(model, DIGITS, DIGIT_LABELS, width=400)
    assert Image.open(BytesIO(shown.artifacts["warp.gif"])).width == 400
    recording = neuroreel.record(model, DIGITS, DIGIT_LABELS)
    for upload in (recording, recording.save(tmp_path / "layers.npz")):
        assert neuroreel.run(spec(upload)).artifacts == shown.artifacts
    with serving(tmp_path / "data") as service, neuroreel.Client(service.url) as client:
        job = client.run(spec(recording))
        client.download(job, tmp_path / "out")
    assert job.result == shown.result
    assert (tmp_path / "out/warp.gif").read_bytes() == shown.artifacts["warp.gif"]


def test_numpy_alone_reads_a_saved_recording(model, tmp_path):
    names = [f"row {number}" for number in range(len(DIGITS))]
    recording = neuroreel.record(model, DIGITS, DIGIT_LABELS, names=names, max_rows=50)
    with np.load(recording.save(tmp_path / "layers.npz")) as file:
        rows = file["row_numbers"]
        assert len(set(rows)) == 50
        assert file["input"].tolist() == DIGITS[rows].tolist()
        assert file["predictions"].tolist() == model.predict(DIGITS[rows]).tolist()
        assert file["names"].tolist() == [names[row] for row in rows]


def test_no_framework_is_needed_until_its_model_is_given():
    script = """
import sys
sys.modules.update(dict.fromkeys(["onnx", "onnxruntime", "pandas", "polars", "sklearn", "torch"]))
import neuroreel
try:
    neuroreel.show("model.onnx", [[1, 2]])
except neuroreel.RecordingError as error:
    print(error)
"""
    assert b"pip install onnx onnxruntime" in subprocess.check_output(
        [sys.executable, "-c", script]
    )
