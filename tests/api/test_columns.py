import asyncio
import socket
import time
from contextlib import ExitStack
from io import BytesIO

import httpx

from neuroreel_api.app import create_app
from neuroreel_api.routes import columns
from neuroreel_workers.store import uploads
from tests.api.calls import connect, problem, upload
from tests.engine.inputs.files import HEADER, ROWS, sample, workbook
from tests.service import alive, cluster, frozen, wait_until
from tests.workers.setups import opened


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


def test_a_slow_table_holds_up_no_other_and_its_reading_ends_with_its_request(tmp_path):
    with cluster(tmp_path, worker_count=0) as service, connect(service.url) as http:
        path = f"/v1/uploads/{upload(http, b'a,b')['id']}/columns"
        http.get(path).raise_for_status()
        [_, reader] = service.apis[0].family()
        # The idle process is used again. Frozen, it stands for a file that never ends.
        with frozen([reader]), ExitStack() as callers:
            for _ in range(3):
                caller = socket.create_connection((http.base_url.host, http.base_url.port))
                callers.enter_context(caller)
                caller.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            time.sleep(0.5)
            assert columns_of(http, b"x,k\n1,a\n2,b")["label"] == "k"
            assert len(service.apis[0].family()) == 3
            callers.close()
            wait_until(lambda: not alive([reader]), 10)
        assert http.get(path).is_success
        assert "Traceback" not in service.apis[0].log


def test_reading_a_table_has_a_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MAX_WAIT_SECONDS", 0.05)  # Less than a process needs to start.
    with opened({"data_dir": tmp_path}) as backends:
        table = uploads.create(backends, "local", "a.csv", BytesIO(b"a,b"))
        http = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(backends)))
        reply = asyncio.run(http.get(f"http://localhost/v1/uploads/{table.id}/columns"))
    assert "not read within 0.05 seconds" in problem(reply, 503)["detail"]
