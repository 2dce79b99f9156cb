"""Reads points, with or without labels, from an uploaded table.

The modules that use Arrow are imported only once a table is read, as Arrow takes 40 MB.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.features import Categories
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote, quote_all

if TYPE_CHECKING:
    from neuroreel_engine.inputs.tables.columns import Column
    from neuroreel_engine.inputs.tables.table import Table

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
    from neuroreel_engine.inputs.tables import roles
    from neuroreel_engine.inputs.tables.points import read_points
    from neuroreel_engine.inputs.tables.table import open_table

    with open_table(upload, limits, pointer, **options).explaining() as table:
        known = model.classes if model else ()
        wanted = features or (model and model.features) or ()
        are_exact = bool(features) or (was_trained_on and all(table.named(str(x)) for x in wanted))
        are_named = are_exact or roles.identifies_columns(table, wanted)
        columns = roles.choose_features(table, wanted) if are_named else []
        notes: list[str] = []
        if target is not None:
            label_column = table.find(target, f"{pointer}/target")
        elif label is not None:
            label_column = table.find(label, f"{pointer}/label")
        else:
            label_column = roles.infer_label(table, columns, known)
            notes += [f'Took {quote(label_column.name)} as the label; "label" chooses another.']
        if model:
            columns = roles.match_features(table, wanted, model, label_column, are_exact)
            notes = [] if was_trained_on else _matching_notes(table, wanted, columns) + notes
        elif not features:
            columns = roles.infer_features(table, label_column)
            notes += _unused_notes(table, {*columns, label_column, *label_column.parts})
        if not {label_column, *label_column.parts}.isdisjoint(columns):
            raise InputError(
                f'Column {quote(label_column.name)} is the label. Take it out of "features".',
                f"{pointer}/features",
            )

        if target is None:
            names, labels = _read_classes(label_column, model, limits, f"{pointer}/label")
            gaps = labels < 0
            if was_trained_on:
                gaps |= np.array([name not in known for name in [*names, ""]])[labels]
        else:
            names, labels, gaps = [], np.zeros(len(table.rows), np.intp), label_column.missing
        read, keep = read_points(table, columns, {label_column: gaps}, model, limits)
        classes, labels = _order_classes(names, labels[keep]) if names else ([], labels[keep])
        if classes:
            _enforce_classes(label_column, len(classes), limits, f"{pointer}/label")
            if not table.has_header and keep[0] and not was_trained_on:
                _refuse_possible_header(table, label_column, np.bincount(labels), labels[0])
        read.notes.extend(notes + _class_notes(classes, labels) + _feature_notes(read, labels))
        return LabeledTable(
            **vars(read),
            label=label_column.name,
            labels=labels,
            classes=classes,
            targets=None if target is None else table.numbers(label_column, keep),
        )


@_releasing_arrow_memory()
def read_unlabeled(
    upload: Upload, limits: Limits, model: Model, features: Wanted = None, **options: Any
) -> UnlabeledTable:
    """Read the columns that a model takes."""
    from neuroreel_engine.inputs.tables import roles
    from neuroreel_engine.inputs.tables.points import read_points
    from neuroreel_engine.inputs.tables.table import open_table

    with open_table(upload, limits, **options).explaining() as table:
        wanted = features or model.features or ()
        columns = roles.match_features(table, wanted, model, None, are_exact=False)
        read, _ = read_points(table, columns, {}, model, limits)
        read.notes.extend(_matching_notes(table, wanted, columns))
        return read


def _read_classes(
    column: Column, model: Model | None, limits: Limits, pointer: str
) -> tuple[list[str], Indices]:
    from neuroreel_engine.inputs.tables.columns import FEW

    count = column.spelling_count
    most = 100 * limits.max_classes if model else FEW
    if column.is_numeric and count > most and (not column.is_whole or count > limits.max_classes):
        raise InputError(
            f"Column {quote(column.name)} holds {count:,} different numbers, so they are amounts, "
            'not classes. To fit them, name the column in "target" in place of "label".',
            pointer,
        )
    # Tidying the spellings takes long, and cannot turn thousands of them into a few classes.
    if count > 100 * limits.max_classes:
        _enforce_classes(column, count, limits, pointer)
    return column.classes(model.classes if model else ())


def _enforce_classes(column: Column, count: int, limits: Limits, pointer: str) -> None:
    try:
        limits.enforce("max_classes", count, pointer)
    except InputError as error:
        raise InputError(f"The label is column {quote(column.name)}. {error}", pointer) from None


def _order_classes(names: list[str], labels: Indices) -> tuple[list[str], Indices]:
    """Keep the classes that still have rows. Sort numbers; words keep the file's order."""
    present = np.flatnonzero(np.bincount(labels)).tolist()
    if all(names[i].removeprefix("-").replace(".", "", 1).isdecimal() for i in present):
        present.sort(key=lambda i: float(names[i]))
    new_indices = np.zeros(len(names), np.intp)
    new_indices[present] = np.arange(len(present))
    return [names[i] for i in present], new_indices[labels]


