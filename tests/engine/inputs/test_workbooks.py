import io
import struct
import zipfile

import pytest

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.limits import Limits
from tests.engine.inputs.files import HEADER, ROWS, sample, workbook, zipped
from tests.engine.inputs.tables import assert_is_clean, european, kinds, read, refusal


def test_workbook_equals_its_clean_twin():
    assert_is_clean(read(workbook(Data=[HEADER, *ROWS])))
    as_text = [[european(a), european(b, "."), kind] for a, b, kind in ROWS]
    assert_is_clean(read(workbook(Data=[HEADER, *as_text])))


def test_workbook_rows_and_positions_are_the_spreadsheets_own():
    rows = [[], [], [None, "Title"], *([None, *row] for row in [HEADER, *ROWS])]
    assert_is_clean(read(workbook(Data=rows), features=[1, 2], label=3))
    rows[5][2] = "heavy"
    assert '"mass" has "heavy" in row 6' in refusal(workbook(Data=rows))


def test_stored_number_is_not_read_with_the_commas_of_text_cells():
    table = read(workbook(Data=[["a", "b", "k"], [1.234, "0,5", "x"], [2.125, "1,5", "y"]]))
    assert table.points.tolist() == [[1.234, 0.5], [2.125, 1.5]]


def test_merged_label_belongs_to_each_of_its_rows():
    def merge(book):
        book["Data"].merge_cells("C2:C9")

    assert_is_clean(read(workbook(merge, Data=[HEADER, *ROWS])))


def test_merged_label_in_a_later_sheet_of_an_ods():
    def sheet(name, rows):
        start = '<table:table-cell office:value-type="string"{}>'
        filled = (start + "<text:p>{}</text:p></table:table-cell>").format
        lines = (filled("", a) + (filled(span, b) if b else covered) for a, b, span in rows)
        body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        return f'<table:table table:name="{name}">{body}</table:table>'

    covered, two = "<table:covered-table-cell/>", ' table:number-rows-spanned="2"'
    rows = [("x", "label", ""), (1.5, "a", two), (2.5, "", ""), (3.5, "b", two), (4.5, "", "")]
    sheets = sheet("About", [("Made", "today", "")]) + sheet("Data", rows)
    with zipfile.ZipFile(io.BytesIO(sample("downloads/table.ods").data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["content.xml"] = f"<office:spreadsheet>{sheets}</office:spreadsheet>"
    assert kinds(read(zipped(parts))) == list("aabb")


def test_distant_cell_in_an_xls_is_refused_before_it_is_parsed():
    near = struct.pack("<4H", 0xFD, 10, 0, 0)  # the text in A1
    data = sample("downloads/clean.xls").data.replace(near, near[:4] + b"\xff\xff\xff\0")
    limits = Limits(max_job_bytes=2**29)
    with pytest.raises(InputError, match="MAX_JOB_BYTES"):
        read_labeled(Upload("table.xls", data), limits)
    read_labeled(sample("downloads/clean.xls"), limits)


def test_the_one_sheet_with_a_table_is_read_and_two_need_a_choice():
    assert_is_clean(read(workbook(About=[["Version", 2]], Data=[HEADER, *ROWS], Spare=[])))
    two = workbook(Old=[HEADER, *ROWS[::2]], New=[HEADER, *ROWS])
    assert '/dataset/sheet The sheets "Old" and "New"' in refusal(two)
    assert_is_clean(read(two, sheet="new"))
    assert 'no sheet "Newer"' in refusal(two, sheet="Newer")


def test_empty_and_truncated_workbooks_are_refused():
    assert "is empty" in refusal(workbook(Data=[]))
    whole = workbook(Data=[HEADER, *ROWS]).data
    assert "cut short" in refusal(Upload("table.xlsx", whole[:-200]))


def test_formulas_with_no_saved_values_are_reported():
    rows = [["ratio", *HEADER], *([f"=B{i}/C{i}", *row] for i, row in enumerate(ROWS, 2))]
    assert 'The formulas in "A2", "A3"' in read(workbook(Data=rows)).notes[0]
    assert "have no saved values" in refusal(workbook(Data=rows), features=["ratio"])


def with_time(value, style):
    def add_time(book):
        book["Data"]["D2"], book["Data"]["D2"].number_format = value, style
        book["Data"].move_range("A1:D99", rows=2, cols=1)

    return workbook(add_time, Data=[[*HEADER, "time"], *ROWS])


def test_huge_number_shown_as_a_time_is_read_or_has_its_row_named():
    assert_is_clean(read(with_time(1e12, "yyyy-mm-dd")))
    for value, style in [(1e12, "[h]:mm:ss"), (-1e12, "[h]:mm:ss"), (-1e12, "yyyy-mm-dd")]:
        assert 'Row 4 of the sheet "Data" has a number' in refusal(with_time(value, style))
