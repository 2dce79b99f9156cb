"""`neuroreel.run` gives the results, bytes and errors of a real service."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import neuroreel
from neuroreel import InvalidRequestError, JobFailedError, NotFoundError
from neuroreel_engine.specs import RESULTS
from tests.library.cases import (
    PICTURES,
    POINTS,
    SAMPLES,
    SMALL,
    STORE,
    TABLE,
    TRAIN,
    from_table,
    layers_file,
)
from tests.service import serving

# Each case builds its spec with the `run` under test, so that it can use earlier jobs.
CASES = {
    "mlp.train": {
        "table": lambda run: TRAIN | {"outputs": ["warp.gif", "stages.png", "loss.svg"]},
        "spreadsheet export": lambda run: from_table(
            SAMPLES / "tables/semicolon-decimal-comma.csv"
        ),
        "pandas": lambda run: from_table(pd.read_csv(TABLE)),
        "polars": lambda run: from_table(pl.read_csv(TABLE)),
        "arrays": lambda run: TRAIN | {"dataset": {"points": POINTS, "labels": POINTS[:, 0] > 0}},
    },
    "mlp.render": {
        "the earlier job's table": lambda run: {
            "model": run(TRAIN),
            "view": TRAIN["view"],
            "outputs": ["warp.webp", "boundary.pdf"],
        },
    },
    "mlp.predict": {
        "array": lambda run: {"model": run(TRAIN), "points": POINTS},
        "files": lambda run: {
            "model": {"upload": neuroreel.run(TRAIN).artifacts["model.json"]},
            "upload": TABLE,
        },
    },
    "mlp.compare": {
        "table": lambda run: (
            TRAIN
            | {
                "runs": [{"name": "As it is"}, {"name": "Narrow", "network": {"hidden": [2]}}],
                "outputs": ["boundary.png", "loss.svg", "warp.gif", "history.csv"],
            }
        ),
    },
    "layers.render": {
        "file": lambda run: {
            "layers": {"upload": layers_file()},
            "view": TRAIN["view"] | {"projection": "neighbors"},
            "outputs": ["warp.gif", "separation.png", "stages.npz"],
        },
    },
    "hopfield.train": {
        "pictures": lambda run: STORE | {"outputs": ["weights.png", "patterns.png"]},
    },
    "hopfield.recall": {
        "pictures": lambda run: {
            "memory": run(STORE),
            "cues": {"uploads": PICTURES},
            "view": SMALL,
            "outputs": ["recall.gif", "recalls.csv"],
        },
    },
    "hopfield.sweep": {
        "pictures": lambda run: {"patterns": STORE["patterns"], "outputs": ["sweep.png"]},
    },
}

MISTAKES = {
    "no kind": (InvalidRequestError, {}),
    "two fields": (InvalidRequestError, TRAIN | {"sed": 1, "view": {"width": "wide"}}),
    "many fields": (InvalidRequestError, TRAIN | dict.fromkeys("abcdefgh", 1)),
    "NaN": (InvalidRequestError, TRAIN | {"dataset": {"name": "moons", "noise": np.nan}}),
    "NUL": (InvalidRequestError, TRAIN | {"name": "a\0b"}),
    "past a limit": (InvalidRequestError, TRAIN | {"network": {"hidden": [5000]}}),
    "a path as text": (InvalidRequestError, from_table("birds.csv")),
    "unknown upload": (NotFoundError, from_table("upload_1")),
    "unknown job": (NotFoundError, {"kind": "mlp.render", "model": "job_1"}),
    "empty table": (JobFailedError, from_table(b"")),
    "unknown column": (JobFailedError, from_table(TABLE, label="colour")),
    "picture as a table": (JobFailedError, from_table(PICTURES[0])),
    "table as a picture": (JobFailedError, STORE | {"patterns": {"uploads": [*PICTURES, TABLE]}}),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data")) as service, neuroreel.Client(service.url) as each:
        yield each


def test_every_kind_has_a_case():
    assert {kind for kind, cases in CASES.items() if cases} == set(RESULTS)


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in CASES for case in CASES[kind]])
def test_the_result_and_the_bytes_are_the_same(client, kind, case):
    build = CASES[kind][case]
    job = client.run(build(client.run) | {"kind": kind})
    run = neuroreel.run(build(neuroreel.run) | {"kind": kind})

    assert run.result == job.result
    assert run.artifacts == {each.name: client.read(job, each.name) for each in job.artifacts}
    assert run.artifacts.keys() >= set(job.spec["outputs"])


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_raises_the_same_error(client, mistake):
    error, spec = MISTAKES[mistake]
    with pytest.raises(error) as remote:
        client.run(spec)
    with pytest.raises(error) as local:
        neuroreel.run(spec)

    assert local.value.fields
    assert (local.value.detail, local.value.fields) == (remote.value.detail, remote.value.fields)
    assert getattr(local.value, "status", None) == getattr(remote.value, "status", None)
    assert local.value.detail in str(local.value)


def test_an_earlier_job_of_the_wrong_kind_is_refused_at_the_same_field(client):
    for run in (client.run, neuroreel.run):
        with pytest.raises(InvalidRequestError, match=r"is of kind hopfield\.train") as caught:
            run({"kind": "mlp.render", "model": run(STORE)})
        assert list(caught.value.fields) == ["/model"]
