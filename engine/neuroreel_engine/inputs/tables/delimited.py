"""Splits CSV, TSV, ARFF and other delimited text into cells."""

import re
import string
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import is_number, tidy
from neuroreel_engine.inputs.tables.cells import HEAD_ROWS, Cells, enforce_size
from neuroreel_engine.inputs.tables.header import Layout, Row, commonest, find_layout
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import name_position, quote

SEPARATORS = "\t;|,"  # the first wins a tie, as the later ones are more common inside cells

_HEAD_BYTES = 2**19
_WIDE_HEAD_BYTES = 2**15  # A wide table's head ends here, for speed.
_ONE_COLUMN_OF_DECIMAL_COMMAS = re.compile(
    rb"[^,;|\t\r\n0-9-][^,;|\t\r\n]*+(?=[\r\n0-9-]*+,)(?:[\r\n]++-?[0-9]++(?:,[0-9]++)?)++\s*"
)
_WORD = re.compile(rb'(?:"[^"]*")+|\S+')
_ARFF_NAME = re.compile(rb"""(?im)^[ \t]*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""")
_ARFF_DATA = re.compile(rb"(?im)^[ \t]*@data\b")


def read_delimited(text: bytes, limits: Limits, pointer: str) -> Cells | None:
    """Return None if the file holds nothing."""
    separator, head = _read_head(text, limits, pointer)
    if (layout := find_layout(head)) is None:
        return None
    columns = _split(text, separator, max(map(len, head)), limits, pointer)
    columns = _checked(columns, text, separator, layout, pointer)
    seems_whole = separator != ";" and b"." not in text
    return Cells(layout, columns, has_semicolons=separator == ";", seems_whole=seems_whole)


def read_arff(text: bytes, limits: Limits, pointer: str) -> Cells:
    """Below its list of names, ARFF is CSV with comments and, as a rule, single quotes."""
    header, body, *_ = *_ARFF_DATA.split(b"\n".join(text.splitlines()), maxsplit=1), b""
    names = [tidy(b"".join(name).decode()) for name in _ARFF_NAME.findall(header)]
    body = re.sub(rb"\n[ \t]*%.*", b"\n", body)
    if not names or body.lstrip().startswith(b"{"):
        raise InputError(
            "This ARFF file is sparse, or names no attribute. Save it as CSV or as dense ARFF.",
            pointer,
        )
    layout = Layout(names, len(names), header.count(b"\n"), [])
    text = b"\n" * layout.start + body  # Rows keep the numbers of their lines.
    mark = found[1].decode() if (found := re.search(rb"""[\n,] *(['"])""", text)) else "'"
    columns = _split(text, ",", len(names), limits, pointer, mark, escape="\\")
    columns = _checked(columns, text, ",", layout, pointer)
    return Cells(layout, columns, stores_numbers=True, has_nulls=True)


def _read_head(text: bytes, limits: Limits, pointer: str) -> tuple[str, list[Row]]:
    """Return the first rows, with the separator that leaves the most digits inside numbers."""
    lines = text[:_HEAD_BYTES].splitlines(keepends=True)
    if len(text) > _HEAD_BYTES and len(lines := lines[:-1]) < 3:  # The last may be incomplete.
        raise InputError(
            "The first rows are too long to be a table's. Upload one row for each point.", pointer
        )
    within = np.searchsorted(np.cumsum([len(line) for line in lines[:HEAD_ROWS]]), _WIDE_HEAD_BYTES)
    lines = lines[: max(int(within), 8)]
    sample = b"".join(lines)

    @cache
    def rows(separator: str) -> list[Row]:
        mark = None if separator == " " else separator.encode()
        width = max([1, *(len(line.split(mark)) for line in lines)])
        columns = (each.to_pylist() for each in _split(sample, separator, width, limits, pointer))
        return [[cell for cell in row if cell is not None] for row in zip(*columns, strict=True)]

    def widths(separator: str) -> list[int]:
        return [len(row) for row in rows(separator) if len(row) > 1 and any(row)]

    def digits(separator: str) -> int:
        cells = (cell for row in rows(separator) if len(row) > 1 for cell in row)
        return sum(map("".join(filter(is_number, cells)).count, string.digits))

    def regular_rows(separator: str) -> int:
        return widths(separator).count(commonest(widths(separator)))

    if _ONE_COLUMN_OF_DECIMAL_COMMAS.fullmatch(sample):
        return ";", rows(";")
    best, *others = [each for each in SEPARATORS if each.encode() in sample] or [","]
    if others:
        best = max(best, *others, key=lambda each: (digits(each), len(widths(each))))
    # Spaces are common inside cells, so they must do much better, or mend tabs that only align.
    if (b" " in sample or b"\t\t" in sample) and regular_rows(" ") >= max(regular_rows(best), 2):
        mends_tabs = best == "\t" and set(widths(" ")) < set(widths(best))
        more_rows = regular_rows(" ") > 2 * regular_rows(best)
        if mends_tabs or digits(" ") + more_rows > (1 if more_rows else 2) * digits(best):
            best = " "
    return best, rows(best)


