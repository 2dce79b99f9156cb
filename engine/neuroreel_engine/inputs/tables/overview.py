"""Lists a table's sheets and columns, with the roles that a job would give them."""

import re
from typing import Any

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position
from neuroreel_engine.specs.mlp.columns import TableColumn, TableColumns, TableProblem


def list_columns(
    upload: Upload, limits: Limits, label: str | None, options: dict[str, Any]
) -> TableColumns:
    """`label` is a name or, if no column has that name, a position. Loads Arrow."""
    from neuroreel_engine.inputs.tables import contents, features, formats, labels, table, workbooks

    found: dict[str, Any] = {}
    opened = chosen = None
    try:
        upload = formats.unpacked(upload, limits, "/upload")
        if formats.is_workbook(upload, limits, "/upload"):
            found["sheets"] = workbooks.sheet_names(upload, limits, "")
        opened = table.open_table(upload, limits, **options)
        if label is None:
            chosen = labels.infer_label(opened, ())
        else:
            is_position = re.fullmatch(r"-?[0-9]{1,9}", label) and not opened.named(label)
            chosen = opened.find(int(label) if is_position else label, "/label")
    except InputError as error:
        found["problem"] = TableProblem(pointer=error.pointer, detail=str(error))
    if opened is None:
        return TableColumns(**found)

    plausible = labels.plausible_labels(opened)
    inputs = set(features.infer_features(opened, chosen))
    listed = [*opened.columns, *filter(None, [opened.one_hot])]
    names = {
        column: name if len(name) <= limits.max_name_length else name_position(column.position)
        for column, name in zip(listed, opened.names(listed), strict=True)
    }
    own = (chosen.parts or [chosen]) if chosen else []
    columns = [
        TableColumn(
            name=names[column],
            contents=contents.contents(column, opened),
            role="label" if column in own else "feature" if column in inputs else "unused",
        )
        for column in opened.columns
    ]
    found |= {"labels": [names[each] for each in plausible], "label": chosen and names[chosen]}
    return TableColumns(columns=tuple(columns), **found)
