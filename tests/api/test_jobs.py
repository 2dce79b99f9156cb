from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.api.calls import (
    QUICK,
    WAIT,
    connect,
    failing,
    listed,
    pointers,
    problem,
    run,
    submit,
    submit_batch,
)


def test_a_submit_is_accepted_with_its_location_and_its_defaults(local):
    spec = {"kind": "mlp.train", "name": "閾値", "metadata": {"week": [3, None]}}
    response = local.post("/v1/jobs", json=spec)
    job = response.json()
    assert response.status_code == 202
    assert int(response.headers["retry-after"]) > 0
    assert (job["status"], job["done"], job["artifacts"]) == ("queued", False, [])
    assert job["spec"].items() >= (spec | {"seed": 0}).items()
    assert local.get(response.headers["location"]).json() == job


def test_a_wait_answers_with_the_finished_job(ada):
    response = ada.post("/v1/jobs", json=QUICK, headers=WAIT)
    job = response.json()
    assert (response.status_code, job["status"], job["attempts"]) == (200, "succeeded", 1)
    assert job["progress"]["fraction"] == 1
    assert job["result"]["cues"] == len(job["result"]["recalls"])
    times = [datetime.fromisoformat(job[f"{e}_at"]) for e in ("created", "started", "completed")]
    assert times == sorted(times)
    assert all(time.tzinfo for time in times)


@pytest.mark.parametrize("prefer", ["wait=0.2", 'respond-async, WAIT="0.2"; x=y'])
def test_a_wait_that_runs_out_gives_the_unfinished_job(local, prefer):
    submitted = local.post("/v1/jobs", json=QUICK, headers={"Prefer": prefer})
    read = local.get(submitted.headers["location"], headers={"Prefer": prefer})
    assert (submitted.status_code, read.status_code) == (202, 200)
    assert read.json()["status"] == "queued"
    assert min(submitted.elapsed, read.elapsed).total_seconds() >= 0.19


@pytest.mark.parametrize("prefer", ["wait=soon", "wait=-1", "wait=nan", "nowait=60", ""])
def test_a_preference_that_is_not_understood_is_ignored(local, prefer):
    reply = local.post("/v1/jobs", json=QUICK, headers={"Prefer": prefer}, timeout=20)
    assert reply.status_code == 202


def test_more_requests_can_wait_than_there_are_threads(local):
    location = local.post("/v1/jobs", json=QUICK).headers["location"]
    with ThreadPoolExecutor(90) as pool:
        waits = [pool.submit(local.get, location, headers=WAIT) for _ in range(90)]
        local.get(location, headers={"Prefer": "wait=0.5"}, timeout=20)
        local.post(f"{location}/cancel", timeout=20)
        assert {wait.result().json()["status"] for wait in waits} == {"canceled"}


def test_a_wait_hears_of_a_cancel_through_another_api_process(service, ada, endless):
    with connect(service.apis[1].url, "ada") as other, ThreadPoolExecutor() as pool:
        wait = pool.submit(other.get, endless, headers=WAIT)
        ada.get(endless, headers={"Prefer": "wait=0.2"})
        canceled = ada.post(f"{endless}/cancel").json()
        assert wait.result().json()["status"] == canceled["status"] == "canceled"


def test_a_failed_job_is_a_200_whose_error_is_a_problem(ada):
    response = ada.post("/v1/jobs", json=failing(ada), headers=WAIT)
    job = response.json()
    assert (response.status_code, job["status"], job["result"]) == (200, "failed", None)
    assert job["error"]["type"] == "urn:neuroreel:failure:invalid-input"
    assert job["error"]["status"] == 422
    assert job["error"]["detail"]


def test_a_cancel_can_be_repeated(local):
    path = f"/v1/jobs/{submit(local, QUICK)['id']}/cancel"
    first, second = local.post(path), local.post(path)
    assert (first.status_code, second.status_code) == (200, 200)
    assert first.json() == second.json()
    assert (first.json()["status"], first.json()["done"]) == ("canceled", True)


def test_a_cancel_leaves_a_finished_job_as_it_is(ada, drawn):
    assert ada.post(f"/v1/jobs/{drawn['id']}/cancel").json() == drawn


