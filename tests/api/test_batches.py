import csv
import io
import json
import re
from hashlib import sha256
from zipfile import ZipFile

import pytest

from tests.api.calls import (
    QUICK,
    SMALL_LIMITS,
    WAIT,
    failing,
    listed,
    pointers,
    problem,
    submit_batch,
)

TABLE = QUICK | {"outputs": ["recalls.csv", "states.npy"]}
NO_JOBS = {"queued": 0, "running": 0, "succeeded": 0, "failed": 0, "canceled": 0}


def archive_of(http, batch):
    response = http.get(f"/v1/batches/{batch['id']}/archive", headers=WAIT).raise_for_status()
    assert response.headers["content-type"] == "application/zip"
    return ZipFile(io.BytesIO(response.content))


def test_a_batch_gives_its_jobs_in_the_order_sent(local):
    response = local.post("/v1/batches", json={"jobs": [QUICK | {"seed": n} for n in range(12)]})
    batch = response.json()
    assert (response.status_code, batch["done"]) == (202, False)
    assert batch["counts"] == NO_JOBS | {"queued": 12}
    assert local.get(response.headers["location"]).json() == batch
    jobs = [local.get(f"/v1/jobs/{id}").json() for id in batch["job_ids"]]
    assert [(job["spec"]["seed"], job["batch"]) for job in jobs] == [
        (seed, batch["id"]) for seed in range(12)
    ]


@pytest.mark.parametrize(
    ("batch", "status", "pointer"),
    [
        ({}, 422, "/jobs"),
        ({"jobs": []}, 422, "/jobs"),
        ({"jobs": [QUICK], "name": "x"}, 422, "/name"),
        ({"jobs": [QUICK, 7]}, 422, "/jobs/1"),
        ({"jobs": [QUICK] * (SMALL_LIMITS["max_batch_jobs"] + 1)}, 422, "/jobs"),
        ({"jobs": [QUICK, QUICK | {"view": {"height": 9999}}]}, 422, "/jobs/1/view/height"),
        ({"jobs": [QUICK, QUICK | {"memory": "no-such-job"}]}, 404, "/jobs/1/memory"),
    ],
)
def test_a_batch_is_accepted_whole_or_not_at_all(local, batch, status, pointer):
    assert pointers(local.post("/v1/batches", json=batch), status) == [pointer]
    assert listed(local) == []


def test_a_batch_that_overfills_the_queue_adds_nothing_to_it(local):
    first = submit_batch(local, [QUICK] * 20)
    problem(local.post("/v1/batches", json={"jobs": [QUICK] * 11}), 429)
    assert sorted(listed(local)) == sorted(first["job_ids"])


def test_a_cancel_ends_the_batch(local):
    path = f"/v1/batches/{submit_batch(local, [QUICK] * 3)['id']}"
    problem(local.get(f"{path}/archive"), 409)
    batch = local.post(f"{path}/cancel").json()
    assert (batch["done"], batch["counts"]) == (True, NO_JOBS | {"canceled": 3})
    assert local.post(f"{path}/cancel").json() == batch


def test_one_failed_job_does_not_stop_the_rest(ada):
    response = ada.post("/v1/batches", json={"jobs": [QUICK, failing(ada), QUICK]}, headers=WAIT)
    assert (response.status_code, response.json()["done"]) == (200, True)
    assert response.json()["counts"] == NO_JOBS | {"succeeded": 2, "failed": 1}


def test_the_archive_holds_what_its_manifest_lists(ada):
    large = TABLE | {"patterns": {"name": "random", "count": 40, "units": 40_000}}
    batch = submit_batch(ada, [TABLE, failing(ada), large])
    with archive_of(ada, batch) as archive:
        jobs = json.loads(archive.read("manifest.json"))["jobs"]
        assert [job["id"] for job in jobs] == batch["job_ids"]
        assert [len(job["artifacts"]) for job in jobs] == [2, 0, 2]
        assert jobs[1]["error"]["detail"]
        for job in jobs:
            stored = json.loads(archive.read(f"{job['folder']}/job.json"))
            assert stored == ada.get(f"/v1/jobs/{job['id']}").json()
            for artifact in job["artifacts"]:
                assert sha256(archive.read(artifact["path"])).hexdigest() == artifact["sha256"]
        assert len(archive.namelist()) == 4 + 3 + 2


def test_results_csv_has_a_row_for_each_job_and_no_formula(ada):
    metadata = {"rate": -1e-7, "id": 2**60 + 1, "tags": ["é"], "status": "@mine"}
    batch = submit_batch(ada, [TABLE | {"name": "=1+1", "metadata": metadata}, failing(ada)])
    with archive_of(ada, batch) as archive:
        good, bad = csv.DictReader(io.StringIO(archive.read("results.csv").decode("utf-8-sig")))
    result = ada.get(f"/v1/jobs/{batch['job_ids'][0]}").json()["result"]
    assert (good["name"], good["status"], good["error"]) == ("'=1+1", "succeeded", "")
    assert [good[f"metadata.{name}"] for name in metadata] == [
        "-0.0000001",
        "1152921504606846977",
        '["é"]',
        "'@mine",
    ]
    numbers = {name: value for name, value in result.items() if type(value) in (int, float)}
    assert {name: float(good[name]) for name in numbers} == numbers != {}
    assert "recalls" not in good
    assert (bad["status"], bad["exact"], bad["id"]) == ("failed", "", batch["job_ids"][1])
    assert bad["error"]


def test_results_csv_keeps_the_columns_that_most_jobs_have(local):
    fields = [{f"{job}-{n}": n for n in range(200)} | {"shared": job} for job in range(3)]
    batch = submit_batch(local, [QUICK | {"metadata": each} for each in fields])
    local.post(f"/v1/batches/{batch['id']}/cancel")
    with archive_of(local, batch) as archive:
        rows = list(csv.DictReader(io.StringIO(archive.read("results.csv").decode("utf-8-sig"))))
    assert [(len(row), row["metadata.shared"]) for row in rows] == [(256, job) for job in "012"]


def test_an_archive_does_not_load_arrow_or_numpy_into_the_api(local, stalled):
    batch = submit_batch(local, [QUICK])
    local.post(f"/v1/batches/{batch['id']}/cancel")
    archive_of(local, batch).close()
    libraries = " ".join(each.path for each in stalled.apis[0].family()[0].memory_maps())
    assert "pydantic_core" in libraries
    assert "pyarrow" not in libraries
    assert "numpy" not in libraries


def test_an_archive_is_a_503_while_the_storage_is_away(ada, data_dir):
    batch = submit_batch(ada, [TABLE], headers=WAIT)
    away = (data_dir / "objects").rename(data_dir / "away")
    try:
        problem(ada.get(f"/v1/batches/{batch['id']}/archive"), 503)
    finally:
        away.rename(data_dir / "objects")


def test_names_in_the_archive_are_safe_and_distinct(local):
    names = ["../../x", "/etc/x", "C:\\x", "..", "CON", "a\r\nb", "same", "same", "閾値" * 100]
    batch = submit_batch(local, [QUICK | {"name": name} for name in names])
    local.post(f"/v1/batches/{batch['id']}/cancel")
    with archive_of(local, batch) as archive:
        *paths, _, last = archive.namelist()
        assert [job["name"] for job in json.loads(archive.read(last))["jobs"]] == names
    assert len(set(paths)) == len(names)
    assert all(re.fullmatch(r"\d{4}-\w[\w.-]*\w?/job\.json", path) for path in paths)
    assert paths[-1].startswith("0009-閾値")
    assert len(paths[-1].encode()) < 255
