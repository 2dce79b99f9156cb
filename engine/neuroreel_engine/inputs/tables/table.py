"""A table with its header found and its empty rows gone, ready to give up numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import DecimalMark, fold, is_number
from neuroreel_engine.inputs.tables.cells import Grid
from neuroreel_engine.inputs.tables.columns import Column, Mask, Numbers
from neuroreel_engine.inputs.tables.delimited import read_delimited
from neuroreel_engine.inputs.tables.workbooks import is_workbook, read_workbook
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, name_rows, quote, quote_all

_FOOTER_ROWS = 20
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "合計", "平均"})


@dataclass(frozen=True)
class Sheet:
    columns: list[Column]
    rows: NDArray[np.int64]  # each row's number in the file, from 1
    has_header: bool
    notes: list[str]
    decimal: DecimalMark | None  # as the user set it
    usual_mark: DecimalMark | None
    typed: bool
    pointer: str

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
        matches = self._by_name.get(fold(name), [])
        return [column for column in matches if column.name == name] or matches

    def points(self, features: Sequence[Column], keep: Mask) -> Numbers:
        """Return the numbers of the rows to keep, shape (n_kept, n_features)."""
        kept = slice(None) if keep.all() else keep
        by_feature = np.empty((len(features), np.count_nonzero(keep)))
        for values, column in zip(by_feature, features, strict=True):
            values[:] = column.numbers(self._decimal_mark(column))[kept]
            if not np.isfinite(values).all():
                index = int(np.flatnonzero(keep)[np.isfinite(values).argmin()])
                raise InputError(
                    f"Column {quote(column.name)} has {quote(column.text(index))} in row "
                    f"{self.rows[index]}, which is not a number like the others. Correct or "
                    'empty the cell, or leave the column out of "features".',
                    f"{self.pointer}/upload",
                )
        return by_feature.T

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(fold(column.name), []).append(column)
        return by_name

    @cached_property
    def _may_use_commas(self) -> bool:
        numeric = (column for column in self.columns if column.is_numeric)
        return self.usual_mark is None or any(column.holds_commas for column in numeric)

    @cached_property
    def _proven_marks(self) -> set[DecimalMark]:
        written = (each for each in self.columns if not self.typed or each.plain is None)
        return {each.proven_mark for each in written if each.is_numeric and each.proven_mark}

    def _decimal_mark(self, column: Column) -> DecimalMark:
        if self.typed and not column.holds_commas:
            return "."
        if self.decimal:
            return self.decimal
        if not self._may_use_commas:
            return "."
        if column.proven_mark:
            return column.proven_mark
        if len(self._proven_marks) == 1:
            return next(iter(self._proven_marks))
        with_point, with_comma = column.numbers("."), column.numbers(",")
        differs = (with_point != with_comma) & np.isfinite(with_point) & np.isfinite(with_comma)
        if not differs.any():
            return "."
        index = int(differs.argmax())
        raise InputError(
            f"Column {quote(column.name)} has {quote(column.text(index))} in row "
            f"{self.rows[index]}, which is {with_point[index]:.15g} with a decimal point but "
            f'{with_comma[index]:.15g} with a decimal comma. Set "decimal" to "." or ",".',
            f"{self.pointer}/decimal",
        )


def open_sheet(
    upload: Upload,
    limits: Limits,
    encoding: str,
    sheet: str | None,
    decimal: DecimalMark | None,
    pointer: str,
) -> Sheet:
    if is_workbook(upload):
        grid = read_workbook(upload, sheet, limits, pointer)
    else:
        grid = read_delimited(upload, encoding, limits, pointer)
    advice = "Upload a table with one row for each point."
    if grid is None:
        raise InputError(f"{quote(upload.name)} is empty. {advice}", f"{pointer}/upload")

    filled = _filled_rows(grid.columns)
    footer_size = _footer_size(grid, filled)
    indices, footer = np.split(filled, [len(filled) - footer_size])
    if not len(indices):
        raise InputError(f"{quote(upload.name)} has no rows of data. {advice}", f"{pointer}/upload")
    limits.enforce("max_rows", len(indices), f"{pointer}/upload")

    layout = grid.layout
    is_unbroken = indices[-1] == len(indices) - 1
    columns = [
        Column(position, name, cells[: len(indices)] if is_unbroken else cells.take(indices))
        for position, (name, cells) in enumerate(
            zip(layout.names or [""] * layout.width, grid.columns, strict=True)
        )
    ]
    notes = list(grid.notes)
    if layout.skipped:
        notes.append(f"Skipped {name_rows(layout.skipped)}, above the data.")
    if any(map(is_number, layout.names or ())):
        notes.append("The header has numbers in it. They were read as names, not as a point.")
    if footer_size:
        notes.append(f"Skipped {name_rows(footer + layout.start + 1)}, below the data.")
    rows = indices + layout.start + 1
    has_header = layout.names is not None
    return Sheet(columns, rows, has_header, notes, decimal, grid.usual_mark, grid.typed, pointer)


def _filled_rows(columns: list[pa.ChunkedArray]) -> NDArray[np.int64]:
    blank = np.ones(len(columns[0]), bool)
    for cells in columns:
        if blank.any():
            blank &= (np.asarray(pc.binary_length(cells)) == 0) | np.asarray(
                pc.utf8_is_space(cells)
            )
    return np.flatnonzero(~blank)


def _footer_size(grid: Grid, filled: NDArray[np.int64]) -> int:
    """Count the last rows that are a remark or a summary, not a point."""
    size = 0
    for index in filled[: -_FOOTER_ROWS - 1 : -1]:
        cells = [fold(column[int(index)].as_py()) for column in grid.columns]
        is_remark = len(cells) > 1 and not any(cells[1:]) and not is_number(cells[0])
        is_summary = any(
            cell.rstrip(":") in _SUMMARIES and _occurs_once(column, int(index))
            for cell, column in zip(cells, grid.columns, strict=True)
        )
        if not (is_remark or is_summary):
            break
        size += 1
    return size


def _occurs_once(cells: pa.ChunkedArray, index: int) -> bool:
    return bool(pc.index(cells, cells[index]).as_py() == index)
