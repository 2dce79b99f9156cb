import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.tables.reader import read_labeled
from neuroreel_engine.limits import Limits
from tests.engine.inputs.files import sample, text_file
from tests.engine.inputs.tables import (
    BODY,
    CLEAN,
    POINTS,
    assert_is_clean,
    european,
    kinds,
    read,
    refusal,
    written,
)


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv",
        "excel-bom-crlf.csv",
        "excel-unicode-text.txt",
        "label-first.csv",
        "no-header.csv",
        "row-numbers.csv",
        "semicolon-decimal-comma.csv",
        "spaces-and-case.csv",
        "title-and-empty-rows.csv",
    ],
)
def test_saved_file_equals_its_clean_twin(name):
    assert_is_clean(read(sample(f"tables/{name}")))
    if name != "no-header.csv":
        assert_is_clean(read(sample(f"tables/{name}"), features=[" LENGTH", "Mass"], label="kind "))


TWINS = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons with points": CLEAN.replace(",", ";"),
    "line of spaces": CLEAN.replace("café\n", "café\n  \n", 1),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data only": "length,mass,kind\n" + BODY.replace("\n", ",\n"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "export details": "Device,A7\nRows,24\nYear,2026\n\n" + CLEAN,
    "title with a comma": 'Tea, coffee, and 2 more\n"a\nb"\n' + CLEAN,
    "groups above the names": "Size,Size,Class\n" + CLEAN,
    "units": "length,mass,kind\ncm,g,\n" + BODY,
    "units in brackets": "length,mass,kind\n(cm),(grams),(none)\n" + BODY,
    "dashes for units": "length,mass,kind\n-,-,\n" + BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "source line": CLEAN + "\nSource: the shop\n",
    "totals": CLEAN + "59.64,117726.9,Total\n",
    "accents apart": CLEAN.replace("é", "e\u0301", 3),
    "padded labels": CLEAN.replace("Tea", "\u00a0Tea\0", 2),
    "full-width digits": CLEAN.replace("2.32", "２．３２"),
    "all quoted": written('"length","mass","kind"\n', '"{}","{}","{}"'.format),
    "quoted after spaces": written("length, mass, kind\n", '{}, "{:,}", "{}"'.format),
    "exponents": written("length,mass,kind\n", "{:E},{:e},{}".format),
    "prices": written("length,mass,kind\n", '{},"${:,.2f}",{}'.format),
    "Swiss thousands": written("length;mass;kind\n", "{};{:_};{}".format).replace("_", "'"),
    "quoted decimal commas": written(
        "length,mass,kind\n", lambda a, b, c: f'"{european(a)}","{european(b)}",{c}'
    ),
    "thousands points": written(
        "length;mass;kind\n", lambda a, b, c: f"{european(a)};{european(b, '.')};{c}"
    ),
    "thousands spaces": written(
        "length\tmass\tkind\n", lambda a, b, c: f"{european(a)}\t{european(b, chr(0x202F))}\t{c}"
    ),
    "remarks over two lines": written("length,mass,kind,note\n", '{},{},{},"a, b, c,\nd"'.format),
    "dates": written("day,length,mass,kind\n", lambda a, b, c: f"2026-01-0{len(c)},{a},{b},{c}"),
    "names": written("name,length,mass,kind\n", "cup {1},{0},{1},{2}".format),
    "R's row numbers": "length,mass,kind\n"
    + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.splitlines(), 1)),
    "R's row numbers with holes": "length,mass,kind\n"
    + "".join(f"{i * 3 // 2},{line}\n" for i, line in enumerate(BODY.splitlines(), 1)),
    "shuffled index": ",length,mass,kind\n"
    + "".join(f"{i * 7 % 24},{line}\n" for i, line in enumerate(BODY.splitlines())),
    "ids": "Sample_ID,length,mass,kind\n"
    + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.splitlines(), 500)),
}


@pytest.mark.parametrize("form", TWINS)
def test_typed_form_equals_its_clean_twin(form):
    table = read(TWINS[form])
    assert_is_clean(table)
    assert (table.features, table.label) == (["length", "mass"], "kind")


