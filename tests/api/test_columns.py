from tests.api.calls import upload
from tests.engine.inputs.files import HEADER, ROWS, sample, workbook


def columns_of(http, data, **query):
    path = f"/v1/uploads/{upload(http, data)['id']}/columns"
    return http.get(path, params=query).raise_for_status().json()


def test_columns_come_with_the_roles_that_a_job_gives_them(ada):
    table = columns_of(ada, sample("downloads/split-flag.csv").data)
    assert [tuple(column.values()) for column in table["columns"]] == [
        ("row.names", "ids", "unused"),
        ("y", "numbers", "label"),
        ("u", "numbers", "feature"),
        ("v", "numbers", "feature"),
        ("is_train", "split", "unused"),
    ]
    assert (table["label"], table["problem"]) == ("y", None)


def test_label_in_doubt_is_a_problem_until_it_is_given(ada):
    data = sample("downloads/label-not-offered.csv").data
    table = columns_of(ada, data)
    assert (table["labels"], table["problem"]["pointer"]) == (["left", "town", "sex"], "/label")
    assert columns_of(ada, data, label=-1)["label"] == "left"


def test_workbook_lists_its_sheets_before_one_is_chosen(ada):
    data = workbook(Old=[HEADER, *ROWS], New=[["a", "a", "k"], *ROWS]).data
    table = columns_of(ada, data)
    assert (table["sheets"], table["problem"]["pointer"]) == (["Old", "New"], "/sheet")
    names = [column["name"] for column in columns_of(ada, data, sheet="New")["columns"]]
    assert names == ["column A", "column B", "k"]


def test_columns_of_another_owners_upload_are_not_found(ada, bob):
    assert bob.get(f"/v1/uploads/{upload(ada, b'a,b')['id']}/columns").status_code == 404
