"""Takes the cells of one sheet from an xlsx, ods or xls workbook."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold, is_number
from neuroreel_engine.inputs.tables.cells import Cells, gather_columns, head_rows
from neuroreel_engine.inputs.tables.header import Row, find_layout
from neuroreel_engine.inputs.tables.workbook_xml import inspect_xml
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all


def read_workbook(upload: Upload, sheet: str | None, limits: Limits, pointer: str) -> Cells | None:
    """Return None if the sheet holds nothing."""
    with _open(upload, limits, f"{pointer}/upload") as (workbook, formulas):
        merges = b"opendocument" not in upload.data[:100]  # calamine has none for ods
        chosen, notes = _choose_sheet(workbook, sheet, merges, f"{pointer}/sheet")
        if chosen is None or (layout := find_layout(head_rows(_rows(chosen)))) is None:
            return None
        columns = gather_columns(islice(_rows(chosen), layout.start, None), layout.width)
        warning = ""
        if unsaved := formulas.get(workbook.sheet_names.index(chosen.name)):
            warning = (
                f"The formulas in {quote_all(unsaved)} have no saved values, so they count as "
                "gaps. Open the workbook in a spreadsheet program and save it again."
            )
    return Cells(layout, columns, stores_numbers=True, notes=notes, warning=warning)


def sheet_names(upload: Upload, limits: Limits, pointer: str) -> list[str]:
    with _open(upload, limits, f"{pointer}/upload") as (workbook, _):
        sheets = workbook.sheets_metadata
        return [each.name for each in sheets if each.typ == SheetTypeEnum.WorkSheet]


@contextmanager
def _open(
    upload: Upload, limits: Limits, pointer: str
) -> Iterator[tuple[CalamineWorkbook, dict[int, list[str]]]]:
    formulas = inspect_xml(upload, limits, pointer)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(upload.data)) as workbook:
            yield workbook, formulas
    except BaseException as error:
        # Rust's panics, as on a duration that is out of range, have no class that can be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, CalamineError | OverflowError)):
            raise
        raise InputError(
            f"{quote(upload.name)} cannot be read as a workbook ({error}). It may be damaged, have "
            "a password, or have a huge number in a cell for a date or a duration. Save it as CSV.",
            pointer,
        ) from error


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: str | None, merges: bool, pointer: str
) -> tuple[CalamineSheet | None, list[str]]:
    """Return the sheet asked for, or else the one visible sheet with rows of numbers."""
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for each in sheets:
            if fold(each.name) == fold(wanted):
                return workbook.get_sheet_by_name(each.name, load_merged_cells=merges), []
        raise InputError(
            f"The workbook has no sheet {quote(wanted)}. Its sheets are "
            f"{quote_all(workbook.sheet_names)}.",
            pointer,
        )
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    best, most_rows, tables = None, -1, []
    for name in visible:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=merges)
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
    try:
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # ods
        merged_ranges = []
    margin = [""] * sheet.start[1]
    merges_from: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in merged_ranges:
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