def _split(
    text: bytes,
    separator: str,
    width: int,
    limits: Limits,
    pointer: str,
    mark: str = '"',
    escape: str | bool = False,
) -> list[pa.ChunkedArray]:
    """Return at least `width` columns. A short row ends in nulls."""
    enforce_size(_count_lines(text), width, limits, pointer)
    if separator == " ":
        words = _WORD.findall if b'"' in text else bytes.split
        text = b"\n".join(b" ".join(words(line)) for line in text.splitlines())
    elif mark.encode() in text and f" {mark}".encode() in text:
        # To Arrow, a quotation mark after a space does not open a cell.
        cell = f"(?<![^{separator}\r\n]) *+((?:{mark}[^{mark}]*+{mark})+)"
        text = re.sub(cell.encode(), rb"\1", text)
    widest = width

    def measure(row: csv.InvalidRow) -> str:
        nonlocal widest
        widest = max(widest, row.actual_columns)
        return "skip"

    names = list(map(str, range(width)))
    try:
        # Unlike read_csv, open_csv leaves the process's signal handlers alone.
        table = csv.open_csv(
            pa.BufferReader(text or b"\n"),
            csv.ReadOptions(
                use_threads=False, column_names=names, block_size=2**20 + 2**12 * width
            ),
            csv.ParseOptions(
                delimiter=separator,
                quote_char=mark,
                escape_char=escape,
                newlines_in_values=True,
                ignore_empty_lines=False,
                pad_short_rows=True,
                invalid_row_handler=measure,
            ),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        ).read_all()
    except pa.ArrowInvalid:
        raise InputError(
            "A row is over a megabyte long. Look for a quotation mark that is not closed.", pointer
        ) from None
    if widest > width:
        return _split(text, separator, widest, limits, pointer, mark, escape)
    return list(table.columns)


def _count_lines(text: bytes) -> int:
    lone_returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    line_feeds = int(np.count_nonzero(np.frombuffer(text, np.uint8) == 10))  # bytes.count is slower
    return line_feeds + lone_returns + (not text.endswith((b"\n", b"\r")))


def _checked(
    columns: list[pa.ChunkedArray], text: bytes, separator: str, layout: Layout, pointer: str
) -> list[pa.ChunkedArray]:
    """Return the data. Refuse a row with an unclosed quotation mark or too many cells."""
    width = layout.width
    columns = [column[layout.start :] for column in columns]
    columns = [column.fill_null("") if column.null_count else column for column in columns]
    if b'"' in text and layout.start + len(columns[0]) < _count_lines(text):
        for position, column in enumerate(columns):
            for index in np.flatnonzero(pc.match_substring_regex(column, "[\r\n]")):
                row = separator.join(each[int(index)].as_py() for each in columns)
                lines = (line.split(separator) for line in row.splitlines())
                if sum(len(cells) >= width and any(map(is_number, cells)) for cells in lines) > 1:
                    raise InputError(
                        f"A quotation mark in row {layout.start + index + 1}, "
                        f"{name_position(position)}, is not closed, so the cell swallows the rows "
                        "below it. Close or remove the mark.",
                        pointer,
                    )
    for position, column in enumerate(columns[width:], width):
        if (first := pc.index(pc.match_substring_regex(column, r"\S"), True).as_py()) >= 0:
            raise InputError(
                f"Row {layout.start + first + 1} has more than the table's {width} cells: "
                f"{name_position(position)} holds {quote(column[first].as_py())}. Put quotation "
                f"marks around any cell that contains {separator!r}, and give every column a name.",
                pointer,
            )
    return columns[:width]
