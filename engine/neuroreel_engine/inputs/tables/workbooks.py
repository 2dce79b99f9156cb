"""Takes the cells of one sheet from an xlsx, ods or xls workbook."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice

import python_calamine as calamine
from python_calamine import CalamineSheet as Sheet
from python_calamine import CalamineWorkbook as Workbook

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.spelling import fold, is_number
from neuroreel_engine.inputs.tables.cells import HEAD_ROWS, Cells, gather_columns
from neuroreel_engine.inputs.tables.header import Row, find_layout
from neuroreel_engine.inputs.tables.workbook_scan import Merge, inspect
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote, quote_all

_HEAD_CELLS = 4000  # A wide sheet's head ends here, for speed.


def read_workbook(upload: Upload, sheet: str | None, limits: Limits, pointer: str) -> Cells | None:
    """Return None if the sheet holds nothing."""
    formulas, ods_merges = inspect(upload, limits, f"{pointer}/upload")
    with _open(upload, f"{pointer}/upload") as workbook:
        load = partial(workbook.get_sheet_by_name, load_merged_cells=ods_merges is None)
        names = _sheets_to_try(workbook, sheet, f"{pointer}/sheet")
        if (chosen := _choose_sheet(map(load, names), f"{pointer}/sheet")) is None:
            return None
        index = workbook.sheet_names.index(chosen.name)
        merges = chosen.merged_cell_ranges or [] if ods_merges is None else ods_merges[index]
        if (layout := find_layout(_head(chosen, merges))) is None:
            return None
        columns = gather_columns(islice(_rows(chosen, merges), layout.start, None), layout.width)
    notes = [f"Read the sheet {quote(chosen.name)}."] if len(names) > 1 else []
    warning = formulas.get(index) and (
        f"The formulas in {quote_all(formulas[index])} have no saved values, so they count as "
        "gaps. Open the workbook in a spreadsheet program and save it again."
    )
    return Cells(layout, columns, stores_numbers=True, notes=notes, warning=warning or "")


def sheet_names(upload: Upload, limits: Limits, pointer: str) -> list[str]:
    inspect(upload, limits, f"{pointer}/upload")
    with _open(upload, f"{pointer}/upload") as workbook:
        return [each.name for each in _worksheets(workbook)]


@contextmanager
def _open(upload: Upload, pointer: str) -> Iterator[Workbook]:
    try:
        with Workbook.from_filelike(io.BytesIO(upload.data)) as workbook:
            yield workbook
    except OverflowError as error:
        raise InputError(str(error), pointer) from error
    except BaseException as error:
        if not (_is_panic(error) or isinstance(error, calamine.CalamineError)):
            raise
        raise InputError(
            f"{quote(upload.name)} cannot be read as a workbook ({error}). It may be damaged, or "
            "have a password. Save it as CSV.",
            pointer,
        ) from error


def _is_panic(error: BaseException) -> bool:
    return type(error).__name__ == "PanicException"  # Rust's class cannot be imported.


def _worksheets(workbook: Workbook) -> list[calamine.SheetMetadata]:
    return [x for x in workbook.sheets_metadata if x.typ == calamine.SheetTypeEnum.WorkSheet]


def _sheets_to_try(workbook: Workbook, wanted: str | None, pointer: str) -> list[str]:
    sheets = _worksheets(workbook)
    if wanted is None:
        return [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    if names := [each.name for each in sheets if fold(each.name) == fold(wanted)]:
        return names[:1]
    found = quote_all(workbook.sheet_names)
    raise InputError(f"The workbook has no sheet {quote(wanted)}. Its sheets are {found}.", pointer)


def _choose_sheet(sheets: Iterable[Sheet], pointer: str) -> Sheet | None:
    """Return the one sheet with rows of numbers."""
    best, most_rows, tables = None, -1, []
    for sheet in sheets:
        rows = sum(any(map(is_number, row)) for row in _head(sheet))
        if rows > most_rows:
            best, most_rows = sheet, rows
        if rows > 3:  # A cover sheet may hold a date or a version.
            tables.append(sheet.name)
    if len(tables) > 1:
        raise InputError(
            f'The sheets {quote_all(tables)} each hold a table. Set "sheet" to the one to read.',
            pointer,
        )
    return best


def _head(sheet: Sheet, merges: Sequence[Merge] = ()) -> list[Row]:
    count = (sheet.start or (0, 0))[0] + max(16, _HEAD_CELLS // (sheet.width or 1))
    return list(islice(_rows(sheet, merges), min(count, HEAD_ROWS)))


def _rows(sheet: Sheet, merges: Sequence[Merge]) -> Iterator[Row]:
    """Yield every row from cell A1 on. A cell that is merged down belongs to each of its rows."""
    if sheet.start is None:
        return
    starts: dict[int, dict[int, int]] = defaultdict(dict)
    for (top, left), (bottom, _) in merges:
        starts[top][left] = bottom
    margin, above, bottoms = [""] * sheet.start[1], [""], dict[int, int]()
    for index, cells in enumerate(_text_rows(sheet)):
        row = margin + cells
        for position, bottom in bottoms.items():
            if index <= bottom and position < len(row):
                row[position] = above[position]
        bottoms |= starts.get(index, {})
        yield (above := row)


def _text_rows(sheet: Sheet) -> Iterator[Row]:
    number = 1
    try:
        for cells in sheet.iter_rows():
            yield [_as_text(cell) for cell in cells]
            number += 1
    except BaseException as error:
        if not (_is_panic(error) or isinstance(error, OverflowError)):
            raise
        # calamine gives a whole row or none of it, and does not say which cell it failed at.
        raise OverflowError(
            f"Row {number} of the sheet {quote(sheet.name)} has a number that is too large for a "
            "date or a duration. Correct that cell, or format it as a number."
        ) from error


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
