"""Which column is the label and which are features, where the spec does not say."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold
from neuroreel_engine.inputs.tables.columns import FEW, Column
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.specs.mlp.columns import Contents

_MOST_CLASSES = 200
_MOST_OFFERED = 40
# These match `Column.header_words`.
_LABEL_NAME = re.compile(r"(class ?)?labels?|target|outcome|ラベル")
_CLASS_NAME = re.compile(r"class(es)?|y|クラス")  # as often a feature
_ID_NAME = re.compile(r"(.* )?(id|uuid)|id .*|unnamed 0.*|row ?names?")
_COUNTER_NAME = re.compile(
    r"(.* )?(no|nr|num|number|code)|#|1|index|idx|row(id|num)?|番号|sample|obs(ervation)?"
    r"|case"
)
_PERSON_NAME = re.compile(r"(subject|participant|person|patient|customer|user|family)(id)?")
_SPLIT_NAME = re.compile(
    r"is ?(train|test|val).*|train(ing)?( ?(or )?test| set| flag)?|split|k?fold"
)
_SPLIT_VALUE = re.compile(r"train(ing)?|test(ing)?|val(id|idation)?|dev|holdout")
_LETTERED_NAME = re.compile(r"column [A-Z]+")

LEFT_OUT: dict[Contents, str] = {
    "words": 'words. To learn from them too, name them and the other columns in "features"',
    "ids": "ids or row numbers",
    "split": "it only marks the rows for training or testing",
    "codes": "names, codes or dates",
    "gaps": "mostly gaps",
    "numbers": "part of the same one-hot label",
}


def contents(column: Column, table: Table) -> Contents:
    """Say what a column holds. Only numbers and words are ever inferred as features."""
    if column.is_empty:
        return "empty"
    if _is_id(column, table):
        return "ids"
    if _is_split(column):
        return "split"
    if column.holds_words and (column.holds_dates or not _repeats(column)):
        return "codes"
    if column.is_mixed and not column.holds_words:
        return "codes"
    gaps = column.classes()[1] < 0 if column.holds_words else column.missing
    if 2 * np.count_nonzero(gaps) > len(gaps):
        return "gaps"
    return "words" if column.holds_words else "numbers"


def infer_features(table: Table, label: Column | None, with_words: bool = False) -> list[Column]:
    """Take the columns of numbers or, if there are none, those of words."""
    own = _own(table, label)
    held = {each: contents(each, table) for each in table.columns if each not in own}
    for wanted in [("numbers", "words") if with_words else ("numbers",), ("words",)]:
        if features := [column for column in held if held[column] in wanted]:
            return features
    # With nothing else to learn from, 0, 1, 2 under a name such as "x" is an input.
    return [each for each in held if _counts_rows(each) and not _has_id_name(each, table)]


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


def choose_features(table: Table, wanted: Sequence[str | int]) -> list[Column]:
    columns: dict[Column, None] = {}
    for i, each in enumerate(wanted):
        column = table.find(each, f"{table.pointer}/features/{i}")
        if column in columns:
            raise InputError(
                f'Column {quote(column.name)} is in "features" twice. List it once.',
                f"{table.pointer}/features/{i}",
            )
        columns[column] = None
    return list(columns)


def identifies_columns(table: Table, wanted: Sequence[str | int]) -> bool:
    """Tell whether `wanted` has positions, or real names that a header can be matched with."""
    return any(
        isinstance(each, int) or (table.has_header and not _LETTERED_NAME.fullmatch(each))
        for each in wanted
    )


def match_features(
    table: Table, wanted: Sequence[str | int], model: Model, label: Column | None, are_exact: bool
) -> list[Column]:
    """Find a model's inputs: by name if model and table both have names, or else by order."""
    count, with_words = len(model.features or ()) or model.n_features, bool(model.categories)
    if are_exact or identifies_columns(table, wanted):
        columns = choose_features(table, wanted)
    else:
        names, columns = list(map(str, wanted)), infer_features(table, label, with_words)
        if len(columns) < count:  # In a few new rows, an input may look like ids or codes.
            others = (each for each in table.columns if each is not label and not each.is_empty)
            columns = [each for each in others if with_words or each.is_numeric]
        if len(columns) != count and names and all(map(table.named, names)):
            columns = choose_features(table, names)
        elif len(columns) == len(names) and all(map(_LETTERED_NAME.fullmatch, names)):
            # The model's inputs may be in a different order from the columns it was trained on.
            in_table_order = sorted(names, key=lambda name: (len(name), name))
            columns = [columns[in_table_order.index(name)] for name in names]
    if len(columns) != count:
        raise InputError(
            f"The model takes {count} features, but the table gives {len(columns)}: "
            f'{quote_all(table.names(columns) or ["none"])}. Set "features" to the columns to '
            "use, in the model's order.",
            f"{table.pointer}/features",
        )
    return columns


def _own(table: Table, label: Column | None) -> Sequence[Column | None]:
    """Return the columns that belong to the label."""
    parts = table.one_hot.parts if table.one_hot else ()
    return parts if label and (label.parts or label in parts) else [label]


def _available(table: Table, features: Collection[Column]) -> list[Column]:
    taken = set(features)
    columns = [each for each in table.columns if each not in taken and not _is_split(each)]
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


def _repeats(column: Column) -> bool:
    return column.spelling_count <= min(max(0.75 * len(column.cells), 3), _MOST_CLASSES)


def _could_be_classes(column: Column) -> bool:
    if column.holds_words:
        return not column.holds_dates and _repeats(column) and len(column.words()) > 1
    if not column.is_whole or not _repeats(column):
        return False
    return 1 + int(column.missing.any()) < column.spelling_count < len(column.cells)


def _share_in_common(column: Column, known: tuple[str, ...]) -> float:
    if column.spelling_count > 100 * len(known):
        return 0
    found, wanted = set(map(fold, column.words(known))), set(map(fold, known))
    return len(found & wanted) / len(found | wanted)


def _is_split(column: Column) -> bool:
    if _SPLIT_NAME.fullmatch(column.header_words):
        return column.spelling_count <= 10
    if column.is_numeric or column.spelling_count > 10:
        return False
    names = column.words()
    return len(names) > 1 and all(_SPLIT_VALUE.fullmatch(fold(name)) for name in names)


def _is_id(column: Column, table: Table) -> bool:
    """In a table that is sorted by class, ids would give the labels away."""
    if _counts_rows(column) or _has_id_name(column, table):
        return True
    # With no header to tell, the only column of long and distinct whole numbers, if it is first.
    is_first = not table.has_header and column.position == 0 and len(table.rows) >= 8
    return is_first and [each for each in table.columns if _is_serial(each)] == [column]


def _has_id_name(column: Column, table: Table) -> bool:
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


def _counts_rows(column: Column) -> bool:
    """Tell whether the column runs 1, 2, 3 or 0, 1, 2 for too long to be a coincidence."""
    values = column.plain_numbers
    if values is None or len(values) < 8:
        return False
    return bool(values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all())
