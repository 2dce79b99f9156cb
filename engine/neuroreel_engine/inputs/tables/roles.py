"""Which column is the label and which are features, where the spec does not say."""

import re
from collections.abc import Sequence

import numpy as np

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.table import Sheet
from neuroreel_engine.phrases import quote, quote_all

_LABEL_NAME = re.compile(r"(class[ _]?)?labels?|class(es)?|target|ラベル|クラス")
_COUNTER_NAME = re.compile(
    r"unnamed: 0|\.\.\.1|#|no\.?|nr\.?|index|idx|rownames|番号|sample|obs|observation|subject|case"
    r"|row[ _]?(id|no\.?|num|number)?|(.*[ _.])?id"
)
_LETTERED_NAME = re.compile(r"column [A-Z]+")


def choose_features(sheet: Sheet, wanted: Sequence[str | int]) -> list[Column]:
    columns: list[Column] = []
    for i, each in enumerate(wanted):
        column = sheet.find(each, f"{sheet.pointer}/features/{i}")
        if column in columns:
            raise InputError(
                f'Column {quote(column.name)} is in "features" twice. List it once.',
                f"{sheet.pointer}/features/{i}",
            )
        columns.append(column)
    return columns


def infer_features(sheet: Sheet, label: Column | None) -> list[Column]:
    """Take every column of numbers but the label and those that only number the rows."""
    numeric = [
        column
        for column in sheet.columns
        if column is not label and column.is_numeric and not column.is_empty
    ]
    if not numeric:
        others = [column for column in sheet.columns if column is not label and not column.is_empty]
        example = "".join(
            f" Column {quote(column.name)} has {quote(column.text(0))} in row {sheet.rows[0]}."
            for column in others[:1]
        )
        raise InputError(
            f"The table has no column of numbers to use as a feature.{example} Upload a table "
            "with a column for each measurement, holding numbers only.",
            f"{sheet.pointer}/upload",
        )
    return [column for column in numeric if not _is_counter(column, sheet)] or numeric


def infer_label(sheet: Sheet, features: Sequence[Column], max_classes: int) -> Column:
    """Go by a telling name, then by repeated words, then by a few repeated whole numbers."""
    free = [column for column in sheet.columns if column not in features and not column.is_empty]
    named = [column for column in free if _LABEL_NAME.fullmatch(fold(column.header))]
    words = [column for column in free if not column.is_numeric and not column.holds_dates]
    repeated = [column for column in words if 1 < column.spelling_count <= 0.75 * len(sheet.rows)]
    few = [column for column in repeated if column.spelling_count <= 2 * max_classes]
    candidates = named or few or repeated or _numeric_labels(sheet, free, max_classes) or words
    if not named and len(candidates) == 1 and candidates[0] is not free[-1]:
        # Words, such as a patient's sex, are no likelier the label than a few numbers at the end.
        rivals = _numeric_labels(sheet, free[-1:], min(max_classes, len(sheet.rows) // 4))
        candidates = list(dict.fromkeys(candidates + rivals))
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        problem = f"Any of the columns {quote_all([each.name for each in candidates])} could be"
    else:
        problem = (
            f"None of the columns {quote_all([each.name for each in sheet.columns])} looks like"
        )
    raise InputError(
        f'{problem} the label. Set "label" to the name or position of the column that holds '
        "each row's class.",
        f"{sheet.pointer}/label",
    )


def names_columns(sheet: Sheet, wanted: Sequence[str | int]) -> bool:
    """Tell whether a model's inputs pick their columns: by position, or by names on both sides."""
    return any(
        isinstance(each, int) or (sheet.has_header and not _LETTERED_NAME.fullmatch(each))
        for each in wanted
    )


def match_features(
    sheet: Sheet, wanted: Sequence[str | int], count: int, label: Column | None = None
) -> list[Column]:
    """Find a model's inputs: by name where both sides have names, or else by their number."""
    if names_columns(sheet, wanted):
        columns = choose_features(sheet, wanted)
    else:
        names, columns = list(map(str, wanted)), infer_features(sheet, label)
        if len(columns) != count and names and all(map(sheet.named, names)):
            columns = choose_features(sheet, names)
        elif len(columns) == len(names) and all(map(_LETTERED_NAME.fullmatch, names)):
            # The model may have taken its columns in another order than they stood in.
            in_table_order = sorted(names, key=lambda name: (len(name), name))
            columns = [columns[in_table_order.index(name)] for name in names]
        elif len(columns) < count and not sheet.has_header:
            # What seemed to number the rows is an input, such as x = 0, 1, 2.
            columns = [each for each in sheet.columns if each.is_numeric and each is not label]
    if len(columns) != count:
        raise InputError(
            f"The model takes {count} features, but the table gives {len(columns)}: "
            f'{quote_all([column.name for column in columns])}. Set "features" to the columns to '
            "use, in the model's order.",
            f"{sheet.pointer}/features",
        )
    return columns


def _numeric_labels(sheet: Sheet, free: list[Column], max_classes: int) -> list[Column]:
    most = min(max_classes, len(sheet.rows) - 1)
    counts = {}
    for column in free:
        is_whole = column.is_numeric and column.is_whole and not _is_counter(column, sheet)
        # The spellings bound the classes, and are far quicker to count.
        if is_whole and column.spelling_count <= 4 * most and 1 < len(column.classes[0]) <= most:
            counts[column] = len(column.classes[0])
    if len(counts) < 2:
        return list(counts)
    ends = [column for column in counts if column in (free[0], free[-1])]
    if free[-1] in counts and fold(free[-1].header) == "y":
        return [free[-1]]
    if len(ends) == 1 and sum(count <= counts[ends[0]] for count in counts.values()) == 1:
        return ends
    return list(counts)


def _is_counter(column: Column, sheet: Sheet) -> bool:
    """Row numbers would leak the labels of a table that is sorted by class."""
    if column.header:
        is_named_so = _COUNTER_NAME.fullmatch(fold(column.header)) or column.header.endswith(
            ("Id", "ID")
        )
        return bool(is_named_so) and column.is_whole and 2 * column.spelling_count > len(sheet.rows)
    if not all(before.is_empty for before in sheet.columns[: column.position]):
        return False
    return column.is_whole if sheet.has_header else counts_rows(column)


def counts_rows(column: Column) -> bool:
    """Tell whether the column runs 1, 2, 3 or 0, 1, 2 for too long to be a coincidence."""
    values = column.plain
    if values is None or len(values) < 8:
        return False
    return bool(values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all())
