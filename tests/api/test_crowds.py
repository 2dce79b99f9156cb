"""Many callers at once, and callers who leave."""

import asyncio
import inspect
import os
import resource
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import psutil
import pytest

from neuroreel_api import bodies, downloads
from neuroreel_api.problems import Refusal
from tests.api.calls import KEYS, QUICK, WAIT, connect, problem, run, submit, submit_batch
from tests.service import Command, cluster, wait_for, wait_until


def start_request(stack, url, line, *headers, body=b""):
    """Send the start of a request, and leave the connection open."""
    connection = stack.enter_context(socket.socket())
    connection.settimeout(60)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", urlsplit(url).port))
    lines = [f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode() + body)
    return connection


def status_of(connection):
    return int(connection.recv(12, socket.MSG_WAITALL)[-3:])


class LimitedCommand(Command):
    module = "tests.api.with_open_files"


@pytest.mark.parametrize(("hard_limit", "followers"), [(4096, 1100), (1024, 512)])
def test_more_streams_than_the_usual_limit_on_open_files_harm_no_other_call(
    tmp_path, hard_limit, followers
):
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with (
        LimitedCommand(1024, hard_limit, "api", data_dir=tmp_path, port=0) as api,
        connect(api.url) as http,
    ):
        wait_for(f"{api.url}/healthz", [api])
        url, path = api.url, f"/v1/jobs/{submit(http, QUICK)['id']}"
        with ExitStack() as stack:
            statuses = []
            for _ in range(11):
                some = [start_request(stack, url, f"GET {path}/events") for _ in range(100)]
                statuses += map(status_of, some)
            assert (statuses.count(200), statuses.count(503)) == (followers, 1100 - followers)
            with connect(url) as newcomer:
                submit(newcomer, QUICK)
            if followers < 1100:
                assert "open files" in problem(http.get(path, headers=WAIT), 503)["detail"]
        wait_until(lambda: http.get(path, headers={"Prefer": "wait=0.01"}).is_success)


def test_running_out_of_open_files_is_not_blamed_on_the_database(tmp_path):
    with (
        LimitedCommand(128, 128, "api", data_dir=tmp_path, port=0) as api,
        connect(api.url) as http,
        ExitStack() as stack,
    ):
        submit(http, QUICK)

        def refusal():
            start_request(stack, api.url, "GET /healthz")
            reply = http.post("/v1/jobs", json=QUICK)
            return reply.is_error and problem(reply, 503)

        assert "too many open files" in wait_until(refusal)["detail"]


def test_large_bodies_are_bounded_in_total_and_keep_no_small_one_out(tmp_path):
    size = 2**21
    head = ["POST /v1/jobs", "Content-Type: application/json", f"Content-Length: {size}"]
    large = b'{"kind": "hopfield.recall"}'.ljust(size)
    with (
        cluster(tmp_path, worker_count=0, max_body_bytes=size) as service,
        connect(service.url) as http,
    ):

        def send_large():
            with ExitStack() as stack, suppress(ConnectionError):
                return status_of(start_request(stack, service.url, *head, body=large))
            return 503  # It was refused before all of it was sent.

        with ExitStack() as stack:
            for _ in range(8):
                start_request(stack, service.url, *head, body=large[: size * 99 // 100])
            wait_until(lambda: send_large() == 503)
            submit(http, QUICK)
        wait_until(lambda: send_large() == 202)


def test_an_abandoned_download_keeps_no_file_open(ada, service):
    patterns = {"name": "random", "count": 40, "units": 400_000}
    batch = submit_batch(
        ada, [QUICK | {"patterns": patterns, "outputs": ["states.npy"]}], headers=WAIT
    )
    [artifact] = ada.get(f"/v1/jobs/{batch['job_ids'][0]}").json()["artifacts"]
    api = psutil.Process(service.apis[0].process.pid)

    def open_artifacts():
        return sum(file.path.endswith("states.npy") for file in api.open_files())

    with ExitStack() as stack:
        for path in [artifact["url"], f"/v1/batches/{batch['id']}/archive"]:
            key = f"Authorization: Bearer {KEYS['ada']}"
            assert status_of(start_request(stack, service.url, f"GET {path}", key)) == 200
        wait_until(lambda: open_artifacts() == 2)
    wait_until(lambda: not open_artifacts(), seconds=20)


def test_downloads_that_hang_hold_up_no_other_call(ada, service, data_dir):
    job = run(ada, QUICK | {"outputs": ["states.npy"]})
    # Opening a pipe waits for its writer, for as long as the test likes.
    [pipe] = data_dir.glob(f"objects/artifacts/{job['id']}.*/states.npy")
    pipe.unlink()
    os.mkfifo(pipe)
    with ExitStack() as stack:
        line = f"GET {job['artifacts'][0]['url']}"
        hanging = [start_request(stack, service.url, line) for _ in range(60)]
        try:
            for _ in range(20):
                assert ada.get(f"/v1/jobs/{job['id']}").json() == job
        finally:
            stack.callback(os.close, os.open(pipe, os.O_RDWR))
        assert set(map(status_of, hanging)) == {503}
    pipe.unlink()


def test_a_caller_who_stalls_is_let_go(monkeypatch):
    async def stall(*_):
        await asyncio.Event().wait()

    async def stalled_body():
        yield await stall()

    for module in (bodies, downloads):
        monkeypatch.setattr(module, "STALLED_SECONDS", 0.01)
    chunks = (chunk for chunk in [b"never sent"])
    asyncio.run(downloads.Download(chunks, 200, {})({"type": "http"}, stall, stall))
    assert inspect.getgeneratorstate(chunks) == inspect.GEN_CLOSED
    with pytest.raises(Refusal, match="408"):
        asyncio.run(bodies._next_chunk(stalled_body()))
