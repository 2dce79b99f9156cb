import json

import pytest

from neuroreel_engine.specs import SPEC
from tests.api.calls import (
    JSON,
    QUICK,
    SMALL_LIMITS,
    listed,
    pointers,
    problem,
    submit,
    submit_batch,
)

TRAIN = {"kind": "mlp.train"}
POINTS = {"points": [[0, 0], [1, 1]], "labels": [0, 1]}
NET = {"classes": [0, 1], "layers": [{"weights": [[1]], "bias": [0], "activation": "sigmoid"}]}


def train_with(members):
    return f'{{"kind": "mlp.train", {members}}}'.encode()


BAD_BODIES = {
    "empty": (b"", 400, "line 1, column 1"),
    "cut short": (b'{"kind":\n "mlp.train",', 400, "line 2"),
    "not UTF-8": (b'{"kind": "mlp.train", "name": "caf\xe9"}', 400, "UTF-8"),
    "not an object": (b"[1]", 422, "object"),
    "unknown field": (train_with('"sead": 1'), 422, '/sead: There is no field "sead". Did you'),
    "repeated field": (train_with('"seed": 1, "seed": 2'), 422, "/seed: This field is given twice"),
    "NaN": (train_with('"training": {"l1": NaN}'), 422, "/training/l1: Send a finite"),
    "NaN as text": (train_with('"training": {"l1": "NaN"}'), 422, "/training/l1"),
    "1e999": (train_with('"training": {"l2": 1e999}'), 422, "/training/l2: Send a finite"),
    "NaN in metadata": (train_with('"metadata": {"a/b": [1, NaN]}'), 422, "/metadata/a~1b/1:"),
    "infinity in metadata": (train_with('"metadata": {"~": -Infinity}'), 422, "/metadata/~0:"),
    "NaN in a row": (train_with('"dataset": {"points": [[0], [NaN]]}'), 422, "/points/1/0: Send"),
    "400 digits": (train_with(f'"metadata": {{"n": [{"9" * 400}]}}'), 422, "/metadata/n/0:"),
    "9,000 digits": (train_with(f'"seed": {"9" * 9000}'), 422, "digits"),
    "NUL": (train_with(r'"name": "a\u0000"'), 422, "/name: The text holds U+0000"),
    "NUL in a name": (train_with(r'"metadata": {"\u0000": 1}'), 422, "/metadata: A field's name"),
    "surrogate": (train_with(r'"metadata": {"a": ["\ud83d"]}'), 422, "/metadata/a/0:"),
    "surrogate in a name": (train_with(r'"\udc00": 1, "\udc00": 2'), 422, "U+DC00"),
    "raw surrogate": (b'{"kind": "\xed\xa0\xbd"}', 422, "/kind: The text holds U+D83D"),
    "deep": (train_with(f'"metadata": {{"a": {"[" * 40}{"]" * 40}}}'), 422, "nested 32 levels"),
    "deeper": (train_with(f'"metadata": {{"a": {"[" * 900}{"]" * 900}}}'), 422, "nested 32 levels"),
    "very deep": (b"[" * 50_000, 422, "nested 32 levels"),
    "very deep and large": (b"[" * 500_000, 422, "nested 32 levels"),
    "many fields": (train_with(", ".join(f'"{n}": 0' for n in range(2000))), 422, "1,000 fields"),
    "past a limit": (train_with('"view": {"width": 4000}'), 422, "NEUROREEL_MAX_SIDE"),
    "too large": (b" " * (SMALL_LIMITS["max_body_bytes"] + 1), 413, "NEUROREEL_MAX_BODY_BYTES"),
}


@pytest.mark.parametrize(("body", "status", "cause"), BAD_BODIES.values(), ids=BAD_BODIES)
def test_a_bad_body_is_refused_by_its_cause_and_nothing_is_queued(local, body, status, cause):
    assert cause in problem(local.post("/v1/jobs", content=body, headers=JSON), status)["detail"]
    batch = b'{"jobs": [{"kind": "mlp.train"}, %s]}' % body
    problem(local.post("/v1/batches", content=batch, headers=JSON), status)
    assert listed(local) == []


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, ["/kind"]),
        ({"kind": "mlp.trian"}, ["/kind"]),
        ({"kind": ["mlp.train"]}, ["/kind"]),
        (TRAIN | {"seed": -1, "view": {"theme": "pink"}}, ["/seed", "/view/theme"]),
        (TRAIN | {"mlp.train": 1}, ["/mlp.train"]),
        (TRAIN | {"outputs": ["warp.gif", "warp.avi"]}, ["/outputs/1"]),
        (TRAIN | {"view": {"colors": ["red", "reddish"]}}, ["/view/colors/1"]),
        (TRAIN | {"network": {"activation": "tan"}}, ["/network/activation"]),
        (TRAIN | {"network": {"activation": ["relu", "tan"]}}, ["/network/activation/1"]),
        (TRAIN | {"dataset": {"name": "squares"}}, ["/dataset/name"]),
        (TRAIN | {"dataset": {"points": [[0]]}}, ["/dataset"]),
        (TRAIN | {"dataset": POINTS | {"points": [[0, 0], [1, "x"]]}}, ["/dataset/points/1/1"]),
        (TRAIN | {"dataset": POINTS | {"labels": [0, []]}}, ["/dataset/labels/1"]),
        (TRAIN | {"dataset": POINTS | {"InlineData": 1}}, ["/dataset/InlineData"]),
        (TRAIN | {"webhook": {"url": "ftp://127.0.0.1"}}, ["/webhook/url"]),
        ({"kind": "mlp.render"}, ["/model"]),
        ({"kind": "mlp.render", "model": NET}, ["/dataset"]),
        ({"kind": "mlp.render", "model": NET | {"classes": 2}}, ["/model/classes"]),
        (QUICK | {"cues": {"noise": 2}}, ["/cues/noise"]),
        (QUICK | {"patterns": {"name": "mnist", "digits": [1, 10]}}, ["/patterns/digits/1"]),
        (QUICK | {"patterns": {"name": "mnist", "digits": [10]}}, ["/patterns/digits/0"]),
        ({"kind": "hopfield.sweep", "rule": ["hebb", "heb"]}, ["/rule/1"]),
    ],
)
def test_a_pointer_leads_to_the_wrong_value_without_union_tags(local, spec, expected):
    assert pointers(local.post("/v1/jobs", json=spec)) == expected
    batch = local.post("/v1/batches", json={"jobs": [TRAIN, spec]})
    assert pointers(batch) == [f"/jobs/1{pointer}" for pointer in expected]