def _refuse_possible_header(
    table: Table, label_column: Column, class_sizes: Indices, first_label: int
) -> None:
    """Refuse a first row that is alone in its class: it may be a header made of numbers."""
    if class_sizes[first_label] == 1 and np.delete(class_sizes, first_label).min(initial=5) >= 5:
        raise InputError(
            f"Row {table.rows[0]} could be a header or data: it holds numbers, but no other row "
            f"has {quote(label_column.text(0))} in {label_column.name}. Start the table with a row "
            "that names each column in words.",
            f"{table.pointer}/upload",
        )


def _matching_notes(table: Table, wanted: Sequence[str | int], columns: list[Column]) -> list[str]:
    """Say which columns became a model's inputs, unless they are exactly those asked for."""
    names = table.names(columns)
    pairs = zip(wanted, names, strict=False)
    if wanted and all(isinstance(each, int) or fold(each) == fold(name) for each, name in pairs):
        return []
    return [f"Took {quote_all(names)} as the model's inputs, in that order."]


def _class_notes(classes: list[str], labels: Indices) -> list[str]:
    sizes = np.bincount(labels)
    notes = ['"NA" is a class here, not a gap.'] if "NA" in classes else []
    spellings = Counter(map(fold, classes))
    if alike := [name for name in classes if spellings[fold(name)] > 1]:
        notes.append(f"{quote_all(alike)} are spelled differently, so they are separate classes.")
    if lone := [name for name, size in zip(classes, sizes, strict=False) if size == 1]:
        notes.append(f"Classes with only one row: {quote_all(lone)}.")
    return notes


def _feature_notes(read: UnlabeledTable, labels: Indices) -> list[str]:
    """Name the features that have one value in each class: they are constant, or the label."""
    examples = np.empty(labels.max() + 1, np.intp)
    examples[labels[::-1]] = np.arange(len(labels))[::-1]
    constant, recoded, stop = [], [], 0
    for name in read.features:
        start, stop = stop, stop + len(read.categories.get(name, [name]))
        values = read.points[:, start:stop]
        by_class = values[examples]
        if all((values[rows] == by_class[labels[rows]]).all() for rows in np.s_[:64, :]):
            if (by_class == by_class[0]).all():
                constant.append(name)
            elif len(labels) >= 2 * len(examples):
                recoded.append(name)
    notes = [f"Every row has the same value for {quote_all(constant)}."] if constant else []
    if recoded:
        notes.append(
            f"Each class has just one value for {quote_all(recoded)}, which gives the label away. "
            'If that only recodes the label, set "features" without it.'
        )
    return notes


def _unused_notes(table: Table, used: set[Column]) -> list[str]:
    from neuroreel_engine.inputs.tables import roles

    held = {each.name: roles.contents(each, table) for each in table.columns if each not in used}
    return [
        f"Left out {quote_all(names)}: {reason}."
        for contents, reason in roles.LEFT_OUT.items()
        if (names := [name for name in held if held[name] == contents])
    ]
