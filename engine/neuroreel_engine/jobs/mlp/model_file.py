"""Reads and writes `model.json`. Its format is `specs.mlp.model_file.ModelFile`."""

import json
from codecs import BOM_UTF8

import numpy as np
from pydantic import ValidationError
from pydantic_core import to_json

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates.mlp import JSON_BYTES_PER_NUMBER
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.model import Layer, Model, Target
from neuroreel_engine.specs.mlp.data import Label, label_text
from neuroreel_engine.specs.mlp.model_file import ModelFile, ModelSource

MODEL_FILE = "model.json"


def load_model(source: ModelSource, context: Context) -> Model:
    """Return the model that a spec gives inline, or names as a job or an upload."""
    if isinstance(source, ModelFile):
        return _model_of(source)
    if isinstance(source, str):
        return _model_of(_read(context.jobs[source].model, context.limits))
    file = _read(context.uploads[source.upload].data, context.limits)
    # A job's own model is not checked, so that it stays readable under a lower limit.
    file.check_names(context.limits)
    return _model_of(file)


def _read(text: bytes, limits: Limits) -> ModelFile:
    # Each item of a JSON list follows a bracket or a comma, so they can be counted unparsed.
    most_numbers = text.count(b",") + text.count(b"[")
    limits.enforce("max_job_bytes", JSON_BYTES_PER_NUMBER * most_numbers, "/model")
    try:
        file = ModelFile.model_validate_json(text.removeprefix(BOM_UTF8))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"/{part}" for part in first["loc"])
        raise InputError(
            f"This is not a valid model.json{place and ' at ' + place}: "
            f"{first['msg'].removeprefix('Value error, ')}.",
            "/model",
        ) from None
    file.check_limits(limits)
    return file


def write_model(model: Model) -> bytes:
    layers = [
        {
            "weights": layer.weights.tolist(),
            "bias": layer.bias.tolist(),
            "activation": layer.activation,
        }
        for layer in model.layers
    ]
    fields = {
        "version": 2 if model.target or model.categories or model.extra_inputs else 1,
        "classes": class_labels(model),
        "target": model.target,
        "features": model.features,
        "categories": dict(model.categories),
        "input_mean": model.input_mean.tolist(),
        "input_scale": model.input_scale.tolist(),
        "extra_inputs": model.extra_inputs,
        "layers": layers,
    }
    return to_json({name: value for name, value in fields.items() if value})


def class_labels(model: Model) -> tuple[Label, ...]:
    """Return the classes as the user gave them: as text, or as numbers and booleans."""
    return tuple(map(json.loads, model.classes)) if model.numeric_classes else model.classes


def _model_of(file: ModelFile) -> Model:
    n_features = file.n_features()
    return Model(
        classes=tuple(map(label_text, file.classes)),
        features=file.features,
        input_mean=np.array(file.input_mean or [0.0] * n_features),
        input_scale=np.array(file.input_scale or [1.0] * n_features),
        layers=tuple(
            Layer(np.array(layer.weights), np.array(layer.bias), layer.activation)
            for layer in file.layers
        ),
        numeric_classes=not any(isinstance(label, str) for label in file.classes),
        categories=file.categories,
        extra_inputs=file.extra_inputs,
        target=Target(**file.target.model_dump()) if file.target else None,
    )
