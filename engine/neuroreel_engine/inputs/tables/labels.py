"""Which column is the label, and the classes in it."""

import re
from collections.abc import Collection

import numpy as np

from neuroreel_engine.arrays import Indices
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import FEW, Column
from neuroreel_engine.inputs.tables.contents import contents, is_split, repeats
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all

_MOST_OFFERED = 40
# These match `Column.header_words`.
_LABEL_NAME = re.compile(r"(class ?)?labels?|target|outcome|ラベル")
_CLASS_NAME = re.compile(r"class(es)?|y|クラス")  # as often a feature


def plausible_labels(table: Table, features: Collection[Column] = ()) -> list[Column]:
    """Return the columns of repeated words or whole numbers, likeliest first."""
    columns = _available(table, features)
    ends = _ends(columns, table)
    plausible = [
        column
        for column in columns
        if _LABEL_NAME.fullmatch(column.header_words)
        or (
            _could_be_classes(column)
            # Many whole numbers are amounts, unless they stand where labels do.
            and (column.holds_words or column in ends or column.spelling_count <= FEW)
        )
    ]
    return sorted(
        plausible,
        key=lambda column: (
            not _LABEL_NAME.fullmatch(column.header_words),
            column.spelling_count > FEW,
            column not in ends,
            column.spelling_count,
            # Two classes are mostly written as 0 and 1, and more as words.
            (column.plain_numbers is None) == (column.spelling_count == 2),
            -column.position,
        ),
    )


def infer_label(table: Table, features: Collection[Column], known: tuple[str, ...] = ()) -> Column:
    """Take the one column that is named as a label or could be one, or else ask.

    With the `known` classes of a trained model, only the columns that match them best count.
    """
    columns = _available(table, features)
    shares = {
        column: _share_in_common(column, known)
        for column in (dict.fromkeys([*columns, *table.columns]) if known else ())
        if column not in features
    }
    if best := max(shares.values(), default=0):
        columns = [column for column, share in shares.items() if share == best]
    named = [each for each in columns if _LABEL_NAME.fullmatch(each.header_words)]
    weakly_named = [each for each in columns if _CLASS_NAME.fullmatch(each.header_words)]
    if len(named) == 1 and (not weakly_named or _could_be_classes(named[0])):
        return named[0]
    plausible = columns if best else plausible_labels(table, features)
    if not named and len(weakly_named) == 1 and (column := weakly_named[0]) in plausible:
        rivals = [each.spelling_count for each in plausible if each is not column]
        is_last_y = column.header_words == "y" and column is columns[-1]
        if best or column.spelling_count < min(rivals, default=np.inf) + is_last_y:
            return column
    if len(plausible) == 1 and (best or plausible[0] in _ends(columns, table)):
        return plausible[0]
    if plausible:
        names = list(map(quote, table.names(plausible[:_MOST_OFFERED])))
        more = f" or {len(plausible) - len(names):,} more" * (len(plausible) > len(names))
        problem = f"Which column is the label? It could be {', '.join(names)}{more}."
    else:
        problem = f"None of {quote_all(table.names(table.columns))} looks like the label."
    raise InputError(
        f'{problem} Set "label" to the column that holds each row\'s class, or "target" to a '
        "column of numbers to fit.",
        f"{table.pointer}/label",
    )


def read_classes(
    table: Table, column: Column, known: tuple[str, ...], limits: Limits
) -> tuple[list[str], Indices]:
    count = column.spelling_count
    most = 100 * limits.max_classes  # Tidying is slow, and cannot make this many spellings few.
    are_many = column.is_numeric and count > (most if known else FEW)
    if are_many and (not column.is_whole or count > limits.max_classes):
        raise InputError(
            f"Column {quote(column.name)} holds {count:,} different numbers, so they are amounts, "
            'not classes. To fit them, name the column in "target" in place of "label".',
            f"{table.pointer}/label",
        )
    if count > most:
        _enforce_classes(table, column, count, limits)
    return column.classes(known)


def order_classes(
    table: Table, column: Column, names: list[str], labels: Indices, limits: Limits
) -> tuple[list[str], Indices]:
    """Keep the classes that still have rows. Sort numbers; words keep the file's order."""
    present = np.flatnonzero(np.bincount(labels)).tolist()
    _enforce_classes(table, column, len(present), limits)
    if all(names[i].removeprefix("-").replace(".", "", 1).isdecimal() for i in present):
        present.sort(key=lambda i: float(names[i]))
    new_indices = np.zeros(len(names), np.intp)
    new_indices[present] = np.arange(len(present))
    return [names[i] for i in present], new_indices[labels]


def refuse_possible_header(table: Table, column: Column, labels: Indices) -> None:
    """Refuse a first row that is alone in its class: it may be a header made of numbers."""
    sizes = np.bincount(labels)
    if sizes[labels[0]] == 1 and np.count_nonzero(sizes < 5) == 1:
        raise InputError(
            f"Row {table.rows[0]} could be a header or data: it holds numbers, but no other row "
            f"has {quote(column.text(0))} in {column.name}. Start the table with a row that names "
            "each column in words.",
            f"{table.pointer}/upload",
        )


def _enforce_classes(table: Table, column: Column, count: int, limits: Limits) -> None:
    try:
        limits.enforce("max_classes", count, f"{table.pointer}/label")
    except InputError as error:
        message = f"The label is column {quote(column.name)}. {error}"
        raise InputError(message, error.pointer) from None


def _available(table: Table, features: Collection[Column]) -> list[Column]:
    taken = set(features)
    columns = [each for each in table.columns if each not in taken and not is_split(each)]
    parts = table.one_hot.parts if table.one_hot else ()
    if any(each in taken or _LABEL_NAME.fullmatch(each.header_words) for each in parts):
        return columns
    return [each for each in [*columns, table.one_hot] if each and each not in parts]


def _ends(columns: list[Column], table: Table) -> list[Column | None]:
    """Return the first and the last column that holds data."""

    def holds_data(column: Column) -> bool:
        held = contents(column, table)
        return held == "numbers" or (held == "words" and column.spelling_count > 1)

    return [next(filter(holds_data, order), None) for order in (columns, columns[::-1])]


def _could_be_classes(column: Column) -> bool:
    if column.holds_words:
        return not column.holds_dates and repeats(column) and len(column.classes()[0]) > 1
    if not column.is_whole or not repeats(column):
        return False
    return 1 + int(column.missing.any()) < column.spelling_count < len(column.cells)


def _share_in_common(column: Column, known: tuple[str, ...]) -> float:
    if column.spelling_count > 100 * len(known):
        return 0
    found, wanted = set(map(fold, column.classes(known)[0])), set(map(fold, known))
    return len(found & wanted) / len(found | wanted)
