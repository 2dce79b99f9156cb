"""Takes the cells of one sheet from an xlsx workbook."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile, ZipInfo

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.archives import is_zip, open_zip, unpack
from neuroreel_engine.inputs.spelling import fold, is_number
from neuroreel_engine.inputs.tables.cells import Cells, enforce_size, gather_columns, head_rows
from neuroreel_engine.inputs.tables.header import Row, find_layout
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # xls, and any workbook with a password
_BYTES_PER_CELL = 100  # calamine lists the cells, then lays them out as a full rectangle

_FILLED_CELL = re.compile(rb""" r=["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>/]*>""")
_UNPLACED_CELL = re.compile(rb"<c(?:>| (?!r=)(?![^<>]* r=)[^<>]*>)")
_CELL_START = re.compile(rb"<c[ />]")
_ROW_START = re.compile(rb"<row[ />]")
_SHARED_TEXT_USE = re.compile(rb""" t=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,10})""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


def is_workbook(upload: Upload) -> bool:
    return is_zip(upload) or upload.data.startswith(_OLE_SIGNATURE)


def read_workbook(upload: Upload, sheet: str | None, limits: Limits, pointer: str) -> Cells | None:
    """Return None if the sheet holds nothing."""
    _enforce_limits(upload, limits, f"{pointer}/upload")
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(upload.data)) as workbook:
            chosen, notes = _choose_sheet(workbook, sheet, f"{pointer}/sheet")
    except CalamineError as error:
        raise InputError(
            f"{quote(upload.name)} is a damaged workbook ({error}). Save it again as xlsx or CSV.",
            f"{pointer}/upload",
        ) from error
    layout = find_layout(head_rows(_rows(chosen))) if chosen else None
    if chosen is None or layout is None:
        return None
    columns = gather_columns(islice(_rows(chosen), layout.start, None), layout.width)
    return Cells(layout, columns, stores_numbers=True, notes=notes)


def _enforce_limits(upload: Upload, limits: Limits, pointer: str) -> None:
    """Estimate the memory first: a tiny file can name a distant cell, or repeat a long text."""
    not_xlsx = InputError(
        f"{quote(upload.name)} is not a table that can be read. Save it as CSV, or as xlsx "
        "without a password, and upload that file itself, not a zip of it.",
        pointer,
    )
    if not is_zip(upload):
        raise not_xlsx
    with open_zip(upload, limits, pointer) as archive:
        parts = {each.filename.lower().replace("\\", "/"): each for each in archive.infolist()}
        if "xl/workbook.xml" not in parts:
            raise not_xlsx
        shared = parts.pop("xl/sharedstrings.xml", None)
        shared_xml = unpack(archive, shared) if shared else b""
        ends = [0, *(match.end() for match in _SHARED_TEXT_END.finditer(shared_xml))]
        for name, part in parts.items():
            if name.endswith(".xml"):
                _enforce_part(archive, part, ends, limits, pointer)


def _enforce_part(
    archive: ZipFile, part: ZipInfo, text_ends: list[int], limits: Limits, pointer: str
) -> None:
    """Check one XML file. Shared text i is the bytes from `text_ends[i]` to `text_ends[i + 1]`."""
    height = width = 0
    text_bytes = text_ends[-1]
    with archive.open(part) as file:
        overlap = b""
        while block := file.read(2**20):
            xml, overlap = overlap + block, block[-100:]
            if cells := _FILLED_CELL.findall(xml):
                height = max(height, *map(int, {digits for _, digits in cells}))
                width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            if _UNPLACED_CELL.search(xml):  # such a cell follows the one before it
                rows = _ROW_START.split(xml)
                height += len(rows) - 1
                width = max(width, *(len(_CELL_START.findall(row)) for row in rows))
            uses = map(int, _SHARED_TEXT_USE.findall(xml))
            text_bytes += sum(
                text_ends[use + 1] - text_ends[use] for use in uses if use + 1 < len(text_ends)
            )
            enforce_size(height, width, limits, pointer)
            needed = height * width * _BYTES_PER_CELL + 2 * text_bytes
            limits.enforce("max_job_bytes", needed, pointer)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(letters.upper()[::-1]))


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: str | None, pointer: str
) -> tuple[CalamineSheet | None, list[str]]:
    """Return the sheet asked for, or else the one visible sheet with rows of numbers."""
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for each in sheets:
            if fold(each.name) == fold(wanted):
                return workbook.get_sheet_by_name(each.name, load_merged_cells=True), []
        raise InputError(
            f"The workbook has no sheet {quote(wanted)}. Its sheets are "
            f"{quote_all(workbook.sheet_names)}.",
            pointer,
        )
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    best, most_rows, tables = None, -1, []
    for name in visible:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        rows = sum(any(map(is_number, row)) for row in head_rows(_rows(sheet)))
        if rows > most_rows:
            best, most_rows = sheet, rows
        if rows > 3:  # a cover sheet may hold a date or a version
            tables.append(name)
    if len(tables) > 1:
        raise InputError(
            f'The sheets {quote_all(tables)} each hold a table. Set "sheet" to the one to read.',
            pointer,
        )
    return best, [f"Read the sheet {quote(best.name)}."] if best and len(visible) > 1 else []


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """Yield every row from cell A1 on, so that rows and columns keep their positions."""
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    merges_from: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merges_from[top].append((left, bottom))
    # A cell merged down over several rows belongs to each of them.
    merged: dict[int, tuple[int, str]] = {}
    for index, cells in enumerate(sheet.iter_rows()):
        row = margin + [_as_text(cell) for cell in cells]
        for position, bottom in merges_from.get(index, ()):
            if position < len(row):
                merged[position] = bottom, row[position]
        for position, (bottom, text) in merged.items():
            if index <= bottom:
                row[position] = text
        yield row


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
