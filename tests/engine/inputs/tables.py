"""The clean table that other forms of it must equal, and short ways to read a table."""

import pytest

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.limits import Limits
from tests.engine.inputs.files import ROWS, sample, text_file

POINTS = [row[:2] for row in ROWS]
KINDS = [row[2] for row in ROWS]
CLEAN = sample("tables/clean.csv").data.decode()
BODY = CLEAN.partition("\n")[2]


def read(table, **options):
    upload = text_file(table) if isinstance(table, str) else table
    return read_labeled(upload, Limits(), pointer="/dataset", **options)


def refusal(table, **options):
    with pytest.raises(InputError) as caught:
        read(table, **options)
    return f"{caught.value.pointer} {caught.value}"


def kinds(table):
    return [table.classes[label] for label in table.labels]


def assert_is_clean(table):
    assert table.points.tolist() == POINTS
    assert kinds(table) == KINDS
    assert table.classes == ["café", "閾値", "Tea"]
    assert table.rows_dropped == 0


def written(header, line):
    return header + "".join(line(*row) + "\n" for row in ROWS)


def european(number, thousands=""):
    return f"{number:_}".replace(".", ",").replace("_", thousands)
