"""Splits CSV, TSV and other delimited text into cells."""

import csv
import io
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice

import pyarrow as pa
import webencodings
from pyarrow import csv as arrow_csv

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.formats import picture_format
from neuroreel_engine.inputs.spelling import is_number
from neuroreel_engine.inputs.tables.cells import (
    HEAD_ROWS,
    Cells,
    enforce_size,
    gather_columns,
    head_rows,
)
from neuroreel_engine.inputs.tables.header import Layout, Row, find_layout
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, quote

_SEPARATORS = "\t;|,"  # the first wins a tie, as the later ones are more common inside cells
_HEAD_BYTES = 2**19
_ONE_COLUMN_OF_DECIMAL_COMMAS = re.compile(
    rb"[^,;|\t\r\n0-9-][^,;|\t\r\n]*+(?=[\r\n0-9-]*+,)(?:[\r\n]++-?[0-9]++(?:,[0-9]++)?)++\s*"
)
_LINE_END = re.compile(rb"\r\n|\r|\n")


def read_delimited(upload: Upload, encoding: str, limits: Limits, pointer: str) -> Cells | None:
    """Return None if the file holds nothing."""
    data = _as_utf8(upload, encoding, pointer)
    upload_pointer = f"{pointer}/upload"
    head = _head_lines(data, upload_pointer)
    separator = _find_separator(head, upload_pointer)
    layout = find_layout(head_rows(_rows(head, separator, upload_pointer)))
    if layout is None:
        return None
    line_count = _count_lines(data)
    enforce_size(line_count, layout.width, limits, upload_pointer)
    columns = _split_with_arrow(data, separator, layout, line_count - layout.start)
    if columns is None:
        rows = _checked_rows(
            _rows(data, separator, upload_pointer), separator, layout, upload_pointer
        )
        columns = gather_columns(rows, layout.width)
    return Cells(layout, columns, default_mark=None if separator == ";" else ".")


def _as_utf8(upload: Upload, encoding: str, pointer: str) -> bytes:
    name = quote(upload.name)
    if kind := picture_format(upload.data):
        raise InputError(
            f"{name} is a {kind} picture, not a table. Upload a CSV, TSV or xlsx file.",
            f"{pointer}/upload",
        )
    # Decode in blocks: one emoji makes Python use four bytes for every character of a string.
    blocks = iter(partial(io.BytesIO(upload.data).read, 2**20), b"")
    decoded = io.BytesIO()
    try:
        for text in webencodings.iter_decode(blocks, encoding, errors="strict")[0]:
            decoded.write(text.encode())
    except LookupError:
        raise InputError(
            f'{quote(encoding)} is not a known encoding. Usual ones are "utf-8", "windows-1252", '
            '"windows-1251" and "shift_jis".',
            f"{pointer}/encoding",
        ) from None
    except UnicodeDecodeError as error:
        rest = error.object[: error.start].decode(error.encoding, "replace")
        before = decoded.getvalue() + rest.encode() + b" "
        row = before[max(before.rfind(b"\n"), before.rfind(b"\r")) + 1 :]
        position = max(row.count(separator.encode()) for separator in _SEPARATORS)
        raise InputError(
            f"{name} is not text in the encoding {quote(encoding)}: see row "
            f'{_count_lines(before)}, {name_position(position)}. Set "encoding" to the one it was '
            'saved in, such as "windows-1252" or "shift_jis", or save it as "CSV UTF-8".',
            f"{pointer}/encoding",
        ) from None
    data = decoded.getvalue()
    if 4 * data.count(0, 0, 4096) > min(len(data), 4096):
        raise InputError(
            f"{name} is full of zero bytes, so it is not text in the encoding {quote(encoding)}. "
            'If it is UTF-16, set "encoding" to "utf-16le" or "utf-16be".',
            f"{pointer}/encoding",
        )
    return upload.data if data == upload.data else data  # saves memory


