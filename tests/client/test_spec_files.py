import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroreel.cli.running.attachments import Attachments
from neuroreel.cli.running.spec_files import read_entries
from neuroreel.errors import SpecFileError
from neuroreel.files import safe_name

LINES = '\n{"kind": "a", "name": "größe"}\n \t\n{"kind": "b"}\n\n'


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="figures.json"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_entries([Path(name)])

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_marks_line_endings_and_blank_lines_change_nothing(read, encoding, ending):
    entries = read(LINES.replace("\n", ending).encode(encoding), "figures.jsonl")
    assert [entry.spec for entry in entries] == [
        {"kind": "a", "name": "größe"},
        {"kind": "b", "name": "figures-4"},
    ]


@pytest.mark.parametrize(
    ("name", "content", "folders"),
    [
        ("one.json", "\n\n{}", ["one"]),
        ("one.jsonl", "{}", ["one-1"]),
        ("two.json", "{\n}\n{}", ["two-1", "two-3"]),
        ("list.json", '[{}, {"name": "../x"}, {}]', ["list-1", "x", "list-3"]),
    ],
)
def test_a_spec_is_named_after_its_file_and_place(read, name, content, folders):
    assert [entry.folder for entry in read(content, name)] == folders


def test_names_that_differ_only_in_symbols_get_folders_of_their_own(read):
    names = ["🐱", "🐶", "C", "C++", "20 °C"]
    folders = [entry.folder for entry in read(json.dumps([{"name": name} for name in names]))]
    assert folders == ["cat-face", "dog-face", "C", "C-plus-sign-plus-sign", "20-C"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "figures.json: There is no spec"),
        ("[]", "figures.json: There is no spec"),
        ('{}\n\n{"a": }', "figures.json:3: Invalid JSON at column 7. Expecting value at: }"),
        ('{"a": 1,\n}', "comma"),
        ("// spirals\n{}", "JSON has no comments"),
        ("{“a”: 1}", "straight double quotes"),
        ('{"a": [1,', "The file ends before the spec does"),
        ('{"a": 1\n{}', "in the spec that starts on line 1"),
        ("{}\n7", "figures.json:2: A spec is a JSON object"),
        ('{"view": {"width": 1,\n"width": 2}}', "figures.json:2: /view/width: This field is given"),
        ('{"a": 1,\n"a": 2,\n"b": {"c": 1, "c": 2}}', "This field is given twice"),
        ('{"a": {"c": 1, "c": 2}, "b": oops}', "figures.json:1: /a/c: This field is given"),
        ('{"name": "A b"}\n{"name": "a/B"}', "figures.json:2: /name: figures.json:1 is saved as"),
        (b'{\n"name": "gr\xf6\xdfe"}', "figures.json:2: This is not UTF-8"),
        pytest.param("[" * 100_000, "figures.json:1: This spec is nested too deeply", id="deep"),
    ],
)
def test_a_wrong_file_is_reported_with_its_line(read, content, message):
    with pytest.raises(SpecFileError, match=re.escape(message)):
        read(content)


@pytest.mark.parametrize(
    ("pointer", "line"),
    [("", 1), ("/a~1b", 2), ("/a~1b/1", 4), ("/view/title", 7), ("/view/absent", 6)],
)
def test_a_field_is_found_on_its_line(read, pointer, line):
    [entry] = read(json.dumps({"a/b": ['"view": {', 2], "view": {"title": "x"}}, indent=1))
    assert entry.error_message(pointer, "Wrong.").startswith(f"figures.json:{line}: {pointer}")


@given(
    st.text(max_size=300) | st.sampled_from(["..", "/etc/passwd", "C:\\x", "NUL.txt", "é" * 200])
)
def test_any_name_becomes_one_visible_entry_of_a_folder(name):
    safe = safe_name(name)
    assert re.fullmatch(r'[^-.\s/\\][^\s/\\:*?"<>|\x00]*', safe)
    assert len(safe.encode()) < 255
    assert safe.upper().partition(".")[0] != "NUL"


def test_names_in_other_scripts_are_kept():
    assert safe_name("渦巻き Спираль हिन्दी") == "渦巻き-Спираль-हिन्दी"


def test_only_upload_fields_name_files(read):
    spec = {"name": "@me", "view": {"title": "@me"}, "metadata": {"upload": "@absent"}}
    [entry] = read(json.dumps(spec))
    assert Attachments().upload(entry, client=None) == spec


def test_a_missing_file_is_reported_with_its_field(read):
    [entry] = read('{"patterns":\n{"uploads": ["an-id",\n"@absent.png"]}}')
    with pytest.raises(
        SpecFileError, match=r"json:3: /patterns/uploads/1: Cannot read absent\.png"
    ):
        Attachments().fingerprint(entry)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"dataset": {"upload": "birds.csv"}}, 'write "@birds.csv".'),
        ({"model": "@out/model.json"}, 'write {"upload": "@out/model.json"}.'),
    ],
)
def test_a_file_that_is_named_in_the_wrong_way_is_shown_the_right_one(read, fields, advice):
    [entry] = read(json.dumps(fields))
    with pytest.raises(SpecFileError, match=re.escape(advice)):
        Attachments().fingerprint(entry)
