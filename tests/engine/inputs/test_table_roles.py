"""Which columns become the label and the features, in tables with the shapes of public ones."""

import pytest

from tests.engine.inputs.files import sample
from tests.engine.inputs.tables import CLEAN, kinds, read, refusal, written

UV = ["u", "v"]
LETTERED = [f"column {letter}" for letter in "ABCD"]
INFERRED = {
    "all-words.csv": ("label", ["cap", "smell"], 12, 2),
    "count-line.csv": ("column E", LETTERED, 12, 2),
    "gaps-leave-one-class.csv": ("label", UV, 12, 2),
    "headerless-id.data": ("column B", LETTERED[2:], 12, 2),
    "many-classes.txt": ("column C", LETTERED[:2], 75, 25),
    "mixed-code-column.csv": ("label", UV, 12, 2),
    "na-class.csv": ("region", UV, 12, 3),
    "one-hot.csv": ("ash to oak", UV, 12, 3),
    "outcome.csv": ("Outcome", ["visits", *UV], 12, 2),
    "r-named-rows.txt": ("kind", UV, 12, 2),
    "ragged-tabs.txt": ("column C", LETTERED[:2], 12, 2),
    "records.json": ("kind", UV, 12, 2),
    "split-flag.csv": ("y", UV, 12, 3),
    "table.csv.gz": ("kind", UV, 12, 2),
    "table.ods": ("kind", UV, 12, 2),
    "table.parquet": ("kind", UV, 12, 2),
    "weka.arff": ("class", ["u", "v", "w", "z"], 12, 2),
}


@pytest.mark.parametrize("name", INFERRED)
def test_label_beyond_doubt_is_taken_and_named(name):
    table = read(sample(f"downloads/{name}"))
    assert (table.label, table.features, len(table.points), len(table.classes)) == INFERRED[name]
    assert f'Took "{table.label}" as the label; "label" chooses another.' in table.notes
    named = read(sample(f"downloads/{name}"), label=table.label)
    assert (named.points.tolist(), kinds(named)) == (table.points.tolist(), kinds(table))


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("word-column-beats-first-label.csv", '"survived", "sex".'),
        ("class-is-a-feature.csv", '"passed", "class".'),
        ("label-not-offered.csv", '"left", "town", "sex".'),
    ],
)
def test_doubt_gives_a_question_with_the_likeliest_column_first(name, offered):
    assert f"It could be {offered}" in refusal(sample(f"downloads/{name}"))


def test_lone_column_of_words_among_measurements_is_only_offered():
    assert 'It could be "sex".' in refusal(written("age,sex,cost\n", "{0},{2},{1}".format))


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("mixed-code-column.csv", 'Left out "booking": names, codes or dates.'),
        ("gaps-leave-one-class.csv", 'Left out "rare": mostly gaps.'),
        ("split-flag.csv", 'Left out "row.names": ids or row numbers.'),
    ],
)
def test_column_that_is_left_out_is_named(name, note):
    assert note in read(sample(f"downloads/{name}")).notes


@pytest.mark.parametrize("name", ["id", "PassengerId", "User ID", "Serial No.", "rownames"])
def test_ids_are_no_features(name):
    text = written(f"length,{name},mass,kind\n", lambda a, b, c: f"{a},{int(b * 10)},{b},{c}")
    assert read(text).features == ["length", "mass"]


def test_training_and_test_marks_are_never_the_label():
    text = written("a,b,part\n", lambda a, b, c: f"{a},{b},{'train' if a > 2 else 'test'}")
    assert "looks like the label" in refusal(text)


def test_feature_that_recodes_the_label_is_named():
    text = written("a,size,kind\n", lambda a, b, c: f"{a},{len(c) * 7},{c}")
    assert 'just one value for "size"' in read(text, label="kind").notes[-1]
    assert not any("just one value" in note for note in read(CLEAN).notes)


def test_one_part_of_a_one_hot_label_keeps_the_others_from_the_features():
    assert read(sample("downloads/one-hot.csv"), label="oak").features == UV


@pytest.mark.parametrize("others", [("male", "female"), ("M", "F"), ("YES", "NO")])
def test_na_among_words_is_a_gap(others):
    table = read("x,label\n" + "".join(f"{i}.5,{[*others, 'NA'][i % 3]}\n" for i in range(9)))
    assert (table.classes, table.rows_dropped) == (list(others), 3)


def test_last_row_called_average_is_data_unless_it_holds_the_means():
    text = "x,y,rating\n1.0,10,good\n2.0,30,poor\n2.5,20,good\n3.0,40,poor\n"
    assert read(text + "2.9,25,average\n").classes == ["good", "poor", "average"]
    assert read(text + "2.1,25,Average\n").classes == ["good", "poor"]


def test_last_row_with_only_its_class_is_a_dropped_row_not_a_remark():
    assert read("kind,x,z\na,1.5,2.5\nb,2.5,1.5\na,,\n").rows_dropped == 1


def test_table_of_words_with_no_header_keeps_its_first_row():
    table = read("p,x,n\ne,b,n\ne,x,f\np,b,f\n", label=0)
    assert (table.features, kinds(table)) == (["column B", "column C"], list("peep"))


def test_few_whole_numbers_among_words_are_words():
    text = "doors,label\n" + "2,a\n4,b\n5more,a\n" * 4
    assert read(text).categories == {"doors": ("2", "4", "5more")}


def test_words_beside_numbers_are_left_out_with_a_way_to_include_them():
    table = read(sample("downloads/label-not-offered.csv"), label="left")
    assert table.features == ["age", "spend"]
    assert table.notes[0].startswith('Left out "town" and "sex": words. To learn from them')


def test_na_beside_one_other_code_is_a_class():
    assert read("x,label\n1.5,EU\n2.5,NA\n").classes == ["EU", "NA"]


@pytest.mark.parametrize("numbers", [range(1, 9), [7, 2, 0, 5, 1, 9, 4, 3]])
def test_header_of_words_over_row_numbers_is_found(numbers):
    rows = (f"{number},{'mf'[i % 2]},{'yn'[i // 4]}\n" for i, number in enumerate(numbers))
    table = read('"",sex,lived\n' + "".join(rows), label="lived")
    assert (table.features, len(table.points)) == (["sex"], 8)


def test_name_that_is_also_a_value_of_its_column_is_still_a_name():
    table = read(CLEAN.replace("Tea", "kind"))
    assert (table.features, table.classes) == (["length", "mass"], ["café", "閾値", "kind"])


@pytest.mark.parametrize(("name", "style"), [("subject", "{}"), ("familyid", "{}"), ("", "{}.1")])
def test_ids_that_repeat_are_no_features(name, style):
    rows = (f"{style.format(i // 3)},{i}.5,{'ab'[i // 6]}\n" for i in range(12))
    assert read(f"{name},x,label\n" + "".join(rows)).features == ["x"]


def test_one_hot_label_may_be_written_as_true_and_false():
    text = written("a,b,tea,other\n", lambda a, b, c: f"{a},{b},{c == 'Tea'},{c != 'Tea'}")
    assert read(text).classes == ["other", "tea"]
    assert read(text, label="tea").features == ["a", "b"]
