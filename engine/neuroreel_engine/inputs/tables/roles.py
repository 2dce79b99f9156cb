"""Which column is the label and which are features, where the spec does not say."""

import re
from collections.abc import Sequence

import numpy as np

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.phrases import quote, quote_all

_LABEL_NAME = re.compile(r"(class[ _]?)?labels?|class(es)?|target|ラベル|クラス")
_ROW_ID_NAME = re.compile(
    r"unnamed: 0|\.\.\.1|#|no\.?|nr\.?|index|idx|rownames|番号|sample|obs|observation|subject|case"
    r"|row[ _]?(id|no\.?|num|number)?|(.*[ _.])?id"
)
_LETTERED_NAME = re.compile(r"column [A-Z]+")


def choose_features(table: Table, wanted: Sequence[str | int]) -> list[Column]:
    columns: list[Column] = []
    for i, each in enumerate(wanted):
        column = table.find(each, f"{table.pointer}/features/{i}")
        if column in columns:
            raise InputError(
                f'Column {quote(column.name)} is in "features" twice. List it once.',
                f"{table.pointer}/features/{i}",
            )
        columns.append(column)
    return columns


def infer_features(table: Table, label: Column | None) -> list[Column]:
    """Take every column of numbers but the label and those that only number the rows."""
    numeric = [
        column
        for column in table.columns
        if column is not label and column.is_numeric and not column.is_empty
    ]
    if not numeric:
        others = [column for column in table.columns if column is not label and not column.is_empty]
        example = "".join(
            f" Column {quote(column.name)} has {quote(column.text(0))} in row {table.rows[0]}."
            for column in others[:1]
        )
        raise InputError(
            f"The table has no column of numbers to use as a feature.{example} Upload a table "
            "with a column for each measurement, holding numbers only.",
            f"{table.pointer}/upload",
        )
    return [column for column in numeric if not _is_row_id(column, table)] or numeric


def infer_label(table: Table, features: Sequence[Column], max_classes: int) -> Column:
    """Look for a name such as "label", then repeated words, then a few repeated whole numbers."""
    available = [
        column for column in table.columns if column not in features and not column.is_empty
    ]
    named = [column for column in available if _LABEL_NAME.fullmatch(fold(column.header))]
    words = [column for column in available if not column.is_numeric and not column.holds_dates]
    repeated = [column for column in words if 1 < column.spelling_count <= 0.75 * len(table.rows)]
    few = [column for column in repeated if column.spelling_count <= 2 * max_classes]
    candidates = named or few or repeated or _numeric_labels(table, available, max_classes) or words
    if not named and len(candidates) == 1 and candidates[0] is not available[-1]:
        # A last column of a few whole numbers is as likely to be the label as a column of words.
        numeric = _numeric_labels(table, available[-1:], min(max_classes, len(table.rows) // 4))
        candidates = list(dict.fromkeys(candidates + numeric))
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        problem = f"Any of the columns {quote_all([each.name for each in candidates])} could be"
    else:
        problem = (
            f"None of the columns {quote_all([each.name for each in table.columns])} looks like"
        )
    raise InputError(
        f'{problem} the label. Set "label" to the name or position of the column that holds '
        "each row's class.",
        f"{table.pointer}/label",
    )


def identifies_columns(table: Table, wanted: Sequence[str | int]) -> bool:
    """Tell whether `wanted` has positions, or real names that a header can be matched with."""
    return any(
        isinstance(each, int) or (table.has_header and not _LETTERED_NAME.fullmatch(each))
        for each in wanted
    )


def match_features(
    table: Table, wanted: Sequence[str | int], count: int, label: Column | None = None
) -> list[Column]:
    """Find a model's inputs: by name if model and table both have names, or else by order."""
    if identifies_columns(table, wanted):
        columns = choose_features(table, wanted)
    else:
        names, columns = list(map(str, wanted)), infer_features(table, label)
        if len(columns) != count and names and all(map(table.named, names)):
            columns = choose_features(table, names)
        elif len(columns) == len(names) and all(map(_LETTERED_NAME.fullmatch, names)):
            # The model's inputs may be in a different order from the columns it was trained on.
            in_table_order = sorted(names, key=lambda name: (len(name), name))
            columns = [columns[in_table_order.index(name)] for name in names]
        elif len(columns) < count and not table.has_header:
            # The column that looked like row numbers is an input, such as x = 0, 1, 2.
            columns = [each for each in table.columns if each.is_numeric and each is not label]
    if len(columns) != count:
        raise InputError(
            f"The model takes {count} features, but the table gives {len(columns)}: "
            f'{quote_all([column.name for column in columns])}. Set "features" to the columns to '
            "use, in the model's order.",
            f"{table.pointer}/features",
        )
    return columns


def _numeric_labels(table: Table, available: list[Column], max_classes: int) -> list[Column]:
    """Return the columns of a few repeated whole numbers, or the likeliest one if it is clear."""
    most = min(max_classes, len(table.rows) - 1)
    counts = {}
    for column in available:
        is_whole = column.is_numeric and column.is_whole and not _is_row_id(column, table)
        # Count the spellings first: that is much quicker, and rules out most columns.
        if is_whole and column.spelling_count <= 4 * most and 1 < len(column.classes[0]) <= most:
            counts[column] = len(column.classes[0])
    if len(counts) < 2:
        return list(counts)
    ends = [column for column in counts if column in (available[0], available[-1])]
    if available[-1] in counts and fold(available[-1].header) == "y":
        return [available[-1]]
    if len(ends) == 1 and sum(count <= counts[ends[0]] for count in counts.values()) == 1:
        return ends
    return list(counts)


def _is_row_id(column: Column, table: Table) -> bool:
    """Recognize row numbers and ids. In a table sorted by class, they would reveal the labels."""
    if column.header:
        has_id_name = _ROW_ID_NAME.fullmatch(fold(column.header)) or column.header.endswith(
            ("Id", "ID")
        )
        return bool(has_id_name) and column.is_whole and 2 * column.spelling_count > len(table.rows)
    if not all(before.is_empty for before in table.columns[: column.position]):
        return False
    return column.is_whole if table.has_header else counts_rows(column)


def counts_rows(column: Column) -> bool:
    """Tell whether the column runs 1, 2, 3 or 0, 1, 2 for too long to be a coincidence."""
    values = column.plain_numbers
    if values is None or len(values) < 8:
        return False
    return bool(values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all())
