"""Looks through a workbook before it is parsed: a tiny file can name a distant cell."""

import re
from collections import defaultdict
from zipfile import ZipFile, ZipInfo

import numpy as np

from neuroreel_engine.context import Upload
from neuroreel_engine.inputs.archives import is_zip, open_zip, unpack
from neuroreel_engine.inputs.tables.cells import enforce_size
from neuroreel_engine.limits import Limits

_BYTES_PER_CELL = 100  # calamine lists the cells, then lays them out as a full rectangle

_FILLED_CELL = re.compile(rb""" r=["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>/]*>""")
_UNPLACED_CELL = re.compile(rb"<c(?:>| (?!r=)(?![^<>]* r=)[^<>]*>)")
_CELL_START = re.compile(rb"<c[ />]")
_ROW_START = re.compile(rb"<row[ />]")
_SHARED_TEXT_USE = re.compile(rb""" t=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,10})""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHEET_PART = re.compile(r"xl/worksheets/sheet([0-9]{1,5})\.xml")
_UNSAVED_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(\s[^<>]*)?>")
_ODS_REPEATS = re.compile(rb"""-repeated\s*=\s*["']\+?0*([0-9]{1,18})""")
_ODS_ROWS_SPANNED = re.compile(rb"""rows-spanned=["']([0-9]{1,9})""")
_XLS_SHEET_START = b"\x09\x08\x10\x00\x00\x06\x10\x00"
# The records of a shared text, a number, a short number and a truth value, with row and column.
_XLS_CELL = re.compile(rb"(?s)(?:\xfd\0\x0a|\x03\x02\x0e|\x7e\x02\x0a|\x05\x02\x08)\0(...\0)")

Merge = tuple[tuple[int, int], tuple[int, int]]  # (top, left) and (bottom, right), from 0
Merges = dict[int, list[Merge]]
Formulas = dict[int, list[str]]


def inspect(upload: Upload, limits: Limits, pointer: str) -> tuple[Formulas, Merges | None]:
    """Refuse a workbook that is too large. Return what calamine does not tell of each sheet:
    its formulas with no saved value and, in ods only, its merged cells.
    """
    formulas: Formulas = {}
    merges = None
    if not is_zip(upload):
        _inspect_xls(upload.data, limits, pointer)
        return formulas, merges
    with open_zip(upload, limits, pointer) as archive:
        parts = {each.filename.lower().replace("\\", "/"): each for each in archive.infolist()}
        if content := parts.pop("content.xml", None):
            merges = _inspect_ods(unpack(archive, content), limits, pointer)
        shared = parts.pop("xl/sharedstrings.xml", None)
        shared_xml = unpack(archive, shared) if shared else b""
        ends = [0, *(match.end() for match in _SHARED_TEXT_END.finditer(shared_xml))]
        for name, part in parts.items():
            cells = _inspect_xlsx(archive, part, ends, limits, pointer) if ".xml" in name else []
            if sheet := _SHEET_PART.fullmatch(name):
                formulas[int(sheet[1]) - 1] = cells
    return formulas, merges


def _inspect_xls(data: bytes, limits: Limits, pointer: str) -> None:
    """All sheets are loaded at once, so their sizes add up."""
    cells = 0
    for sheet in data.split(_XLS_SHEET_START):
        places = np.frombuffer(b"".join(_XLS_CELL.findall(sheet)), "<u2").reshape(-1, 2)
        cells += int(np.prod(places.max(axis=0, initial=0) + 1.0))
    limits.enforce("max_job_bytes", cells * _BYTES_PER_CELL, pointer)


def _inspect_xlsx(
    archive: ZipFile, part: ZipInfo, text_ends: list[int], limits: Limits, pointer: str
) -> list[str]:
    """Check one XML file. Shared text i is the bytes from `text_ends[i]` to `text_ends[i + 1]`."""
    formulas = []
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
            _enforce(height, width, text_bytes, limits, pointer)
            if b"<f" in xml:
                formulas += _UNSAVED_FORMULA.findall(xml)
    return [cell.decode() for cell in dict.fromkeys(formulas)]


def _inspect_ods(xml: bytes, limits: Limits, pointer: str) -> Merges:
    """All sheets are loaded at once, so they count as one long sheet."""
    height = width = text_bytes = row = column = row_repeats = copies = end = top = 0
    merges: Merges = defaultdict(list)
    sheet = -1
    for element in _ODS_ELEMENT.finditer(xml):
        text_bytes += copies * (element.start() - end)
        kind, attributes = element.groups(b"")
        repeats = max(map(int, _ODS_REPEATS.findall(attributes)), default=1)
        copies, end = 0, element.end()
        if not kind:
            sheet, top = sheet + 1, height
        if kind == b"-cell":
            if span := _ODS_ROWS_SPANNED.search(attributes):
                first = row - top - 1
                merges[sheet].append(((first, column), (first + int(span[1]) - 1, column)))
            column += repeats
            if b"value" in attributes or b"formula" in attributes:
                height, width, copies = row, max(width, column), repeats * row_repeats
        else:
            row, column, row_repeats = row + repeats if kind else height, 0, repeats
    _enforce(height, width, text_bytes + copies * (len(xml) - end), limits, pointer)
    return merges


def _enforce(height: int, width: int, text_bytes: int, limits: Limits, pointer: str) -> None:
    enforce_size(height, width, limits, pointer)
    limits.enforce("max_job_bytes", height * width * _BYTES_PER_CELL + 2 * text_bytes, pointer)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(letters.upper()[::-1]))