def test_metadata_is_taken_up_to_its_limit_in_bytes(local):
    full = {"a": "é" * 8188}
    assert len(json.dumps(full, separators=(",", ":"), ensure_ascii=False).encode()) == 16 * 1024
    assert submit(local, TRAIN | {"metadata": full})["status"] == "queued"
    over = TRAIN | {"metadata": {"ab": full["a"]}}
    assert "16,384 bytes" in problem(local.post("/v1/jobs", json=over), 422)["detail"]
    assert pointers(local.post("/v1/batches", json={"jobs": [TRAIN, over]})) == ["/jobs/1/metadata"]


def test_an_unknown_kind_is_told_the_known_ones(local):
    assert "hopfield.sweep" in problem(local.post("/v1/jobs", json={"kind": "x"}), 422)["detail"]


def test_a_large_body_is_refused_in_the_same_words_as_a_small_one(local):
    body = json.dumps(TRAIN | {"seed": "one"})
    small, large = (
        problem(local.post("/v1/jobs", content=text, headers=JSON), 422)
        for text in (body, body.ljust(SMALL_LIMITS["max_body_bytes"]))
    )
    assert small == large


def test_a_problem_stays_small_whatever_was_sent(local):
    for spec in {"kind": "x" * 900_000}, TRAIN | {"x" * 900_000: 1}, TRAIN | {"x" * 900_000: "\0"}:
        response = local.post("/v1/jobs", json=spec)
        problem(response, 422)
        assert len(response.content) < 10_000


def test_no_array_in_a_spec_can_give_an_error_for_each_of_a_million_items():
    def arrays(schema):
        if isinstance(schema, dict):
            if schema.get("type") in ("list", "tuple"):
                yield schema
            schema = [value for name, value in schema.items() if name != "serialization"]
        if isinstance(schema, list | tuple):
            for part in schema:
                yield from arrays(part)

    # `max_length` is no help, as pydantic counts only the items that are right.
    def is_bounded(array):
        fixed = array["type"] == "tuple" and "variadic_item_index" not in array
        return fixed or array.get("fail_fast")

    found = [array for array in arrays(SPEC.core_schema) if "JsonValue" not in str(array)]
    assert found
    assert [array for array in found if not is_bounded(array)] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_beyond_ascii_survives_however_it_was_saved(local, encoding):
    body = json.dumps(TRAIN | {"name": "café 🌀"}, ensure_ascii=False).encode(encoding)
    assert local.post("/v1/jobs", content=body, headers=JSON).json()["name"] == "café 🌀"


def test_a_body_must_say_that_it_is_json(local):
    response = local.post("/v1/jobs", content=b"{}", headers={"Content-Type": "text/plain"})
    assert "application/json" in problem(response, 415)["detail"]


def test_a_full_queue_says_when_to_come_back(local):
    for _ in range(2):
        submit_batch(local, [QUICK] * (SMALL_LIMITS["max_queued_jobs"] // 2))
    response = local.post("/v1/jobs", json=QUICK)
    assert "NEUROREEL_MAX_QUEUED_JOBS" in problem(response, 429)["detail"]
    assert int(response.headers["retry-after"]) > 0


@pytest.mark.parametrize(
    "path", ["/nothing", "/v1/jobs/x", "/v1/jobs/%00", "/v1/batches/%ff", "/web/x.js", "/web/%00"]
)
def test_an_unknown_path_is_a_problem(local, path):
    problem(local.get(path), 404)


def test_an_unknown_method_is_told_the_known_ones(local):
    response = local.put("/v1/jobs")
    problem(response, 405)
    assert {"GET", "POST"} <= set(response.headers["allow"].split(", "))
