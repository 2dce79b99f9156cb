"""Reads points, with or without labels, from an uploaded table.

The modules that use Arrow are imported only once a table is read, as Arrow takes 40 MB.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.features import Categories
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote

Wanted = Sequence[str | int] | None


@dataclass(frozen=True)
class UnlabeledTable:
    points: Floats  # (n_rows, n_inputs), all finite. Words are one-hot.
    rows: NDArray[np.int64]  # (n_rows,), each row's number in the file, as a spreadsheet numbers it
    features: list[str]
    rows_dropped: int
    notes: list[str]
    categories: Categories = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class LabeledTable(UnlabeledTable):
    label: str
    labels: Indices  # (n_rows,), indices into `classes`
    classes: list[str]
    targets: Floats | None = None  # (n_rows,); if given, there are no classes


@contextmanager
def _releasing_arrow_memory() -> Iterator[None]:
    """Arrow would keep a large table's memory for as long as the worker lives."""
    import pyarrow as pa

    try:
        yield
    finally:
        pa.default_memory_pool().release_unused()


@_releasing_arrow_memory()
def read_labeled(
    upload: Upload,
    limits: Limits,
    *,
    features: Wanted = None,
    label: str | int | None = None,
    target: str | int | None = None,
    model: Model | None = None,
    was_trained_on: bool = False,
    pointer: str = "",
    **options: Any,
) -> LabeledTable:
    """Read a table with classes or targets. Columns go by name or position, or are inferred.

    With a `model`, they are matched to its inputs and its classes. If it `was_trained_on` this
    table, the same rows and columns are taken, whichever rules chose them at the time.
    """
    from neuroreel_engine.inputs.tables import features as inputs
    from neuroreel_engine.inputs.tables import labels, notes
    from neuroreel_engine.inputs.tables.points import read_points
    from neuroreel_engine.inputs.tables.table import open_table

    with open_table(upload, limits, pointer, **options).explaining() as table:
        known = model.classes if model else ()
        wanted = features or (model and model.features) or ()
        are_exact = bool(features) or (was_trained_on and all(table.named(str(x)) for x in wanted))
        are_named = are_exact or inputs.identifies_columns(table, wanted)
        columns = inputs.choose_features(table, wanted) if are_named else []
        choices: list[str] = []
        if target is not None:
            column = table.find(target, f"{pointer}/target")
        elif label is not None:
            column = table.find(label, f"{pointer}/label")
        else:
            column = labels.infer_label(table, columns, known)
            choices += [f'Took {quote(column.name)} as the label; "label" chooses another.']
        if model:
            columns = inputs.match_features(table, wanted, model, column, are_exact)
            choices = [] if was_trained_on else notes.on_matching(table, wanted, columns) + choices
        elif not features:
            columns = inputs.infer_features(table, column)
            choices += notes.on_unused(table, {*columns, column, *column.parts})
        if not {column, *column.parts}.isdisjoint(columns):
            raise InputError(
                f'Column {quote(column.name)} is the label. Take it out of "features".',
                f"{pointer}/features",
            )

        if target is None:
            names, indices = labels.read_classes(table, column, known, limits)
            if was_trained_on:
                indices[~np.isin(indices, [i for i, x in enumerate(names) if x in known])] = -1
            read, keep = read_points(table, columns, {column: indices < 0}, model, limits)
            classes, indices = labels.order_classes(table, column, names, indices[keep], limits)
            if not table.has_header and keep[0] and not was_trained_on:
                labels.refuse_possible_header(table, column, indices)
            targets = None
        else:
            read, keep = read_points(table, columns, {column: column.missing}, model, limits)
            classes, indices = [], np.zeros(len(read.rows), np.intp)
            targets = table.numbers(column, keep)
        choices += notes.on_classes(classes, indices) + notes.on_features(read, indices)
        read.notes.extend(choices)
        return LabeledTable(
            **vars(read), label=column.name, labels=indices, classes=classes, targets=targets
        )


@_releasing_arrow_memory()
def read_unlabeled(
    upload: Upload, limits: Limits, model: Model, features: Wanted = None, **options: Any
) -> UnlabeledTable:
    """Read the columns that a model takes."""
    from neuroreel_engine.inputs.tables import features as inputs
    from neuroreel_engine.inputs.tables import notes
    from neuroreel_engine.inputs.tables.points import read_points
    from neuroreel_engine.inputs.tables.table import open_table

    with open_table(upload, limits, **options).explaining() as table:
        wanted = features or model.features or ()
        columns = inputs.match_features(table, wanted, model, None, are_exact=False)
        read, _ = read_points(table, columns, {}, model, limits)
        read.notes.extend(notes.on_matching(table, wanted, columns))
        return read