@pytest.mark.parametrize(
    "text",
    [
        "Measurements\n" + BODY,
        "0,1,kind\n" + BODY,
        "0,1,2\n" + BODY,
        "2025,2026,kind\n" + BODY,
        "length,2026,kind\n" + BODY,
        BODY.replace(",", ";").replace(".", ","),
        "".join(f"{i},{line}\n" for i, line in enumerate(BODY.splitlines())),
    ],
    ids=["title", "some numbered", "numbered", "years", "one year", "commas", "row numbers"],
)
def test_table_without_worded_names_equals_its_clean_twin(text):
    assert_is_clean(read(text))


def test_first_row_with_a_missing_value_is_not_taken_for_a_header():
    table = read("NA,,Tea\n" + BODY)
    assert (table.features, table.rows_dropped) == (["column A", "column B"], 1)


def test_first_point_that_looks_like_column_numbers_is_kept():
    table = read("0,1\n" + "".join(f"0.{i},{i % 2}\n" for i in range(1, 10)))
    assert (len(table.points), table.rows_dropped) == (10, 0)


def test_rows_with_missing_values_are_dropped_and_named():
    table = read(sample("tables/missing-cells.csv"))
    assert (table.points.tolist(), table.rows_dropped) == (POINTS, 2)
    assert table.notes[0] == 'Dropped rows 26 and 27 for missing values in "length" and "mass".'


def test_missing_values_in_unused_columns_drop_nothing():
    table = read("a,b,kind\n1.5,NA,x\n2.5,3,y\n", features=["a"])
    assert (table.points.tolist(), table.rows_dropped) == ([[1.5], [2.5]], 0)


def test_class_whose_rows_are_all_dropped_is_gone():
    assert read(CLEAN + ",1,juice\n").classes == ["café", "閾値", "Tea"]


def test_legacy_encoding_is_read_when_named_and_refused_when_not():
    upload = sample("tables/shift-jis.csv")
    assert read(upload, encoding="shift_jis").classes == ["珈琲", "閾値", "Tea"]
    message = refusal(upload)
    assert message.startswith("/dataset/encoding")
    assert 'encoding "utf-8": see row 2, column C' in message


def test_bad_byte_far_down_a_long_table_is_found_in_its_row():
    data = ("x,kind\n" + "1.5,閾値\n" * 200_000).encode() + b"2.5,caf\xe9\n"
    assert "row 200002, column B" in refusal(Upload("table.csv", data))


def test_labels_stay_as_typed():
    assert read(sample("tables/hostile-labels.csv")).classes == ["=1+1", "<b>x</b>", "$\\frac{$"]
    names = ["None", "-", "+", "01", "1", "1.10", "1.1", "1.000", "a", "A", "Na"]
    text = "x,label\n" + "".join(f"{i}.5,{name}\n" for i, name in enumerate(names))
    assert read(text).classes == names


@pytest.mark.parametrize("line", ["{2},{0},{1}", "{0},{1},{2}"])
def test_numbers_as_labels_are_found_at_either_end_and_sorted(line):
    codes = {"café": 10, "閾値": "2.0", "Tea": -1}
    table = read(written("", lambda a, b, kind: line.format(a, b, codes[kind])))
    assert table.points.tolist() == POINTS
    assert table.classes == ["-1", "2", "10"]
    assert table.labels.tolist() == [2] * 8 + [1] * 8 + [0] * 8


@pytest.mark.parametrize("style", ["%.18e", "%f", "%.1f"])
def test_labels_that_numpy_saved_as_floats_are_whole_numbers(style):
    file = io.StringIO()
    np.savetxt(file, np.c_[POINTS, np.arange(24) % 3 * 10 - 10], style, header="x y kind")
    table = read(file.getvalue())
    assert (table.features, table.label, table.classes) == (["x", "y"], "kind", ["-10", "0", "10"])


def test_truth_table_needs_its_label_named():
    rows = "0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
    assert "Which column is the label?" in refusal(rows)
    assert read(rows, label=-1).labels.tolist() == [0, 1, 1, 0]
    assert read("x1,x2,y\n" + rows).labels.tolist() == [0, 1, 1, 0]


