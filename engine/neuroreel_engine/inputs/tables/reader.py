"""Reads points, with or without labels, from an uploaded CSV, TSV or xlsx file.

The modules that use Arrow are imported only once a table is read, as Arrow takes 40 MB.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import DecimalMark, fold
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, name_rows, quote, quote_all

if TYPE_CHECKING:
    from neuroreel_engine.inputs.tables.columns import Column, Mask
    from neuroreel_engine.inputs.tables.table import Table


@dataclass(frozen=True)
class UnlabeledTable:
    points: NDArray[np.float64]  # (n_rows, n_features), all finite
    rows: NDArray[np.int64]  # (n_rows,), each row's number in the file, as a spreadsheet numbers it
    features: list[str]
    rows_dropped: int
    notes: list[str]


@dataclass(frozen=True)
class LabeledTable:
    points: NDArray[np.float64]  # (n_rows, n_features), all finite
    labels: NDArray[np.intp]  # (n_rows,), indices into `classes`
    classes: list[str]
    features: list[str]
    label: str
    rows_dropped: int
    notes: list[str]
    targets: NDArray[np.float64] | None = None  # (n_rows,); if given, there are no classes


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
    features: Sequence[str | int] | None = None,
    label: str | int | None = None,
    target: str | int | None = None,
    count: int | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    pointer: str = "",
) -> LabeledTable:
    """Read a table with classes. Columns go by name or by position from 0, or are inferred.

    `count` is the number of a trained model's inputs. With it, features are found as in
    `read_unlabeled`.
    """
    from neuroreel_engine.inputs.tables import roles
    from neuroreel_engine.inputs.tables.table import open_table

    table = open_table(upload, limits, encoding, sheet, decimal, pointer)
    features = features or ()
    are_named = not count or roles.identifies_columns(table, features)
    columns = roles.choose_features(table, features) if are_named else []
    if target is not None:
        label_column = table.find(target, f"{pointer}/target")
    elif label is None:
        label_column = roles.infer_label(table, columns, limits.max_classes)
    else:
        label_column = table.find(label, f"{pointer}/label")
    if count:
        columns = roles.match_features(table, features, count, label_column)
    if label_column in columns:
        raise InputError(
            f'Column {quote(label_column.name)} is the label. Take it out of "features".',
            f"{pointer}/features",
        )
    columns = columns or roles.infer_features(table, label_column)
    limits.enforce("max_features", len(columns), f"{pointer}/features")

    if target is not None:
        keep, notes = _complete_rows(
            table, {each: each.missing for each in [*columns, label_column]}
        )
        points, targets = table.points(columns, keep), table.points([label_column], keep)[:, 0]
        labels, dropped = np.zeros(len(points), np.intp), len(keep) - len(points)
        notes = [*table.notes, *notes]
        return LabeledTable(
            points, labels, [], _names(columns), label_column.name, dropped, notes, targets
        )
    names, labels = _read_classes(label_column, limits, f"{pointer}/label")
    keep, missing_notes = _complete_rows(
        table, {each: each.missing for each in columns} | {label_column: labels < 0}
    )
    points = table.points(columns, keep)
    classes, labels = _order_classes(names, labels[keep])
    _enforce_classes(label_column, len(classes), limits, f"{pointer}/label")
    class_sizes = np.bincount(labels)
    if not table.has_header and keep[0]:
        _refuse_possible_header(table, label_column, class_sizes, labels[0])

    notes = [*table.notes, *missing_notes, *_class_notes(classes, class_sizes)]
    if count:
        notes += _matching_notes(features, columns)
    elif not features:
        notes += _unused_notes(table, {*columns, label_column})
        if counters := _names([column for column in columns if roles.counts_rows(column)]):
            notes.append(
                f'If {quote_all(counters)} only numbers the rows, set "features" without it.'
            )
    if constant := [columns[i].name for i in np.flatnonzero((points == points[0]).all(axis=0))]:
        notes.append(f"Every row has the same value for {quote_all(constant)}.")
    dropped = len(keep) - len(points)
    return LabeledTable(points, labels, classes, _names(columns), label_column.name, dropped, notes)


@_releasing_arrow_memory()
def read_unlabeled(
    upload: Upload,
    limits: Limits,
    *,
    count: int,
    features: Sequence[str | int] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    pointer: str = "",
) -> UnlabeledTable:
    """Read the `count` columns that a model takes: `features`, or else all that hold numbers."""
    from neuroreel_engine.inputs.tables import roles
    from neuroreel_engine.inputs.tables.table import open_table

    table = open_table(upload, limits, encoding, sheet, decimal, pointer)
    columns = roles.match_features(table, features or (), count)
    keep, missing_notes = _complete_rows(table, {column: column.missing for column in columns})
    points = table.points(columns, keep)
    notes = [*table.notes, *missing_notes, *_matching_notes(features or (), columns)]
    return UnlabeledTable(points, table.rows[keep], _names(columns), len(keep) - len(points), notes)


def _matching_notes(wanted: Sequence[str | int], columns: list[Column]) -> list[str]:
    """Say which columns became a model's inputs, unless they are exactly those asked for."""
    names = _names(columns)
    pairs = zip(wanted, names, strict=False)
    if wanted and all(isinstance(each, int) or fold(each) == fold(name) for each, name in pairs):
        return []
    return [f"Took {quote_all(names)} as the model's inputs, in that order."]


