import pytest

from neuroreel_api.loopback import refuse_open_service
from neuroreel_workers.errors import SetupError
from neuroreel_workers.settings import Settings
from tests.api.calls import (
    KEYS,
    PAGE_ORIGIN,
    QUICK,
    WAIT,
    listed,
    pointers,
    problem,
    run,
    submit_batch,
    upload,
)
from tests.service import wait_until

PUBLIC = {"download_artifact", "list_examples", "list_formats", "check_health", "check_readiness"}


@pytest.mark.parametrize(
    "authorization", [b"", b"Bearer wrong", b"Bearer \xe9", f"Basic {KEYS['ada']}".encode()]
)
def test_every_call_but_the_public_ones_needs_a_key(stranger, authorization):
    calls = [
        (method, path)
        for path, operations in stranger.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        if operation["operationId"] not in PUBLIC
    ]
    assert ("get", "/metrics") in calls
    for method, path in calls:
        response = stranger.request(method, path, headers={"Authorization": authorization})
        problem(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/", "/docs", "/healthz", "/readyz", "/v1/examples"])
def test_the_pages_and_the_health_checks_need_no_key(stranger, path):
    assert stranger.get(path).status_code == 200


def test_what_another_owner_has_looks_like_what_nobody_has(ada, bob):
    batch = submit_batch(ada, [QUICK], headers=WAIT)
    [job], file = batch["job_ids"], upload(ada, b"1")["id"]
    for method, path, id in [
        ("GET", "/v1/jobs/{}", job),
        ("GET", "/v1/jobs/{}/events", job),
        ("GET", "/v1/jobs/{}/spec", job),
        ("POST", "/v1/jobs/{}/cancel", job),
        ("DELETE", "/v1/jobs/{}", job),
        ("GET", "/v1/batches/{}", batch["id"]),
        ("GET", "/v1/batches/{}/archive", batch["id"]),
        ("POST", "/v1/batches/{}/cancel", batch["id"]),
        ("DELETE", "/v1/uploads/{}", file),
    ]:
        hidden, absent = (bob.request(method, path.format(each)) for each in (id, id[::-1]))
        problem(hidden, 404)
        assert hidden.text.replace(id, "") == absent.text.replace(id[::-1], "")
    assert job in listed(ada)
    assert job not in listed(bob)
    assert listed(bob, batch=batch["id"]) == []


def test_a_spec_cannot_name_what_another_owner_has(ada, bob):
    memory = run(ada, {"kind": "hopfield.train", "outputs": []})
    file = upload(ada, ada.get(memory["artifacts"][0]["url"]).content, "memory.npz")
    for source, pointer in (memory["id"], "/memory"), ({"upload": file["id"]}, "/memory/upload"):
        assert pointers(bob.post("/v1/jobs", json=QUICK | {"memory": source}), 404) == [pointer]
        run(ada, QUICK | {"memory": source})


def test_keys_and_tokens_stay_out_of_the_log(service, ada, drawn):
    url = drawn["artifacts"][0]["url"]
    for path in url, f"{url}/", f"/proxy{url}", f"/v1/jobs?key={KEYS['ada']}", "/the-last-call":
        ada.get(path)
    log = wait_until(lambda: "/the-last-call" in (log := service.apis[0].log) and log)
    assert "/v1/artifacts/" in log
    assert url.split("/")[-2] not in log
    assert KEYS["ada"] not in log
    assert "/readyz" not in log


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "host.example", "127.0.0.1.example"])
def test_without_keys_only_loopback_may_be_served(host):
    with pytest.raises(SetupError, match="NEUROREEL_API_KEYS"):
        refuse_open_service(Settings(host=host, api_keys=""))
    refuse_open_service(Settings(host=host, api_keys="ada:key"))


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_without_keys_the_services_own_page_is_let_in(local, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert local.post("/v1/jobs", json=QUICK, headers=headers).status_code == 202


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "localhost:80@other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_a_foreign_host_or_origin_is_refused(local, headers):
    problem(local.post("/v1/jobs", json=QUICK, headers=headers), 403)
    problem(local.get("/v1/jobs", headers=headers), 403)
    assert listed(local) == []


def test_with_keys_the_service_may_go_by_any_name(ada):
    assert ada.get("/v1/jobs", headers={"Host": "reels.example"}).status_code == 200


@pytest.mark.parametrize("caller", ["local", "stranger"])
def test_only_a_listed_origin_passes_a_preflight(request, caller):
    http = request.getfixturevalue(caller)
    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,idempotency-key,prefer",
    }
    allowed = http.options("/v1/jobs", headers=asked | {"Origin": PAGE_ORIGIN}).raise_for_status()
    assert allowed.headers["access-control-allow-origin"] == PAGE_ORIGIN
    assert "idempotency-key" in allowed.headers["access-control-allow-headers"]
    refused = http.options("/v1/jobs", headers=asked | {"Origin": "https://other.example"})
    problem(refused, 403)
    assert "access-control-allow-origin" not in refused.headers


def test_only_a_listed_origin_may_read_replies_and_problems(ada, stranger):
    for http in ada, stranger:
        headers = http.get("/v1/jobs", headers={"Origin": PAGE_ORIGIN}).headers
        assert headers["access-control-allow-origin"] == PAGE_ORIGIN
        assert "Location" in headers["access-control-expose-headers"]
        headers = http.get("/v1/jobs", headers={"Origin": "https://other.example"}).headers
        assert "access-control-allow-origin" not in headers
