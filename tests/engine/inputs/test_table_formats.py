import bz2
import gzip
import io
import json
import pickle

import pandas as pd
import pytest

from neuroreel_engine.context import Upload
from tests.engine.inputs.files import HEADER, ROWS, sample, workbook, zipped
from tests.engine.inputs.tables import BODY, CLEAN, assert_is_clean, kinds, read, refusal

FRAME = pd.DataFrame(ROWS, columns=HEADER)
ARFF = (
    "% a remark\n@RELATION cups\n@attribute 'length' real\n@ATTRIBUTE mass NUMERIC\n"
    "@attribute kind{café,閾値,Tea}\n@DATA\n% another, with a comma\n"
    + BODY.replace("Tea", " 'Tea'")
)
PLAIN = {"use_dictionary": False, "column_encoding": {"kind": "DELTA_BYTE_ARRAY"}}
FORMS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"cups/a.csv": CLEAN, "__MACOSX/._a.csv": "", "README.txt": "Cups"}).data,
    "zipped workbook": zipped({"a.xlsx": workbook(Data=[HEADER, *ROWS]).data}).data,
    "xls": sample("downloads/clean.xls").data,
    "ARFF": ARFF.encode(),
    "ARFF from Windows": ARFF.replace("\n", "\r\n").encode("utf-8-sig"),
    "JSON": FRAME.to_json(orient="records").encode(),
    "JSON lines": FRAME.to_json(orient="records", lines=True).encode(),
    "Parquet": FRAME.to_parquet(),
    "Parquet with no dictionary": FRAME.to_parquet(**PLAIN),
    "Parquet of categories": FRAME.astype({"kind": "category", "length": "float32"}).to_parquet(),
    "Parquet with an index": FRAME.set_axis([i * 7 % 24 for i in range(24)]).to_parquet(),
    "Parquet with a named index": FRAME.set_axis(pd.Index(range(24), name="cup") ** 2).to_parquet(),
    "Parquet with durations": FRAME.assign(wait=pd.to_timedelta(FRAME.mass, "s")).to_parquet(),
    "Parquet with lists": FRAME.assign(tags=[[1, 2]] * 24, raw=b"\xff").to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_format_equals_its_clean_twin(form):
    table = read(Upload("file", FORMS[form]))
    assert_is_clean(table)
    assert (table.features, table.label) == (["length", "mass"], "kind")


@pytest.mark.parametrize("form", ["gzip", "zip", "xls", "JSON", "Parquet"])
def test_file_that_is_cut_short_is_refused(form):
    assert refusal(Upload("file", FORMS[form][: len(FORMS[form]) // 3])).startswith("/dataset/up")


def test_nulls_and_absent_fields_are_gaps():
    records = [{"x": 1.5, "k": "a"}, {"x": None, "k": "b"}, {"k": "a"}, {"k": "b", "x": 2}]
    for data in (json.dumps(records).encode(), pd.DataFrame(records).to_parquet()):
        table = read(Upload("file", data))
        assert (table.points.tolist(), kinds(table)) == ([[1.5], [2]], ["a", "b"])
        assert table.notes[0] == 'Dropped rows 2 and 3 for missing values in "x".'


def test_na_is_a_class_where_the_format_has_nulls():
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5], "label": ["NA", "Europe", None]})
    arff = (
        b"@relation r\n@attribute x real\n@attribute label string\n@data\n1.5,NA\n2.5,Europe\n3,?"
    )
    for data in (frame.to_json(orient="records").encode(), frame.to_parquet(), arff):
        assert kinds(read(Upload("file", data))) == ["NA", "Europe"]


def feather():
    FRAME.to_feather(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (sample("downloads/sparse.libsvm").data, "LIBSVM"),
        (bz2.compress(CLEAN.encode()), "bzip2"),
        (pickle.dumps(ROWS), "pickle"),
        (feather(), "Feather"),
        (FRAME.to_html().encode(), "HTML"),
        (FRAME.to_json().encode(), "not a list of records"),
        (b"@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}).data, 'zip of "a.csv" and "b.csv"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_format_is_refused_by_name(data, name):
    assert name in refusal(Upload("file", data))
