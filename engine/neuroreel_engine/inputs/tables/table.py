"""A table's columns, after its header, footer and empty rows are removed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags
from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import DecimalMark, fold, is_number
from neuroreel_engine.inputs.tables.cells import Cells
from neuroreel_engine.inputs.tables.columns import Column, Numbers
from neuroreel_engine.inputs.tables.footer import find_rows
from neuroreel_engine.inputs.tables.formats import read_cells
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, name_rows, quote, quote_all


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: NDArray[np.int64]  # each row's number in the file, from 1
    cells: Cells
    notes: list[str]
    decimal: DecimalMark | None  # as the user set it
    pointer: str  # the JSON pointer to this table in the spec, for errors

    @property
    def has_header(self) -> bool:
        return self.cells.layout.names is not None

    @contextmanager
    def explaining(self) -> Iterator[Self]:
        """Add to any error the cells that could not be read, which may be its cause."""
        try:
            yield self
        except InputError as error:
            raise InputError(f"{error} {self.cells.warning}".strip(), error.pointer) from None

    @cached_property
    def one_hot(self) -> Column | None:
        """The last columns as one column of their names, if each row has a single 1 in them."""
        total, positions = np.zeros((2, len(self.rows)), np.intp)
        parts: list[Column] = []
        for column in (each for each in self.columns[:0:-1] if not each.is_empty):
            if not column.is_numeric or not np.isin(values := column.numbers("."), (0, 1)).all():
                break
            parts.insert(0, column)
            total += values == 1
            positions[values == 1] = column.position
            if len(parts) > 1 and (total == 1).all():
                cells = pa.chunked_array([self.names(self.columns)]).take(positions)
                name = f"{column.name} to {parts[-1].name}"
                return Column(column.position, name, cells, tuple(parts))
        return None

    def names(self, columns: Sequence[Column]) -> list[str]:
        """Return a name by which `find` gives each column: its letter, if its header is shared."""
        uses = Counter(column.name for column in self.columns)
        return [
            name_position(each.position) if uses[each.name] > 1 else each.name for each in columns
        ]

    def find(self, wanted: str | int, pointer: str) -> Column:
        """Return the column with this name or at this position."""
        if isinstance(wanted, int):
            if not -len(self.columns) <= wanted < len(self.columns):
                raise InputError(
                    f"There is no column at position {wanted}. Positions count from 0, and the "
                    f"last is {len(self.columns) - 1}.",
                    pointer,
                )
            return self.columns[wanted]
        matches = self.named(wanted)
        if not matches:
            names = quote_all([column.name for column in self.columns])
            raise InputError(f"There is no column {quote(wanted)}. The table has {names}.", pointer)
        if len(matches) > 1:
            first, second = (name_position(column.position) for column in matches[:2])
            raise InputError(
                f"Both {first} and {second} are named {quote(wanted)}. Rename one, or choose it "
                "by its position, from 0.",
                pointer,
            )
        return matches[0]

    def named(self, name: str) -> list[Column]:
        """Return the columns with exactly this name, or else those with the same folded name."""
        matches = self._by_name.get(fold(name)) or [
            column
            for column in [*self.columns, self.one_hot]
            if column and (column.name if column.parts else name_position(column.position)) == name
        ]
        return [column for column in matches if column.name == name] or matches

    def numbers(self, column: Column, keep: Flags) -> Numbers:
        """Return the numbers of the rows to keep."""
        values = column.numbers(self._decimal_mark(column))[slice(None) if keep.all() else keep]
        if not np.isfinite(values).all():
            index = int(np.flatnonzero(keep)[np.isfinite(values).argmin()])
            raise InputError(
                f"{self.name_cell(column, index)}, which is not a number like the others. Correct "
                'or empty the cell, or leave the column out of "features".',
                f"{self.pointer}/upload",
            )
        return values

    def name_cell(self, column: Column, index: int) -> str:
        text = quote(column.text(index))
        return f"Column {quote(column.name)} has {text} in row {self.rows[index]}"

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(fold(column.name), []).append(column)
        return by_name

    @cached_property
    def _may_use_commas(self) -> bool:
        numeric = (column for column in self.columns if column.is_numeric)
        return self.cells.has_semicolons or any(column.holds_commas for column in numeric)

    @cached_property
    def _evident_marks(self) -> set[DecimalMark]:
        written = (x for x in self.columns if x.holds_commas or not self.cells.stores_numbers)
        return {each.evident_mark for each in written if each.is_numeric and each.evident_mark}

    def _decimal_mark(self, column: Column) -> DecimalMark:
        """Use the user's choice, else this column's cells, else the other columns' cells."""
        if self.cells.stores_numbers and not column.holds_commas:
            return "."
        if self.decimal or not self._may_use_commas:
            return self.decimal or "."
        if column.evident_mark:
            return column.evident_mark
        if len(self._evident_marks) == 1:
            return next(iter(self._evident_marks))
        with_point, with_comma = column.numbers("."), column.numbers(",")
        differs = (with_point != with_comma) & np.isfinite(with_point) & np.isfinite(with_comma)
        if not differs.any():
            return "."
        index = int(differs.argmax())
        raise InputError(
            f"{self.name_cell(column, index)}, which is {with_point[index]:.15g} with a decimal "
            f'point but {with_comma[index]:.15g} with a decimal comma. Set "decimal" to "." or '
            '",".',
            f"{self.pointer}/decimal",
        )


def open_table(
    upload: Upload,
    limits: Limits,
    pointer: str = "",
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
) -> Table:
    cells = read_cells(upload, encoding, sheet, limits, pointer)
    advice = "Upload a table with one row for each point."
    if cells is None:
        raise InputError(f"{quote(upload.name)} is empty. {advice}", f"{pointer}/upload")

    indices, footer = find_rows(cells.columns)
    if not len(indices):
        raise InputError(f"{quote(upload.name)} has no rows of data. {advice}", f"{pointer}/upload")
    limits.enforce("max_rows", len(indices), f"{pointer}/upload")

    layout = cells.layout
    is_contiguous = indices[-1] == len(indices) - 1  # A slice needs no copy.
    texts = [x[: len(indices)] if is_contiguous else x.take(indices) for x in cells.columns]
    columns = [
        Column(position, name, texts[position], (), cells.has_nulls, cells.seems_whole)
        for position, name in enumerate(layout.names or [""] * layout.width)
    ]
    notes = [*cells.notes, *filter(None, [cells.warning])]
    if layout.skipped:
        notes.append(f"Skipped {name_rows(layout.skipped)}, above the data.")
    if any(map(is_number, layout.names or ())):
        notes.append("The header has numbers in it. They were read as names, not as a point.")
    if len(footer):
        notes.append(f"Skipped {name_rows(footer + layout.start + 1)}, below the data.")
    return Table(columns, indices + layout.start + 1, cells, notes, decimal, pointer)
