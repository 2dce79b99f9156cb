"""Columns of words, inline gaps, and the tables that a trained model reads again."""

from dataclasses import replace

import pytest

from neuroreel_engine.context import EarlierJob, Upload
from neuroreel_engine.errors import InputError
from tests.engine.mlp.running import earlier_job, model_of, run, spec, with_file

PEOPLE = [
    (sex, deck, 20.5 + i, int(sex == "female" and deck != "Third"))
    for i, (sex, deck) in enumerate(
        [(sex, deck) for sex in ("male", "female") for deck in ("First", "Second", "Third")] * 5
    )
]
VOYAGE = "PassengerId,Survived,Class,Name,Sex,Age\n" + "".join(
    f'{i},{survived},{deck},"Person, {i}",{sex},{age}\n'
    for i, (sex, deck, age, survived) in enumerate(PEOPLE, 1)
)
DATASET = {"upload": "file", "label": "Survived", "features": ["sex", "class", "age"]}


def with_new(context, text):
    return replace(context, uploads={**context.uploads, "new": Upload("new.csv", text.encode())})


@pytest.fixture(scope="module")
def voyage():
    return earlier_job(with_file(VOYAGE), dataset=DATASET)


def test_words_are_learned_in_one_request_and_recorded_in_the_model(voyage):
    output, context = voyage
    assert (output.result.accuracy, output.result.features) == (1, ("Sex", "Class", "Age"))
    words = {"Sex": ["female", "male"], "Class": ["First", "Second", "Third"]}
    assert model_of(output)["categories"] == words
    assert run("render", context, model="job").result.loss == output.result.loss


@pytest.mark.parametrize("header", ["Sex,Class,Age\n", ""])
def test_new_rows_are_encoded_as_the_model_was_trained(voyage, header):
    context = with_new(voyage[1], header + "FEMALE,Second,30\nfemale,Third,31\n")
    assert run("predict", context, model="job", upload="new").result.labels == (1, 0)


def test_new_table_is_rendered_with_the_label_that_has_the_models_classes(voyage):
    context = with_new(voyage[1], "Age,lived,Class,Sex,port\n30,1,First,female,x\n9,0,First,male,y")
    result = run("render", context, model="job", dataset={"upload": "new"}).result
    assert (result.label, result.accuracy) == ("lived", 1)


@pytest.mark.parametrize("kind", ["predict", "render"])
def test_unseen_word_is_named(voyage, kind):
    context = with_new(voyage[1], "Sex,Class,Age,label\nmale,First,30,0\nmale,Crew,31,1\n")
    source = {"upload": "new"} if kind == "predict" else {"dataset": {"upload": "new"}}
    with pytest.raises(InputError, match='"Class" has "Crew" in row 3, which the model never saw'):
        run(kind, context, model="job", **source)


def test_job_is_drawn_on_what_it_was_trained_on_whatever_would_be_inferred_now():
    """The first release took "day" as a feature, "NA" as a gap and "average" as a footer."""
    rows = [f"{i},{i % 5}.5,{i % 2},{['EU', 'AS', 'NA'][i % 3]}\n" for i in range(30)]
    header = "day,x,wet,region\n"
    old_rows = header + "".join(row for row in rows if "NA" not in row)
    columns = {"features": ["day", "x", "wet"], "label": "region"}
    output = run("train", with_file(old_rows), dataset={"upload": "file", **columns})
    job = EarlierJob(spec("train", dataset={"upload": "file"}), output.artifacts["model.json"])
    context = replace(with_file(header + "".join(rows) + "30,9.5,1,average\n"), jobs={"job": job})
    result = run("render", context, model="job").result
    assert (result.label, result.rows_used, result.loss) == ("region", 20, output.result.loss)


def test_regression_finds_its_target_in_a_new_table_and_refuses_classes():
    dataset = {"upload": "file", "target": "Age", "features": ["Sex", "PassengerId"]}
    output, context = earlier_job(with_file(VOYAGE), dataset=dataset, training={"steps": 50})
    result = run("render", context, model="job", dataset={"upload": "file"}).result
    assert (result.target, result.rmse) == ("Age", output.result.rmse)
    with pytest.raises(InputError, match="fits numbers, but the data has classes"):
        run("render", context, model="job", dataset={"upload": "file", "label": "Survived"})


def test_inline_labels_follow_a_tables_rules():
    labels = ["café", " cafe\u0301 ", "tea", "n/a", None, "", "tea", "tea"]
    points = [[0], [1], [5], [2], [3], [4], [None], [6]]
    result = run("train", dataset={"points": points, "labels": labels}).result
    assert (result.classes, result.rows_used, result.rows_dropped) == (("café", "tea"), 4, 4)
    assert result.notes[0] == "Dropped rows 3, 4, 5 and 6, counted from 0, for missing values."


def test_inline_na_is_a_class():
    dataset = {"points": [[0], [1], [2], [3]], "labels": ["NA", "NA", "Europe", "Europe"]}
    assert run("train", dataset=dataset).result.classes == ("NA", "Europe")


def test_gaps_that_leave_one_class_are_named_as_the_cause():
    with pytest.raises(InputError, match=r'Dropped row 3 .* leaves only the class "a"'):
        run("train", with_file("x,label\n1.5,a\n,b\n2.5,a\n"), dataset={"upload": "file"})


def test_inline_target_may_be_a_gap():
    dataset = {"points": [[0], [1], [2]], "targets": [1, None, 3]}
    assert run("train", dataset=dataset, training={"steps": 5}).result.rows_dropped == 1


@pytest.mark.parametrize("name", ["Sex", "female", "Survived"])
def test_long_column_name_or_word_is_refused(name):
    dataset = {"upload": "file", "label": 1, "features": [4]}
    with pytest.raises(InputError, match="MAX_NAME_LENGTH"):
        run("train", with_file(VOYAGE.replace(name, "w" * 201)), dataset=dataset)
