import socket
from hashlib import sha256
from http.client import HTTPResponse

import pytest

from tests.api.calls import SMALL_LIMITS, pointers, problem, run, submit, upload

LIMIT = SMALL_LIMITS["max_upload_bytes"]
FORM = "multipart/form-data; boundary=edge"
PART = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'


def test_an_upload_is_described_and_can_be_trained_on(ada):
    table = b"x,y,side\n" + b"0,1,left\n5,2,right\n1,0,left\n6,1,right\n" * 40_000
    stored = upload(ada, table, "données.csv")
    described = {"name": "données.csv", "size": len(table), "sha256": sha256(table).hexdigest()}
    assert stored == described | {"id": stored["id"]}
    dataset = {"upload": stored["id"], "label": "side"}
    job = run(ada, {"kind": "mlp.train", "dataset": dataset, "outputs": []})
    assert job["result"]["rows_used"] == 160_000


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../../notes/a.csv", "a.csv"),
        ("folder/", "upload"),
        ("x" * 300 + ".png", "x" * 251 + ".png"),
    ],
)
def test_a_name_loses_its_folders_and_keeps_its_extension(local, sent, kept):
    assert upload(local, b"1", sent)["name"] == kept


def test_a_name_loses_its_control_characters(local):
    body = PART.replace(b"a.csv", b"a\x00\x1b.csv") + b"1\r\n--edge--\r\n"
    response = local.post("/v1/uploads", content=body, headers={"Content-Type": FORM})
    assert response.json()["name"] == "a.csv"


def test_the_limit_is_exact(local):
    assert upload(local, bytes(LIMIT))["size"] == LIMIT
    response = local.post("/v1/uploads", files={"file": ("a", bytes(LIMIT + 1))})
    assert "NEUROREEL_MAX_UPLOAD_BYTES" in problem(response, 413)["detail"]


@pytest.mark.parametrize(
    ("path", "kind"), [("/v1/uploads", FORM), ("/v1/jobs", "application/json")]
)
@pytest.mark.parametrize("announced", [True, False])
def test_a_body_past_the_limit_is_refused_before_it_ends(local, path, kind, announced):
    start = PART + bytes(2_000_000)
    rest = (
        b"Content-Length: 999999999\r\n\r\n"
        if announced
        else b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(start), start)
    )
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n"
    with socket.create_connection((local.base_url.host, local.base_url.port), 20) as connection:
        connection.sendall(head.encode() + rest)
        with HTTPResponse(connection) as response:
            response.begin()
            assert response.status == 413


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {}}, 415),
        ({"files": {"table": ("a.csv", b"1")}}, 422),
        ({"files": {"file": (None, b"1")}}, 422),
        ({"files": {"file": ("a.csv", b"1")}, "data": {"name": "b"}}, 422),
        ({"files": [("file", ("a.csv", b"1")), ("file", ("b.csv", b"2"))]}, 400),
        ({"content": b"1,2", "headers": {"Content-Type": "multipart/form-data"}}, 400),
        ({"content": b"1,2", "headers": {"Content-Type": FORM}}, 400),
        ({"content": PART + b"1,2\n3,", "headers": {"Content-Type": FORM}}, 422),
    ],
)
def test_anything_but_one_whole_file_is_refused(local, options, status):
    problem(local.post("/v1/uploads", **options), status)


def test_an_upload_can_be_deleted_once_no_job_needs_it(local):
    id = upload(local, b"1")["id"]
    spec = {"kind": "mlp.train", "dataset": {"upload": id}}
    job = submit(local, spec)
    problem(local.delete(f"/v1/uploads/{id}"), 409)
    local.post(f"/v1/jobs/{job['id']}/cancel")
    assert local.delete(f"/v1/uploads/{id}").status_code == 204
    assert pointers(local.post("/v1/jobs", json=spec), 404) == ["/dataset/upload"]


def test_an_owner_lists_and_reads_their_own_uploads_only(ada, bob):
    sent = [upload(bob, b"x,y", f"{number}.csv") for number in range(5)]
    others = upload(ada, b"x,y")
    listed, query = [], {"limit": 2}
    while query.get("cursor", "") is not None:
        page = bob.get("/v1/uploads", params=query).raise_for_status().json()
        assert len(page["items"]) <= 2
        listed, query["cursor"] = listed + page["items"], page["next_cursor"]
    assert listed[:5] == sent[::-1]
    assert others not in listed
    assert bob.get(f"/v1/uploads/{sent[0]['id']}").json() == sent[0]
    problem(bob.get(f"/v1/uploads/{others['id']}"), 404)
    assert problem(bob.get("/v1/uploads?cursor=%00"), 422)["errors"][0]["parameter"] == "cursor"
