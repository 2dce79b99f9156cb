"""A table's cells as text, whichever kind of file they came from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import pyarrow as pa

from neuroreel_engine.inputs.tables.header import Layout, Row
from neuroreel_engine.limits import Limits

HEAD_ROWS = 200  # the header is looked for among this many rows

_BYTES_PER_CELL = 32  # its text, its parsed number, and a copy of that number in the result
_SPREADSHEET_COLUMNS = 2**14
_BATCH_CELLS = 2**17


@dataclass(frozen=True)
class Cells:
    """A table's text before it is understood."""

    layout: Layout
    columns: list[pa.ChunkedArray]  # the rows from `layout.start` on, empty ones included
    has_semicolons: bool = False  # They suggest decimal commas.
    seems_whole: bool = False  # if the file has no decimal point
    stores_numbers: bool = False  # as in a workbook; we wrote those numbers as text, with "."
    has_nulls: bool = False  # as in JSON, where the text "NA" is therefore no gap
    row_names: Collection[str] = ()  # the columns that the file itself calls an index
    notes: list[str] = field(default_factory=list)
    warning: str = ""  # about cells that could not be read; it may explain a later error


def enforce_size(rows: int, width: int, limits: Limits, pointer: str) -> None:
    """Refuse a table that is too large before it is split into cells."""
    # The exact limits apply later, to the rows and the columns that are used.
    if rows > 4 * limits.max_rows + HEAD_ROWS:
        limits.enforce("max_rows", rows, pointer)
    if width > _SPREADSHEET_COLUMNS:
        limits.enforce("max_features", width - 1, pointer)
    limits.enforce("max_job_bytes", rows * width * _BYTES_PER_CELL, pointer)


def gather_columns(rows: Iterator[Row], width: int) -> list[pa.ChunkedArray]:
    """Turn rows into columns, a batch at a time. Each row is padded or cut to `width`."""
    padding = [""] * width
    fitted = (row if len(row) == width else (row + padding)[:width] for row in rows)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while cells := list(chain.from_iterable(islice(fitted, 256 + _BATCH_CELLS // width))):
        for position, column in enumerate(chunks):
            column.append(pa.array(cells[position::width], pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]