def test_a_delete_removes_the_job_and_its_artifacts(ada):
    job = run(ada, QUICK | {"outputs": ["recalls.csv"]})
    response = ada.delete(f"/v1/jobs/{job['id']}")
    assert (response.status_code, response.content) == (204, b"")
    problem(ada.get(f"/v1/jobs/{job['id']}"), 404)
    problem(ada.get(job["artifacts"][0]["url"]), 404)
    problem(ada.delete(f"/v1/jobs/{job['id']}"), 404)


def test_an_unfinished_job_cannot_be_deleted(local):
    problem(local.delete(f"/v1/jobs/{submit(local, QUICK)['id']}"), 409)


def test_a_job_that_an_unfinished_job_needs_cannot_be_deleted(request, ada):
    memory = run(ada, {"kind": "hopfield.train", "outputs": []})
    blocker = request.getfixturevalue("endless")
    recall = submit(ada, QUICK | {"memory": memory["id"]})
    problem(ada.delete(f"/v1/jobs/{memory['id']}"), 409)
    ada.post(f"{blocker}/cancel")
    assert ada.get(f"/v1/jobs/{recall['id']}", headers=WAIT).json()["status"] == "succeeded"
    assert ada.delete(f"/v1/jobs/{memory['id']}").status_code == 204


def test_a_model_must_be_a_job_that_has_succeeded(local):
    unfinished = submit(local, {"kind": "mlp.train"})["id"]
    for model, status in (unfinished, 409), ("no-such-job", 404):
        response = local.post("/v1/jobs", json={"kind": "mlp.render", "model": model})
        assert pointers(response, status) == ["/model"]


def test_a_large_spec_runs_whole_but_is_echoed_by_its_digest(ada):
    points = [[row % 2 + row / 1e6, row / 1e4] for row in range(10_000)]
    dataset = {"points": points, "labels": [row % 2 for row in range(10_000)]}
    job = run(ada, {"kind": "mlp.train", "dataset": dataset, "outputs": []})
    assert job["result"]["rows_used"] == 10_000
    assert job["spec"]["dataset"]["points"].keys() == {"sha256", "size"}


def test_pages_give_every_job_once_and_the_newest_first(local):
    sent = [submit(local, QUICK)["id"] for _ in range(5)]
    seen, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = local.get("/v1/jobs", params=query).json()
        seen += page["items"]
        query["cursor"] = page["next_cursor"]
    assert [job["id"] for job in seen] == sent[::-1]
    assert not {"spec", "result"} & seen[0].keys()


def test_a_list_selects_by_status_kind_and_batch(local):
    train, canceled = submit(local, {"kind": "mlp.train"})["id"], submit(local, QUICK)["id"]
    batch = submit_batch(local, [QUICK])
    local.post(f"/v1/jobs/{canceled}/cancel")
    assert listed(local, kind="mlp.train") == [train]
    assert listed(local, status="canceled") == [canceled]
    assert listed(local, batch=batch["id"]) == batch["job_ids"]
    assert listed(local, kind="mlp.train", status="canceled") == []


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "status=done", "kind=mlp", "stauts=x"])
def test_a_wrong_parameter_is_named(local, query):
    [cause] = problem(local.get(f"/v1/jobs?{query}"), 422)["errors"]
    assert cause["parameter"] == query.partition("=")[0]


@pytest.mark.parametrize("cursor", ["x", "%00", "9" * 40, "-1e5"])
def test_a_made_up_cursor_is_refused(local, cursor):
    [cause] = problem(local.get(f"/v1/jobs?cursor={cursor}"), 422)["errors"]
    assert (cause["parameter"], cause["pointer"]) == ("cursor", None)


@pytest.mark.parametrize("units", [4, 40_000])
def test_a_jobs_whole_spec_can_be_read_back(local, units):
    values = [[1, -1] * (units // 2)]
    job = submit(local, QUICK | {"patterns": {"values": values}})
    assert local.get(f"/v1/jobs/{job['id']}/spec").json()["patterns"]["values"] == values
