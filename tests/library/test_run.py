"""What a spec may hold, and what a `Run` gives."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest

import neuroreel
from neuroreel.python_specs import File, to_json
from tests.library.cases import TABLE, TRAIN, from_table


def test_save_writes_every_artifact_and_nothing_else(tmp_path):
    run = neuroreel.run(TRAIN | {"outputs": ["loss.png"]})
    paths = run.save(tmp_path / "new/folder")
    assert sorted(paths) == sorted((tmp_path / "new/folder").iterdir())
    assert {path.name: path.read_bytes() for path in paths} == run.artifacts
    assert set(run.artifacts) == {"loss.png", "model.json"}


def test_a_run_keeps_its_table_when_the_file_is_gone_and_when_it_is_pickled(tmp_path):
    path = tmp_path / TABLE.name
    shutil.copy(TABLE, path)
    trained = neuroreel.run(from_table(path) | {"outputs": ["stages.png"]})
    path.unlink()

    model = pickle.loads(pickle.dumps(trained))
    spec = {"kind": "mlp.render", "model": model, "view": TRAIN["view"], "outputs": ["stages.png"]}

    assert neuroreel.run(spec).result["accuracy"] == trained.result["accuracy"]


class OwnFile:
    def as_file(self):
        return File("own.csv", TABLE.read_bytes())


@pytest.mark.parametrize(
    "read",
    [
        lambda path: path.read_bytes(),
        lambda path: pd.read_csv(path).rename(index=lambda row: row * 7 % 11),
        pl.read_csv,
        lambda path: OwnFile(),
    ],
    ids=["bytes", "pandas with an index", "polars", "an object with as_file"],
)
def test_a_table_in_any_form_trains_the_same_model(read):
    assert neuroreel.run(from_table(read(TABLE))).artifacts == neuroreel.run(TRAIN).artifacts


def test_numbered_columns_of_a_data_frame_are_not_read_as_a_row():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)))
    table[2] = [0, 1] * 15
    result = neuroreel.run(from_table(table, label="column 2")).result
    assert (result["rows_used"], result["classes"]) == (30, [0, 1])


def test_a_file_is_uploaded_once_and_the_callers_spec_is_not_changed():
    specs, files = [from_table(TABLE), from_table(TABLE.parent / TABLE.name)], []
    body = to_json({"jobs": specs}, lambda file: files.append(file) or "id", lambda value: None)
    assert [spec["dataset"] for spec in json.loads(body)["jobs"]] == [{"upload": "id"}] * 2
    assert files == [File(TABLE.name, TABLE)]
    assert specs[0]["dataset"] == {"upload": TABLE}


@pytest.mark.parametrize(
    "fields", [{"metadata": {"upload": TABLE}}, {"name": TABLE}, {"dataset": TABLE}]
)
def test_a_path_is_a_file_only_where_an_uploads_id_belongs(fields):
    with pytest.raises(TypeError, match=r'goes in \{"upload"'):
        neuroreel.run(TRAIN | fields)


def test_a_path_given_as_text_is_shown_the_right_way():
    with pytest.raises(neuroreel.InvalidRequestError, match=r"write Path\('birds\.csv'\)"):
        neuroreel.run(from_table("birds.csv"))


def test_a_webhook_is_refused_since_none_would_be_sent():
    with pytest.raises(neuroreel.InvalidRequestError, match="Only a service sends webhooks"):
        neuroreel.run(TRAIN | {"webhook": {"url": "http://127.0.0.1/done"}})


def test_the_variable_that_an_error_names_changes_the_limit(monkeypatch):
    monkeypatch.setenv("NEUROREEL_MAX_ROWS", "5")
    with pytest.raises(neuroreel.JobFailedError, match=r"limit is 5\..*NEUROREEL_MAX_ROWS"):
        neuroreel.run(TRAIN)
    monkeypatch.setenv("NEUROREEL_MAX_ROWS", "many")
    with pytest.raises(neuroreel.NeuroreelError, match=r"^NEUROREEL_MAX_ROWS: .*integer"):
        neuroreel.run(TRAIN)
    monkeypatch.setenv("NEUROREEL_MAX_ROWS", "")
    assert neuroreel.run(TRAIN).result["rows_used"] > 5


def test_progress_gets_each_phase_and_a_growing_share():
    calls = []
    neuroreel.run(TRAIN | {"outputs": ["warp.gif"]}, progress=lambda *call: calls.append(call))
    phases, shares = zip(*calls, strict=True)
    assert {"training", "drawing"} <= set(phases)
    assert list(shares) == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1
