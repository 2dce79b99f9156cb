"""Users' files, from the upload to a job's result."""

import csv
import io
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from neuroreel_engine import kinds
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs import SPEC
from tests.engine.inputs.files import HEADER, ROWS, picture, sample, text_file, workbook, zipped


def run(spec, **uploads):
    return kinds.run(SPEC.validate_python(spec), Context(uploads=uploads))


def train(upload, outputs=("model.json",), **reading):
    spec = {"kind": "mlp.train", "dataset": {"upload": "t", **reading}, "outputs": outputs}
    return run(spec, t=upload)


def test_twin_files_train_the_same_model():
    clean = train(sample("tables/clean.csv"))
    assert (clean.result.rows_used, clean.result.accuracy) == (24, 1)
    for twin in [
        sample("tables/semicolon-decimal-comma.csv"),
        sample("tables/row-numbers.csv"),
        sample("tables/missing-cells.csv"),
        workbook(Data=[HEADER, *ROWS]),
    ]:
        assert train(twin).artifacts["model.json"] == clean.artifacts["model.json"]


def test_encoding_reaches_the_reader():
    outcome = train(sample("tables/shift-jis.csv"), encoding="shift_jis")
    assert list(outcome.result.classes) == ["珈琲", "閾値", "Tea"]


def test_one_class_is_refused_and_a_constant_column_does_no_harm():
    with pytest.raises(InputError, match="class"):
        train(text_file("x,kind\n1.5,a\n2.5,a\n"))
    assert train(text_file("x,y,kind\n1.5,7,a\n2.5,7,a\n8.5,7,b\n9.5,7,b\n")).result.accuracy == 1


def test_hostile_labels_stay_text_in_a_figure_and_in_predictions():
    table = sample("tables/hostile-labels.csv")
    trained = train(table, outputs=["boundary.svg"])
    tags = {
        element.tag.rpartition("}")[2]
        for element in ET.XML(trained.artifacts["boundary.svg"]).iter()
    }
    assert "b" not in tags
    model = Upload("model.json", trained.artifacts["model.json"])
    predicted = run(
        {"kind": "mlp.predict", "model": {"upload": "m"}, "upload": "t"}, m=model, t=table
    )
    assert list(predicted.result.labels[::8]) == ["=1+1", "<b>x</b>", "$\\frac{$"]
    rows = list(csv.reader(io.StringIO(predicted.artifacts["predictions.csv"].decode("utf-8-sig"))))
    assert rows[1][:2] == ["2", "'=1+1"]
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_noisy_cue_is_never_recalled_as_its_negative():
    random = np.random.default_rng(0)
    stored = np.pad(random.random((3, 14, 14)) < 0.4, ((0, 0), (1, 1), (1, 1)))
    cues = stored ^ (random.random(stored.shape) < 0.05)
    cues[:, [0, -1]] = cues[:, :, 0] = True  # most of the border is now on
    spec = {
        "kind": "hopfield.recall",
        "patterns": {"uploads": ["stored"]},
        "cues": {"uploads": ["cues"]},
        "outputs": ["states.npy"],
    }
    outcome = run(
        spec,
        stored=zipped({f"{i}.png": picture(bits).data for i, bits in enumerate(stored)}),
        cues=zipped({f"{i}.png": picture(bits).data for i, bits in enumerate([*cues, *~cues])}),
    )
    states = np.load(io.BytesIO(outcome.artifacts["states.npy"]))
    np.testing.assert_array_equal(states > 0, np.tile(stored.reshape(3, -1), (2, 1)))
