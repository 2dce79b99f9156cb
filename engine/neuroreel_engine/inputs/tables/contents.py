"""What a column holds: numbers or words to learn from, or ids, codes and the like."""

import re

import numpy as np

from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.specs.mlp.columns import Contents

_MOST_CLASSES = 200
# These match `Column.header_words`.
_ID_NAME = re.compile(r"(.* )?(id|uuid)|id .*|unnamed 0.*|row ?names?")
_COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code)|#|1|index|idx|row(id|num)?|番号|sample|obs(ervation)?|case"
)
_PERSON_NAME = re.compile(r"(subject|participant|person|patient|customer|user|family)(id)?")
_SPLIT_NAME = re.compile(
    r"is ?(train|test|val).*|train(ing)?( ?(or )?test| set| flag)?|split|k?fold"
)
_SPLIT_VALUE = re.compile(r"train(ing)?|test(ing)?|val(id|idation)?|dev|holdout")


def contents(column: Column, table: Table) -> Contents:
    """Say what a column holds. Only numbers and words are ever inferred as features."""
    if column.is_empty:
        return "empty"
    if _is_id(column, table):
        return "ids"
    if is_split(column):
        return "split"
    if (column.holds_dates or not repeats(column)) if column.holds_words else column.is_mixed:
        return "codes"
    gaps = column.classes()[1] < 0 if column.holds_words else column.missing
    if 2 * np.count_nonzero(gaps) > len(gaps):
        return "gaps"
    return "words" if column.holds_words else "numbers"


def repeats(column: Column) -> bool:
    return column.spelling_count <= min(max(0.75 * len(column.cells), 3), _MOST_CLASSES)


def is_split(column: Column) -> bool:
    if _SPLIT_NAME.fullmatch(column.header_words):
        return column.spelling_count <= 10
    if column.is_numeric or column.spelling_count > 10:
        return False
    names = column.classes()[0]
    return len(names) > 1 and all(_SPLIT_VALUE.fullmatch(fold(name)) for name in names)


def _is_id(column: Column, table: Table) -> bool:
    """In a table that is sorted by class, ids would give the labels away."""
    if counts_rows(column) or has_id_name(column, table):
        return True
    # With no header to tell, the only column of long and distinct whole numbers, if it is first.
    is_first = not table.has_header and column.position == 0 and len(table.rows) >= 8
    return is_first and [each for each in table.columns if _is_serial(each)] == [column]


def has_id_name(column: Column, table: Table) -> bool:
    name = column.header_words
    if not column.header:
        is_first = all(before.is_empty for before in table.columns[: column.position])
        return table.has_header and is_first and column.is_numeric
    if column.header in table.cells.row_names:
        return column.is_numeric
    if _PERSON_NAME.fullmatch(name):  # One person may have many rows. Two values are a yes or no.
        return column.is_numeric and column.is_whole and column.spelling_count > 2
    if _COUNTER_NAME.fullmatch(name) and not column.header.isdecimal():
        return column.is_whole and column.spelling_count > 0.8 * len(table.rows)
    return bool(_ID_NAME.fullmatch(name)) and column.is_whole


def _is_serial(column: Column) -> bool:
    values = column.plain_numbers
    is_long = values is not None and bool((values >= 1000).all()) and column.is_whole
    return is_long and column.spelling_count > 0.8 * len(column.cells)


def counts_rows(column: Column) -> bool:
    """Tell whether the column runs 1, 2, 3 or 0, 1, 2 for too long to be a coincidence."""
    values = column.plain_numbers
    if values is None or len(values) < 8:
        return False
    return bool(values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all())
