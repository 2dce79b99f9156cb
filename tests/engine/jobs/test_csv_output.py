import csv
import io

import numpy as np
import pytest

from neuroreel_engine.jobs.csv_output import Coded, write_csv


def cells(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_file_has_the_mark_and_line_ends_that_excel_expects():
    assert write_csv({"é": np.array([1, 2])}) == '\ufeff"é"\r\n1\r\n2\r\n'.encode()


def test_values_come_back_exactly():
    numbers = np.array([0.1, -1 / 3, 1e-300, np.nan])
    names = ['a,"b"', "閾値\nx", "-1", "1+1"]
    data = write_csv({"n": numbers, "text": names, "coded": Coded(np.array([3, 3, 0, 1]), names)})
    header, *rows = cells(data)
    assert header == ["n", "text", "coded"]
    assert [float(row[0]) for row in rows[:3]] == numbers[:3].tolist()
    assert rows[3][0] == ""
    assert [row[1] for row in rows] == names
    assert [row[2] for row in rows] == ["1+1", "1+1", names[0], names[1]]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "a;=1", "a\n=1", 'a;"=1']
)
def test_no_cell_starts_a_formula_however_the_file_is_split(text, separator):
    data = write_csv({"row": np.array([1]), text: [text], "c": Coded(np.array([0]), [text])})
    starts = {cell.strip()[:1] for row in cells(data, separator) for cell in row}
    assert not starts & set("=+-@＝")
    assert cells(data)[1][1].replace("'", "") == text
