"""From a table's chosen columns to points: drops the rows with gaps, and encodes words one-hot."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Flags, Indices
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import find_words
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.reader import UnlabeledTable
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.limits import Limits
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import name_rows, quote_all


def read_points(
    table: Table,
    columns: Sequence[Column],
    label_gaps: dict[Column, Flags],
    model: Model | None,
    limits: Limits,
) -> tuple[UnlabeledTable, Flags]:
    """Also return which rows were kept. A `model` says which features have which words."""
    pointer = f"{table.pointer}/features"
    if not columns:
        raise InputError(
            "The table has no column to learn from, besides ids, codes and gaps. Upload one with a "
            'column for each measurement, or name the columns in "features".',
            f"{table.pointer}/upload",
        )
    if model:
        pairs = zip(columns, model.features or (), strict=False)
        known = {each: model.categories[name] for each, name in pairs if name in model.categories}
    else:
        known = {each: () for each in columns if each.holds_words and not each.is_empty}
        # Tidying takes long, and cannot merge this many spellings into few enough words.
        if (most := max([0, *(each.spelling_count for each in known)])) > 4 * limits.max_features:
            limits.enforce("max_features", most, pointer)
    classes = {column: column.classes(words) for column, words in known.items()}
    gaps = {each: classes[each][1] < 0 if each in known else each.missing for each in columns}
    keep, notes = _complete_rows(table, gaps | label_gaps)
    encoded = {each: _encode(table, each, *classes[each], keep, known[each]) for each in known}

    count = np.count_nonzero(keep)
    width = len(columns) + sum(len(words) - 1 for words, _ in encoded.values())
    limits.enforce("max_features", width, pointer)
    limits.enforce("max_job_bytes", 8 * int(count) * width, pointer)
    by_input, start, categories = np.zeros((width, count)), 0, {}
    names = table.names(columns)
    for name, column in zip(names, columns, strict=True):
        if column in encoded:
            categories[name], indices = encoded[column]
            by_input[start + indices, np.arange(count)] = 1
            start += len(categories[name])
        else:
            by_input[start] = table.numbers(column, keep)
            start += 1
    if categories and not model:
        notes.append(f"Each word in {quote_all(list(categories))} became an input of 0 or 1.")
    notes = [*table.notes, *notes]
    dropped = len(keep) - int(count)
    return UnlabeledTable(by_input.T, table.rows[keep], names, dropped, notes, categories), keep


def _encode(
    table: Table,
    column: Column,
    names: list[str],
    indices: Indices,
    keep: Flags,
    known: tuple[str, ...],
) -> tuple[tuple[str, ...], Indices]:
    """Return the column's words, which are a model's if `known`, and each kept row's index."""
    words = known or tuple(sorted(names[i] for i in np.flatnonzero(np.bincount(indices[keep]))))
    found = np.array(find_words(names, words))[indices]
    if (unseen := keep & (found < 0)).any():
        raise InputError(
            f"{table.name_cell(column, int(unseen.argmax()))}, which the model never saw. It knows "
            f"{quote_all(words)}. Correct or empty the cell, or train again with this value.",
            f"{table.pointer}/upload",
        )
    return words, found[keep]


def _complete_rows(table: Table, gaps: dict[Column, Flags]) -> tuple[Flags, list[str]]:
    """Return which rows have a value in every column that is used, and a note on the others."""
    gaps = {column: mask for column, mask in gaps.items() if mask.any()}
    if not gaps:
        return np.ones(len(table.rows), bool), []
    keep = ~np.logical_or.reduce(list(gaps.values()))
    names = quote_all([column.name for column in gaps])
    if not keep.any():
        raise InputError(
            f"Every row, from row {table.rows[0]} on, lacks a value in one of the columns {names}. "
            'Fill the gaps, or choose other columns with "features" and "label".',
            f"{table.pointer}/upload",
        )
    return keep, [f"Dropped {name_rows(table.rows[~keep])} for missing values in {names}."]