def test_columns_are_chosen_by_position_in_the_order_given():
    table = read(BODY, features=[1, 0], label=2)
    assert table.points.tolist() == [row[::-1] for row in POINTS]
    assert table.features == ["column B", "column A"]


def test_column_that_counts_the_rows_is_a_feature_only_if_it_is_named_or_alone():
    text = "day,x,kind\n" + "".join(f"{i},0.{i},{'ab'[i % 2]}\n" for i in range(10))
    assert read(text).features == ["x"]
    assert 'Left out "day": ids or row numbers.' in read(text).notes
    assert read(text, features=["day", "x"]).features == ["day", "x"]
    assert read(text.replace(",a", ",").replace(",b", ","), target="x").features == ["day"]


def test_percentages_and_truth_values_are_numbers():
    table = read("share,wet,kind\n12.5%,TRUE,a\n50 %,false,b\n0,True,a\n")
    assert table.points.tolist() == [[0.125, 1], [0.5, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("a;kind\n1.234;x\n2.500;y\n", ".", 1.234),
        ("a;kind\n1.234;x\n2.500;y\n", ",", 1234),
        ('a,kind\n"1,234",x\n900,y\n', ".", 1234),
        ("a;b;kind\n1.234;0,5;x\n2.500;1,5;y\n", None, 1234),
        ("a;b;kind\n1,234;0,5;x\n2,500;1,5;y\n", None, 1.234),
        ("a,kind\n1.234,x\n2.500,y\n", None, 1.234),
    ],
)
def test_decimal_mark_comes_from_the_spec_or_from_other_cells(text, decimal, value):
    assert read(text, decimal=decimal).points[0, 0] == value


def test_one_class_and_a_constant_column_are_read_and_the_constant_noted():
    table = read("a,b,kind\n1.5,7,x\n2.5,7,x\n", label="kind")
    assert (table.classes, table.features) == (["x"], ["a", "b"])
    assert table.notes == ['Every row has the same value for "b".']


