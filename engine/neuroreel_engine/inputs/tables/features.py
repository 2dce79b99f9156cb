"""Which columns are the features: those that the spec names, a model's, or inferred ones."""

import re
from collections.abc import Sequence

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.columns import Column
from neuroreel_engine.inputs.tables.contents import contents, counts_rows, has_id_name
from neuroreel_engine.inputs.tables.table import Table
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote, quote_all

_LETTERED_NAME = re.compile(r"column [A-Z]+")


def infer_features(table: Table, label: Column | None, with_words: bool = False) -> list[Column]:
    """Take the columns of numbers or, if there are none, those of words."""
    parts = table.one_hot.parts if table.one_hot else ()
    own = parts if label and (label.parts or label in parts) else (label,)
    held = {each: contents(each, table) for each in table.columns if each not in own}
    for wanted in [("numbers", "words") if with_words else ("numbers",), ("words",)]:
        if features := [column for column in held if held[column] in wanted]:
            return features
    # With nothing else to learn from, 0, 1, 2 under a name such as "x" is an input.
    return [each for each in held if counts_rows(each) and not has_id_name(each, table)]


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
