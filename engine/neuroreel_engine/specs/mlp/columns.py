"""What an uploaded table holds, for choosing its label and features before a job is sent."""

from typing import Literal

from neuroreel_engine.specs.base import Value

Contents = Literal["numbers", "words", "ids", "split", "codes", "gaps", "empty"]


class TableColumn(Value):
    name: str
    """The name to give in `label`, `target` or `features`. No two columns share it."""
    contents: Contents
    """What it holds. `split` marks training and test rows; `gaps` means mostly gaps."""
    role: Literal["label", "feature", "unused"]
    """What a job would do with it, if `features` is left out."""


class TableProblem(Value):
    pointer: str
    """The field of `dataset` to change, such as `/sheet`."""
    detail: str
    """What is wrong, and what to do."""


class TableColumns(Value):
    """An uploaded table, as a job would read it."""

    sheets: tuple[str, ...] = ()
    """A workbook's sheets."""
    columns: tuple[TableColumn, ...] = ()
    """The columns in order, or none if the file could not be read."""
    labels: tuple[str, ...] = ()
    """The columns that could be the label, likeliest first."""
    label: str | None = None
    """The label that was given or inferred."""
    problem: TableProblem | None = None
    """Why there are no `columns`, or no `label`."""