WITH_SHOP = written("length,mass,kind,shop\n", lambda a, b, c: f"{a},{b},{c},{'NS'[a > 2]}")
WITH_SPLIT = written("a,part,b,out\n", lambda a, b, c: f"{a},{'NS'[a > 2]},{b},{len(c)}")
REFUSALS = {
    "empty": ("", {}, ["/dataset/upload", "is empty"]),
    "blank": ("\ufeff \n,,\n", {}, ["is empty"]),
    "header only": ("length,mass,kind\n", {}, ["no rows of data"]),
    "word among numbers": (CLEAN.replace("1.15", "n/k"), {}, ['"length" has "n/k" in row 6']),
    "mistake in the first row": (CLEAN.replace("2.32", "ca. 2", 1), {}, ['"ca. 2" in row 2']),
    "mistake with no header": (BODY.replace("2.32", "ca. 2", 1), {}, ['"ca. 2" in row 1']),
    "infinity": (CLEAN.replace("1.15", "1e999"), {}, ['"length" has "1e999" in row 6']),
    "unit in each cell": (written("a,b,c\n", "{} kg,{},{}".format), {}, ['"2.32 kg" in row 2']),
    "mixed marks": (CLEAN.replace("1.15", '"1,15"'), {}, ['"length" has "1,15" in row 6']),
    "lone percent": (CLEAN.replace("1.15", "15%"), {}, ['"length" has "15%" in row 6']),
    "thousands or decimals": (
        'a,k\n9,x\n"1,234",y\n',
        {},
        ["/decimal", '"a" has "1,234" in row 3'],
    ),
    "points among semicolons": ("a;k\n1.234;x\n5;y\n", {}, ["/decimal", '"1.234" in row 2']),
    "unquoted comma": (CLEAN.replace("1.15", "1,15"), {}, ["Row 6 has more than", "column D"]),
    "unclosed quote": (CLEAN.replace("Tea", '"Tea', 1), {}, ["row 18, column C", "not closed"]),
    "ditto marks": (CLEAN.replace("閾値", '"', 2), {}, ["row 10, column C", "not closed"]),
    "header again": (CLEAN + CLEAN, {}, ['"length" has "length" in row 26']),
    "header of numbers": ("400.5,410.5,kind\n" + BODY, {}, ["Row 1 could be", "column C"]),
    "two columns of words": (WITH_SHOP, {}, ["/dataset/label", '"shop", "kind"']),
    "words or numbers": (WITH_SPLIT, {}, ["/dataset/label", '"out", "part"']),
    "words first or numbers last": (
        written("sex,a,b,ill\n", lambda a, b, c: f"{'FM'[a > 2]},{a},{b},{len(c) % 2}"),
        {},
        ["/dataset/label", '"ill", "sex"'],
    ),
    "no label": (written("a,b\n", "{},{}".format), {}, ["/dataset/label", "None of"]),
    "only ids": ("id,label\n1,p\n2,q\n", {}, ["no column to learn from"]),
    "no whole row": ("a,b,label\n1,,p\n,2,q\n", {}, ["Every row", '"a" and "b"']),
    "unknown name": (CLEAN, {"features": ["mass", "size"]}, ["/features/1", '"length", "mass"']),
    "unknown position": (CLEAN, {"label": 3}, ["/dataset/label", "count from 0"]),
    "same name twice": ("a,a,k\n1,2,x\n", {"features": ["a"]}, ["column A and column B"]),
    "feature twice": (CLEAN, {"features": ["mass", 1]}, ["twice"]),
    "label as a feature": (CLEAN, {"features": [0], "label": 0}, ['"length" is the label']),
    "measurement as label": (CLEAN, {"label": "mass"}, ['"mass"', '"target"']),
    "UTF-16 with no mark": (text_file("a,k\n1,x\n", "utf-16-le"), {}, ["/encoding", "utf-16le"]),
    "picture": (sample("pictures/clean.png"), {}, ["/dataset/upload", "PNG picture, not a table"]),
    "old workbook": (Upload("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99)), {}, ["Save it as CSV"]),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_refusal_names_the_cause_and_the_place(fault):
    table, options, expected = REFUSALS[fault]
    message = refusal(table, **options)
    assert [part for part in expected if part not in message] == [], message


def test_mistake_far_down_a_long_table_is_found_in_its_row():
    lines = [f"{i % 97}.5;{'ab'[i % 2]}" for i in range(150_000)]
    lines[140_001] = "3,5;a"
    assert '"3,5" in row 140003' in refusal("x;kind\n" + "\n".join(lines))


@pytest.mark.parametrize("limit", [{"max_rows": 23}, {"max_features": 1}, {"max_classes": 2}])
def test_table_past_a_limit_is_refused_by_its_name(limit):
    [(name, value)] = limit.items()
    read_labeled(text_file(CLEAN), Limits(**{name: value + 1}))
    with pytest.raises(InputError, match=name.upper()):
        read_labeled(text_file(CLEAN), Limits(**limit))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=6, max_size=30),
    names=st.lists(st.from_regex(r'k[a-zé閾,;|"=]{0,6}', fullmatch=True), min_size=2, max_size=2),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(
    values, names, separator, mark, line_end, quoting
):
    points = np.reshape([0.5, 0.25, *values[: len(values) // 2 * 2]], (-1, 2)).tolist()
    labels = [names[i % 2] for i in range(len(points))]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow(["width", "height", "label"])
    for point, label in zip(points, labels, strict=True):
        writer.writerow([*(repr(value).replace(".", mark) for value in point), label])
    table = read(file.getvalue())
    assert (table.points.tolist(), kinds(table)) == (points, labels)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*'\n\n\n,,,;\t" .-%$1230e\r\0aé²', "NA", "label", "1,5", "total"]))
)
def test_any_text_gives_finite_points_or_an_input_error(pieces):
    try:
        table = read("".join(pieces))
    except InputError:
        return
    assert np.isfinite(table.points).all()
    assert len(table.points) == len(table.labels) > 0


def test_importing_the_readers_does_not_load_arrow():
    script = "import sys; import neuroreel_engine.kinds;sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
