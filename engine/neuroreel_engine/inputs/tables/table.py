"""A table's columns, after its header, footer and empty rows are removed."""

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
from neuroreel_engine.inputs.tables.cells import Cells
from neuroreel_engine.inputs.tables.columns import Column, Mask, Numbers
from neuroreel_engine.inputs.tables.delimited import read_delimited
from neuroreel_engine.inputs.tables.workbooks import is_workbook, read_workbook
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, name_rows, quote, quote_all

_FOOTER_ROWS = 20
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "合計", "平均"})


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: NDArray[np.int64]  # each row's number in the file, from 1
    has_header: bool
    notes: list[str]
    decimal: DecimalMark | None  # as the user set it
    default_mark: DecimalMark | None  # see `Cells`
    stores_numbers: bool  # see `Cells`
    pointer: str  # the JSON pointer to this table in the spec, for errors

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
        return self.default_mark is None or any(column.holds_commas for column in numeric)

    @cached_property
    def _evident_marks(self) -> set[DecimalMark]:
        written = (
            each for each in self.columns if not self.stores_numbers or each.plain_numbers is None
        )
        return {each.evident_mark for each in written if each.is_numeric and each.evident_mark}

    def _decimal_mark(self, column: Column) -> DecimalMark:
        """Use the user's choice, else this column's cells, else the other columns' cells."""
        if self.stores_numbers and not column.holds_commas:
            return "."
        if self.decimal:
            return self.decimal
        if not self._may_use_commas:
            return "."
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
            f"Column {quote(column.name)} has {quote(column.text(index))} in row "
            f"{self.rows[index]}, which is {with_point[index]:.15g} with a decimal point but "
            f'{with_comma[index]:.15g} with a decimal comma. Set "decimal" to "." or ",".',
            f"{self.pointer}/decimal",
        )


def open_table(
    upload: Upload,
    limits: Limits,
    encoding: str,
    sheet: str | None,
    decimal: DecimalMark | None,
    pointer: str,
) -> Table:
    if is_workbook(upload):
        cells = read_workbook(upload, sheet, limits, pointer)
    else:
        cells = read_delimited(upload, encoding, limits, pointer)
    advice = "Upload a table with one row for each point."
    if cells is None:
        raise InputError(f"{quote(upload.name)} is empty. {advice}", f"{pointer}/upload")

    filled = _filled_rows(cells.columns)
    footer_size = _footer_size(cells, filled)
    indices, footer = np.split(filled, [len(filled) - footer_size])
    if not len(indices):
        raise InputError(f"{quote(upload.name)} has no rows of data. {advice}", f"{pointer}/upload")
    limits.enforce("max_rows", len(indices), f"{pointer}/upload")

    layout = cells.layout
    is_contiguous = indices[-1] == len(indices) - 1
    columns = [
        Column(position, name, texts[: len(indices)] if is_contiguous else texts.take(indices))
        for position, (name, texts) in enumerate(
            zip(layout.names or [""] * layout.width, cells.columns, strict=True)
        )
    ]
    notes = list(cells.notes)
    if layout.skipped:
        notes.append(f"Skipped {name_rows(layout.skipped)}, above the data.")
    if any(map(is_number, layout.names or ())):
        notes.append("The header has numbers in it. They were read as names, not as a point.")
    if footer_size:
        notes.append(f"Skipped {name_rows(footer + layout.start + 1)}, below the data.")
    rows = indices + layout.start + 1
    has_header = layout.names is not None
    return Table(
        columns, rows, has_header, notes, decimal, cells.default_mark, cells.stores_numbers, pointer
    )


def _filled_rows(columns: list[pa.ChunkedArray]) -> NDArray[np.int64]:
    """Return the indices of the rows that are not blank."""
    blank = np.ones(len(columns[0]), bool)
    for texts in columns:
        if blank.any():
            blank &= (np.asarray(pc.binary_length(texts)) == 0) | np.asarray(
                pc.utf8_is_space(texts)
            )
    return np.flatnonzero(~blank)


def _footer_size(cells: Cells, filled: NDArray[np.int64]) -> int:
    """Count the last rows that are a remark or a summary, not data."""
    size = 0
    for index in filled[: -_FOOTER_ROWS - 1 : -1]:
        texts = [fold(column[int(index)].as_py()) for column in cells.columns]
        is_remark = len(texts) > 1 and not any(texts[1:]) and not is_number(texts[0])
        is_summary = any(
            cell.rstrip(":") in _SUMMARIES and _is_first_occurrence(column, int(index))
            for cell, column in zip(texts, cells.columns, strict=True)
        )
        if not (is_remark or is_summary):
            break
        size += 1
    return size


def _is_first_occurrence(texts: pa.ChunkedArray, index: int) -> bool:
    return bool(pc.index(texts, texts[index]).as_py() == index)
