"""Fetches the data and the model that a spec names."""

import math
from codecs import BOM_UTF8
from dataclasses import dataclass, replace

import numpy as np
from pydantic import ValidationError

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.mlp.datasets import Dataset, generate
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.streams import Stream
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.specs.mlp.data import (
    BuiltInData,
    Data,
    DataSize,
    InlineData,
    UploadedData,
    label_text,
)
from neuroreel_engine.specs.mlp.model_file import JSON_BYTES, ModelFile, ModelSource

LARGEST_INPUT = 1e300


@dataclass(frozen=True)
class LoadedData:
    dataset: Dataset
    label: str | None = None
    rows_dropped: int = 0
    notes: tuple[str, ...] = ()

    def size(self) -> DataSize:
        rows, features = self.dataset.points.shape
        return DataSize(rows, features, len(self.dataset.classes))


def load_model(source: ModelSource, context: Context) -> Model:
    if isinstance(source, ModelFile):
        return Model.from_file(source)
    text = (
        context.jobs[source].model
        if isinstance(source, str)
        else context.uploads[source.upload].data
    )
    context.limits.enforce("max_job_bytes", JSON_BYTES * sum(map(text.count, b",[")), "/model")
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
    file.check_limits(context.limits)
    return Model.from_file(file)


def load_data(data: Data, seed: int, context: Context, model: Model | None = None) -> LoadedData:
    """With a `model`, the columns of a table are matched to its inputs."""
    if isinstance(data, BuiltInData):
        return LoadedData(generate(data, Stream.DATA.of(seed)))
    loaded = (
        LoadedData(_inline(data)) if isinstance(data, InlineData) else _table(data, context, model)
    )
    points = loaded.dataset.points
    if max(points.max(), -points.min()) > LARGEST_INPUT:
        raise InputError(
            f"The data holds a number beyond ±{LARGEST_INPUT:g}. Use larger units.", "/dataset"
        )
    return loaded


def _inline(data: InlineData) -> Dataset:
    names = list(map(label_text, data.labels))
    given = dict(zip(names, data.labels, strict=True))
    numeric = not any(isinstance(label, str) for label in data.labels)
    classes = tuple(sorted(given, key=given.__getitem__) if numeric else given)
    indices = {name: index for index, name in enumerate(classes)}
    labels = np.array([indices[name] for name in names], np.intp)
    return Dataset(np.array(data.points), labels, classes, data.features, numeric)


def _table(data: UploadedData, context: Context, model: Model | None) -> LoadedData:
    table = read_labeled(
        context.uploads[data.upload],
        context.limits,
        features=data.features or (model.features if model else None),
        label=data.label,
        count=model.widths[0] if model and not data.features else None,
        pointer="/dataset",
        **data.reading(),
    )
    numeric = all(map(_is_number, table.classes))
    dataset = Dataset(
        table.points, table.labels, tuple(table.classes), tuple(table.features), numeric
    )
    return LoadedData(dataset, table.label, table.rows_dropped, tuple(table.notes))


def _is_number(text: str) -> bool:
    """Only what would be written back the same counts, so "007" and "1.50" stay text."""
    try:
        return math.isfinite(float(text)) and label_text(float(text)) == text
    except ValueError:
        return False


def load_data_for(model: Model, data: Data, seed: int, context: Context) -> LoadedData:
    """Load data with its columns and classes in the order of a model that is already trained."""
    loaded = load_data(data, seed, context, model)
    dataset = loaded.dataset
    check_inputs(model, dataset.points.shape[1], "/dataset")
    points, features = dataset.points, dataset.features
    if isinstance(data, InlineData) and features and model.features:
        points, features = points[:, _positions(features, model.features)], model.features
    indices = _class_indices(dataset.classes, model, by_position=isinstance(data, BuiltInData))
    labels = np.array(indices, np.intp)[dataset.labels]
    features = features or model.features
    return replace(
        loaded, dataset=Dataset(points, labels, model.classes, features, model.numeric_classes)
    )


def check_inputs(model: Model, count: int, pointer: str) -> None:
    if count != model.widths[0]:
        names = f" ({', '.join(model.features[:10])})" if model.features else ""
        raise InputError(
            f"The model takes {model.widths[0]} inputs{names}, but each point has {count}.", pointer
        )


def _positions(given: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    """Find the model's inputs among named coordinates, in any case if that is unambiguous."""
    for spelled in (str, fold):
        places = {spelled(name): index for index, name in enumerate(given)}
        if len(places) == len(given) and set(places) == set(map(spelled, wanted)):
            return [places[spelled(name)] for name in wanted]
    raise InputError(
        f"The model takes {quote_all(wanted)}, but the points have {quote_all(given)}. Use the "
        'model\'s names, or leave "features" out to go by order.',
        "/dataset/features",
    )


def _class_indices(names: tuple[str, ...], model: Model, by_position: bool) -> list[int]:
    """Find each class among the model's. Those of a built-in set may simply go in order."""
    loose = {_loosely(name): index for index, name in enumerate(model.classes)}
    exact = {name: index for index, name in enumerate(model.classes)}
    unknown = [name for name in names if _loosely(name) not in loose]
    if not unknown:
        return [exact.get(name, loose[_loosely(name)]) for name in names]
    if by_position and len(names) <= len(model.classes):
        return list(range(len(names)))
    raise InputError(
        f"The data has the class {quote(unknown[0])}, but the model knows only "
        f"{quote_all(model.classes)}.",
        "/dataset",
    )


def _loosely(name: str) -> str:
    """Spreadsheets write true as TRUE, and data frames write 1 as 1.0."""
    return name.casefold().removesuffix(".0")