def _names(columns: list[Column]) -> list[str]:
    """Return a unique name for each column: its position if its header is repeated."""
    uses = Counter(column.name for column in columns)
    return [
        column.name if uses[column.name] == 1 else name_position(column.position)
        for column in columns
    ]


def _complete_rows(table: Table, missing: dict[Column, Mask]) -> tuple[Mask, list[str]]:
    """Return which rows have a value in every column that is used, and a note on the others."""
    missing = {column: mask for column, mask in missing.items() if mask.any()}
    keep = np.ones(len(table.rows), bool)
    for mask in missing.values():
        keep &= ~mask
    if not missing:
        return keep, []
    names = quote_all([column.name for column in missing])
    if not keep.any():
        raise InputError(
            f"Every row, from row {table.rows[0]} on, lacks a value in one of the columns {names}. "
            'Fill the gaps, or choose other columns with "features" and "label".',
            f"{table.pointer}/upload",
        )
    return keep, [f"Dropped {name_rows(table.rows[~keep])} for missing values in {names}."]


def _read_classes(
    column: Column, limits: Limits, pointer: str
) -> tuple[list[str], NDArray[np.intp]]:
    # Tidying the spellings takes long, and cannot turn thousands of them into a few classes.
    if column.spelling_count > 100 * limits.max_classes:
        _enforce_classes(column, column.spelling_count, limits, pointer)
    return column.classes


def _enforce_classes(column: Column, count: int, limits: Limits, pointer: str) -> None:
    try:
        limits.enforce("max_classes", count, pointer)
    except InputError as error:
        raise InputError(f"The label is column {quote(column.name)}. {error}", pointer) from None


def _order_classes(
    names: list[str], labels: NDArray[np.intp]
) -> tuple[list[str], NDArray[np.intp]]:
    """Keep the classes that still have rows. Sort numbers; words keep the file's order."""
    present = np.flatnonzero(np.bincount(labels)).tolist()
    if all(names[i].removeprefix("-").replace(".", "", 1).isdecimal() for i in present):
        present.sort(key=lambda i: float(names[i]))
    new_indices = np.zeros(len(names), np.intp)
    new_indices[present] = np.arange(len(present))
    return [names[i] for i in present], new_indices[labels]


def _refuse_possible_header(
    table: Table, label_column: Column, class_sizes: NDArray[np.intp], first_label: int
) -> None:
    """Refuse a first row that is alone in its class: it may be a header made of numbers."""
    if class_sizes[first_label] == 1 and np.delete(class_sizes, first_label).min(initial=5) >= 5:
        raise InputError(
            f"Row {table.rows[0]} could be a header or data: it holds numbers, but no other row "
            f"has {quote(label_column.text(0))} in {label_column.name}. Start the table with a row "
            "that names each column in words.",
            f"{table.pointer}/upload",
        )


def _class_notes(classes: list[str], sizes: NDArray[np.intp]) -> list[str]:
    notes = []
    spellings = Counter(map(fold, classes))
    if alike := [name for name in classes if spellings[fold(name)] > 1]:
        notes.append(f"{quote_all(alike)} are spelled differently, so they are separate classes.")
    if lone := [name for name, size in zip(classes, sizes, strict=True) if size == 1]:
        notes.append(f"Classes with only one row: {quote_all(lone)}.")
    return notes


def _unused_notes(table: Table, used: set[Column]) -> list[str]:
    unused = [each for each in table.columns if each not in used and not each.is_empty]
    reasons = {
        "they only number the rows": [each.name for each in unused if each.is_numeric],
        "they are not numbers": [each.name for each in unused if not each.is_numeric],
    }
    return [
        f"Left out the values of {quote_all(names)}: {reason}."
        for reason, names in reasons.items()
        if names
    ]