def _count_lines(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns + (not data.endswith((b"\n", b"\r")))


def _head_lines(data: bytes, pointer: str) -> bytes:
    lines = data[:_HEAD_BYTES].splitlines(keepends=True)
    if len(data) > _HEAD_BYTES:
        lines.pop()  # the last line may be incomplete
        if len(lines) < 3:
            raise InputError(
                "The first rows are too long to be a table's. Upload a CSV, TSV or xlsx file with "
                "one row for each point.",
                pointer,
            )
    return b"".join(lines[:HEAD_ROWS])


def _find_separator(sample: bytes, pointer: str) -> str:
    """Choose the separator that leaves the most digits inside well-formed numbers."""

    @cache
    def score(separator: str) -> tuple[int, int]:
        split = [row for row in head_rows(_rows(sample, separator, pointer)) if len(row) > 1]
        numbers = "".join(cell for row in split for cell in row if is_number(cell))
        return sum(map(numbers.count, string.digits)), len(split)

    if _ONE_COLUMN_OF_DECIMAL_COMMAS.fullmatch(sample):
        return ";"
    present = [separator for separator in _SEPARATORS if separator.encode() in sample]
    best = max(present, key=score, default=",")
    # Spaces are common inside cells, so choose them only if they do much better than the others.
    if b" " in sample:
        digits, rows = score(" ")
        if digits > score(best)[0] and rows > 2 * score(best)[1]:
            return " "
    return best


def _rows(data: bytes, separator: str, pointer: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            number += 1
            yield row
    except csv.Error:
        raise InputError(
            f"Row {number + 1} has a cell of over {csv.field_size_limit():,} characters. Look "
            "for a quotation mark that is never closed.",
            pointer,
        ) from None


def _split_with_arrow(
    data: bytes, separator: str, layout: Layout, row_count: int
) -> list[pa.ChunkedArray] | None:
    """Split with Arrow, which is faster. Return None unless each line is one row of full width."""
    if separator == " " or row_count < 1 or (b'"' in data and _has_spaced_quote(data, separator)):
        return None
    ends = [0, *(match.end() for match in islice(_LINE_END.finditer(data), layout.start))]
    if any(line.count(b'"') % 2 for line in data[: ends[-1]].splitlines()):
        return None
    names = [str(position) for position in range(layout.width)]
    with suppress(pa.ArrowInvalid):
        # Unlike read_csv, open_csv leaves the process's signal handlers alone.
        table = arrow_csv.open_csv(
            pa.BufferReader(pa.py_buffer(data)[ends[-1] :]),
            arrow_csv.ReadOptions(
                use_threads=False, column_names=names, block_size=2**20 + 2**12 * layout.width
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        ).read_all()
        if table.num_rows == row_count:
            return list(table.columns)
    return None


def _has_spaced_quote(data: bytes, separator: str) -> bool:
    """Arrow does not see a quotation mark after a space as opening a cell."""
    return b' "' in data and any(f"{start} ".encode() in data for start in (separator, "\n", "\r"))


def _checked_rows(
    rows: Iterator[Row], separator: str, layout: Layout, pointer: str
) -> Iterator[Row]:
    """Yield the data rows. Refuse a row with an unclosed quotation mark or too many cells."""
    width = layout.width
    for number, row in enumerate(islice(rows, layout.start, None), layout.start + 1):
        joined = separator.join(row)
        if ("\n" in joined or "\r" in joined) and _holds_rows(joined, separator, width):
            position = next(i for i, cell in enumerate(row) if "\n" in cell or "\r" in cell)
            raise InputError(
                f"A quotation mark in row {number}, {name_position(position)}, is not closed, so "
                "the cell swallows the rows below it. Close or remove the mark.",
                pointer,
            )
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(
                f"Row {number} has {len(row)} cells, but the table has {width} columns: "
                f"{name_position(width)} holds {quote(row[width])}. Put quotation marks around "
                f"any cell that contains {separator!r}, and give every column a name.",
                pointer,
            )
        yield row


def _holds_rows(text: str, separator: str, width: int) -> bool:
    """Tell whether several lines of this text look like complete rows of data."""
    lines = (line.split(separator) for line in text.splitlines())
    return sum(len(cells) >= width and any(map(is_number, cells)) for cells in lines) > 1
