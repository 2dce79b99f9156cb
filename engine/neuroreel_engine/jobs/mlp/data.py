"""Loads the data that a spec names: a built-in set, inline points or an uploaded table."""

import math
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats
from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import class_names
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.mlp.built_in import BuiltInSet, generate
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.random_streams import RandomStream
from neuroreel_engine.phrases import name_rows, quote
from neuroreel_engine.specs.mlp.data import (
    BuiltInData,
    Data,
    DataSize,
    InlineData,
    UploadedData,
    label_text,
)
from neuroreel_engine.specs.mlp.model_file import check_names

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


def load_data(
    data: Data,
    seed: int,
    context: Context,
    model: Model | None = None,
    was_trained_on: bool = False,
) -> LoadedData:
    """With a `model`, a table's columns are matched to its inputs: see `read_labeled`."""
    if isinstance(data, BuiltInData):
        settings = BuiltInSet(**data.model_dump())
        return LoadedData(generate(settings, RandomStream.DATA.generator(seed)))
    loaded = (
        _from_inline(data, model.classes if model else ())
        if isinstance(data, InlineData)
        else _from_table(data, context, model, was_trained_on)
    )
    if not model and loaded.rows_dropped and len(classes := loaded.dataset.classes) == 1:
        dropped = next(note for note in loaded.notes if note.startswith("Dropped"))
        raise InputError(
            f"{dropped} That leaves only the class {quote(classes[0])}. Fill the gaps, leave "
            "their column out, or rename a class that counts as a gap.",
            "/dataset",
        )
    arrays = loaded.dataset.points, loaded.dataset.targets
    if any(max(x.max(), -x.min()) > LARGEST_INPUT for x in arrays if x is not None):
        raise InputError(
            f"The data holds a number beyond ±{LARGEST_INPUT:g}. Use larger units.", "/dataset"
        )
    return loaded


def _from_inline(data: InlineData, known: tuple[str, ...]) -> LoadedData:
    points = np.array(data.points, float)  # None becomes NaN.
    if data.labels is None:
        targets = np.array(data.targets, float)
        keep = _complete_rows(points, np.isnan(targets))
        dataset = Dataset.of_targets(points[keep], targets[keep], data.features)
    else:
        texts = ["" if label is None else label_text(label) for label in data.labels]
        spellings = list(dict.fromkeys(texts))
        name_of = dict(zip(spellings, class_names(spellings, known, has_nulls=True), strict=True))
        keep = _complete_rows(points, np.array([name_of[text] is None for text in texts]))
        names = [str(name_of[text]) for text in compress(texts, keep)]
        given: dict[str, Any] = dict(zip(names, compress(data.labels, keep), strict=True))
        numeric = not any(isinstance(label, str) for label in compress(data.labels, keep))
        classes = tuple(sorted(given, key=given.__getitem__) if numeric else given)
        indices = {name: index for index, name in enumerate(classes)}
        labels = np.array([indices[name] for name in names], np.intp)
        dataset = Dataset(points[keep], labels, classes, data.features, numeric)
    dropped = np.flatnonzero(~keep)
    if not len(dropped):
        return LoadedData(dataset)
    note = f"Dropped {name_rows(dropped)}, counted from 0, for missing values."
    dataset = replace(dataset, row_numbers=np.flatnonzero(keep))
    return LoadedData(dataset, rows_dropped=len(dropped), notes=(note,))


def _complete_rows(points: Floats, lacks_label: NDArray[np.bool_]) -> NDArray[np.bool_]:
    keep: NDArray[np.bool_] = ~(np.isnan(points).any(axis=1) | lacks_label)
    if not keep.any():
        raise InputError("Every point lacks a value, a label or a target. Fill them.", "/dataset")
    return keep


def _from_table(
    data: UploadedData, context: Context, model: Model | None, was_trained_on: bool
) -> LoadedData:
    target = data.target
    if model and model.target and target is None and data.label is None:
        target = model.target.name
    table = read_labeled(
        context.uploads[data.upload],
        context.limits,
        features=data.features,
        label=data.label,
        target=target,
        model=model,
        was_trained_on=was_trained_on,
        pointer="/dataset",
        **data.table_options(),
    )
    if not was_trained_on:
        check_names([table.label], context.limits, "/dataset")
    features, words = tuple(table.features), table.categories
    if table.targets is None:
        numeric = all(map(_is_number, table.classes))
        classes = tuple(table.classes)
        dataset = Dataset(table.points, table.labels, classes, features, numeric, words)
    else:
        dataset = Dataset.of_targets(table.points, table.targets, features, table.label, words)
    dataset = replace(dataset, row_numbers=table.rows)
    return LoadedData(dataset, table.label, table.rows_dropped, tuple(table.notes))


def _is_number(text: str) -> bool:
    """Only what would be written back the same counts, so "007" and "1.50" stay text."""
    try:
        return math.isfinite(float(text)) and label_text(float(text)) == text
    except ValueError:
        return False
