import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from neuroreel_engine import kinds
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC
from tests.engine.mlp.running import LEFT_OR_RIGHT, run, spec, with_file

OUTPUT = LEFT_OR_RIGHT["layers"][0]


@pytest.mark.parametrize(
    ("kind", "fields", "references"),
    [
        ("train", {}, []),
        ("train", {"training": {"optimizer": "sgd"}, "dataset": {"turns": 2}}, []),
        ("train", {"dataset": {"points": [[1], [2]], "labels": [True, "1"]}}, []),
        ("train", {"dataset": {"upload": "a", "features": [0, "0"]}}, ["/dataset/upload"]),
        ("render", {"model": "a"}, ["/model"]),
        ("render", {"model": LEFT_OR_RIGHT, "dataset": {"name": "xor"}}, []),
        ("predict", {"model": {"upload": "a"}, "upload": "b"}, ["/model/upload", "/upload"]),
    ],
)
def test_a_spec_survives_a_round_trip_and_lists_what_it_needs(kind, fields, references):
    job = spec(kind, **fields)
    assert SPEC.validate_json(job.model_dump_json()) == job
    assert [reference.pointer for reference in job.references()] == references


def test_the_default_learning_rate_suits_the_optimizer():
    rates = [
        spec("train", training=training).training.learning_rate
        for training in ({}, {"optimizer": "sgd"}, {"optimizer": "sgd", "learning_rate": 0.005})
    ]
    assert rates == [0.005, 0.05, 0.005]


@pytest.mark.parametrize(
    ("kind", "fields", "field", "message"),
    [
        ("train", {"dataset": {"name": "spiral"}}, "name", "'spirals'"),
        ("train", {"dataset": {"name": "xor", "turns": 2}}, "turns", "only to spirals"),
        ("train", {"dataset": {"points": [[1]]}}, "InlineData", "either"),
        ("train", {"dataset": {"points": [[1], [1, 2]], "labels": [0, 1]}}, "points", "row 1"),
        ("train", {"dataset": {"points": [[1]], "labels": [[1]]}}, "labels", "A label is"),
        ("train", {"dataset": {"points": [[1]], "labels": [0, 1]}}, "dataset", "2 labels"),
        ("train", {"dataset": {"upload": "a", "encoding": "utf-9"}}, "encoding", "utf-8"),
        ("train", {"network": {"activation": ["relu"]}}, "activation", "3 hidden layers"),
        ("train", {"network": {"activation": "swish"}}, "activation", "'tanh'"),
        ("render", {"model": LEFT_OR_RIGHT}, "dataset", "needs data"),
        ("render", {"model": "a", "outputs": ["loss.png"]}, "outputs", "warp.gif"),
        ("predict", {"model": "a"}, "mlp.predict", 'either "points" or "upload"'),
    ],
)
def test_one_mistake_gives_one_error_at_its_field(kind, fields, field, message):
    with pytest.raises(ValidationError) as caught:
        spec(kind, **fields)
    [error] = caught.value.errors()
    assert field in error["loc"]
    assert message in error["msg"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"layers": [OUTPUT | {"weights": [[2, 0]]}]}, "transpose"),
        ({"layers": [OUTPUT, OUTPUT]}, "as many rows of weights, not 2"),
        ({"layers": [OUTPUT | {"activation": "linear"}]}, "If it gives logits"),
        ({"layers": [OUTPUT | {"activation": "softmax"}]}, "one unit for each class"),
        ({"classes": [1, 1.0]}, "twice"),
        ({"input_mean": [0]}, "has 2 inputs"),
        ({"input_scale": [1, 0]}, "holds a 0"),
        ({"features": ["x", "x"]}, "2 different names"),
    ],
)
def test_a_model_that_cannot_work_is_explained(change, message):
    with pytest.raises(ValidationError, match=message):
        spec("predict", model=LEFT_OR_RIGHT | change, points=[[0, 0]])


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"dataset": {"points_per_class": 500_001}}, "ROWS"),
        ({"dataset": {"classes": 101}}, "CLASSES"),
        ({"dataset": {"points": [[0] * 4097], "labels": [0]}}, "FEATURES"),
        ({"network": {"hidden": [2] * 17}}, "HIDDEN_LAYERS"),
        ({"network": {"hidden": [1025]}}, "LAYER_WIDTH"),
        ({"training": {"steps": 10**7 + 1}}, "STEPS"),
        ({"training": {"restarts": 101}}, "RESTARTS"),
        ({"view": {"frames_per_move": 1000}, "outputs": ["warp.gif"]}, "FRAMES"),
        (
            {
                "view": {"width": 3840, "height": 3840, "frames_per_move": 400},
                "outputs": ["warp.gif"],
            },
            "JOB_BYTES",
        ),
        (
            {
                "dataset": {"points_per_class": 5000},
                "network": {"hidden": [768] * 9},
                "outputs": ["stages.npz"],
            },
            "JOB_BYTES",
        ),
        ({"network": {"hidden": [1024] * 4}, "training": {"batch_size": 65_536}}, "JOB_BYTES"),
    ],
)
def test_a_job_that_is_too_large_is_refused_by_the_limits_name(fields, limit):
    with pytest.raises(InputError, match=f"NEUROREEL_MAX_{limit}"):
        spec("train", **fields).check_limits(Limits())


def test_an_uploaded_model_is_held_to_the_limits_too():
    wide = LEFT_OR_RIGHT | {"layers": [OUTPUT | {"weights": [[0]] * 4097}]}
    context = with_file(json.dumps(wide))
    with pytest.raises(InputError, match="MAX_FEATURES"):
        run("predict", context, model={"upload": "file"}, points=[[0]])
    with pytest.raises(InputError, match="MAX_JOB_BYTES"):
        run(
            "predict",
            replace(context, limits=Limits(max_job_bytes=10**5)),
            model={"upload": "file"},
            points=[[0]],
        )


def test_a_job_of_many_features_takes_no_more_memory_than_was_estimated():
    points = np.random.default_rng(0).normal(size=(2000, 400))
    job = spec(
        "train",
        dataset={"points": points.tolist(), "labels": [0, 1] * 1000},
        training={"steps": 100, "restarts": 0},
        outputs=["boundary.png", "units.png", "loss.png"],
    )
    run("train", outputs=job.outputs)  # Loading kernels and fonts is not the job's.
    tracemalloc.start()
    try:
        kinds.run(job)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    with pytest.raises(InputError, match="MAX_JOB_BYTES"):
        job.check_limits(Limits(max_job_bytes=peak))
