"""Loads the data that a spec names: a built-in set, inline points or an uploaded table."""

import math
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.mlp.datasets import BuiltInSet, Dataset, generate
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.random_streams import RandomStream
from neuroreel_engine.specs.mlp.data import (
    BuiltInData,
    Data,
    DataSize,
    InlineData,
    UploadedData,
    label_text,
)

LARGEST_INPUT = 1e300  # The difference of two such numbers is still finite.


@dataclass(frozen=True)
class LoadedData:
    """A data set, and what a result says about how it was read."""

    dataset: Dataset
    label: str | None = None  # The table's column that the classes came from.
    rows_dropped: int = 0
    notes: tuple[str, ...] = ()

    def size(self) -> DataSize:
        rows, features = self.dataset.points.shape
        return DataSize(rows, features, len(self.dataset.classes))


def load_data(data: Data, seed: int, context: Context, model: Model | None = None) -> LoadedData:
    """With a `model`, the columns of a table are matched to its inputs."""
    if isinstance(data, BuiltInData):
        settings = BuiltInSet(**data.model_dump())
        return LoadedData(generate(settings, RandomStream.DATA.generator(seed)))
    loaded = (
        LoadedData(_from_inline(data))
        if isinstance(data, InlineData)
        else _from_table(data, context, model)
    )
    arrays = loaded.dataset.points, loaded.dataset.targets
    if any(max(x.max(), -x.min()) > LARGEST_INPUT for x in arrays if x is not None):
        raise InputError(
            f"The data holds a number beyond ±{LARGEST_INPUT:g}. Use larger units.", "/dataset"
        )
    return loaded


def _from_inline(data: InlineData) -> Dataset:
    if data.labels is None:
        return Dataset.of_targets(np.array(data.points), np.array(data.targets), data.features)
    names = list(map(label_text, data.labels))
    given = dict(zip(names, data.labels, strict=True))
    numeric = not any(isinstance(label, str) for label in data.labels)
    classes = tuple(sorted(given, key=given.__getitem__) if numeric else given)
    indices = {name: index for index, name in enumerate(classes)}
    labels = np.array([indices[name] for name in names], np.intp)
    return Dataset(np.array(data.points), labels, classes, data.features, numeric)


def _from_table(data: UploadedData, context: Context, model: Model | None) -> LoadedData:
    table = read_labeled(
        context.uploads[data.upload],
        context.limits,
        features=data.features or (model.features if model else None),
        label=data.label,
        target=data.target,
        count=model.n_features if model and not data.features else None,
        pointer="/dataset",
        **data.table_options(),
    )
    numeric = all(map(_is_number, table.classes))
    dataset = Dataset(
        table.points, table.labels, tuple(table.classes), tuple(table.features), numeric
    )
    if table.targets is not None:
        dataset = Dataset.of_targets(table.points, table.targets, dataset.features, table.label)
    return LoadedData(dataset, table.label, table.rows_dropped, tuple(table.notes))


def _is_number(text: str) -> bool:
    """Only what would be written back the same counts, so "007" and "1.50" stay text."""
    try:
        return math.isfinite(float(text)) and label_text(float(text)) == text
    except ValueError:
        return False
