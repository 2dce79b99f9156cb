import base64
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import neuroreel
from neuroreel import Client
from tests.client.specs import ANIMATED, ENDLESS, QUICK, TABLE, from_table


def test_a_job_runs_and_its_artifacts_are_saved(client, tmp_path):
    job = client.run(ANIMATED)
    paths = client.download(job.id, tmp_path / "new")

    assert job.result["cues"] > 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == [
        "recall.gif",
        "recall.png",
    ]
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths] == [
        artifact.sha256 for artifact in job.artifacts
    ]
    assert client.read(job, "recall.gif").startswith(b"GIF89a")


def test_a_spec_may_hold_arrays_uploads_and_earlier_jobs(client):
    upload = client.upload(TABLE, "table.csv")
    model = client.run(from_table(upload))
    points = np.array([[0.0, 0.0], [39.0, 4.0]])

    job = client.run({"kind": "mlp.predict", "model": model, "points": points})

    assert (upload.name, upload.size) == ("table.csv", len(TABLE))
    assert job.result["labels"] == ["a", "b"]


def test_a_batch_uploads_a_shared_file_once(client, tmp_path):
    (tmp_path / "table.csv").write_bytes(TABLE)
    specs = [from_table(tmp_path / "table.csv") | {"seed": seed} for seed in range(3)]

    batch = client.wait_batch(client.submit_batch(specs))

    assert batch.counts["succeeded"] == 3
    assert len({client.job(job).spec["dataset"]["upload"] for job in batch.job_ids}) == 1


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ({"sed": 1}, neuroreel.InvalidRequestError),
        ({"name": object()}, TypeError),
        ({"model": {"upload": Path("absent.json")}}, FileNotFoundError),
    ],
)
def test_a_refused_spec_leaves_none_of_its_files_behind(client, monkeypatch, mistake, error):
    uploads, send = [], client._upload
    monkeypatch.setattr(client, "_upload", lambda file: uploads.append(send(file)) or uploads[-1])
    with pytest.raises(error):
        client.submit(from_table(TABLE) | mistake)
    [upload] = uploads
    with pytest.raises(neuroreel.NotFoundError):
        client.delete_upload(upload)


def test_a_wrong_spec_names_each_field(client):
    with pytest.raises(neuroreel.InvalidRequestError, match="sed") as caught:
        client.submit(QUICK | {"sed": 1, "view": {"width": "wide"}})
    assert set(caught.value.fields) == {"/sed", "/view/width"}


def test_a_job_that_fails_raises_with_its_reason(client):
    with pytest.raises(neuroreel.JobFailedError) as caught:
        client.run(from_table(client.upload(b"x,y,label\n", "empty.csv")))
    assert caught.value.job.error["detail"] in str(caught.value)


def test_a_wait_reports_progress_runs_out_and_the_job_can_be_canceled(client, tmp_path):
    job, seen = client.submit(ENDLESS), []
    try:
        with pytest.raises(neuroreel.WaitTimeoutError, match=job.id):
            client.wait(job, progress=seen.append, timeout=1)
        with pytest.raises(neuroreel.ConflictError, match="still"):
            client.download(job, tmp_path)
        with pytest.raises(neuroreel.ConflictError):
            client.delete(job)
    finally:
        client.cancel(job)
    assert {(each.id, each.done) for each in seen} == {(job.id, False)}
    assert client.wait(job).status == "canceled"


def test_an_interrupted_run_cancels_its_job(client):
    seen = []

    def interrupt(job):
        seen.append(job)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.run(ENDLESS, progress=interrupt)
    assert client.wait(seen[0], timeout=30).status == "canceled"


def test_what_was_deleted_is_not_found(client):
    job, upload = client.run(QUICK), client.upload(b"x")
    client.delete(job)
    client.delete_upload(upload)
    with pytest.raises(neuroreel.NotFoundError):
        client.job(job)
    with pytest.raises(neuroreel.NotFoundError):
        client.delete_upload(upload)


@pytest.mark.parametrize("job_id", ["", ".", "..", "../../healthz", "a?b", "a#b"])
def test_an_odd_id_reaches_no_other_route(client, job_id):
    with pytest.raises((neuroreel.NotFoundError, neuroreel.InvalidRequestError)):
        client.job(job_id)


def test_a_missing_artifact_lists_those_that_exist(client):
    with pytest.raises(neuroreel.NotFoundError, match=r"It has recalls\.csv"):
        client.read(client.run(QUICK), "recall.gif")


def test_listing_follows_every_page(client):
    batch = client.submit_batch([ENDLESS] + [QUICK] * 449)
    client.cancel_batch(batch)
    assert client.wait_batch(batch).counts["canceled"] == 450
    assert sorted(job.id for job in client.jobs(batch=batch)) == sorted(batch.job_ids)


def test_a_batch_comes_back_as_one_archive(client, tmp_path):
    batch = client.wait_batch(client.submit_batch(QUICK | {"seed": seed} for seed in range(3)))
    with ZipFile(client.download_archive(batch, tmp_path / "all.zip")) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert client.batch(batch.id).counts["succeeded"] == 3
    assert [job["id"] for job in manifest["jobs"]] == batch.job_ids


def test_a_notebook_shows_the_gif_even_after_the_client_is_closed(service):
    with Client(service.url, "lovelace") as client:
        job = client.run(ANIMATED)
        gif = client.read(job, "recall.gif")
    embedded = re.search(r'src="data:image/gif;base64,([^"]+)"', job._repr_html_())[1]
    assert base64.b64decode(embedded) == gif


@pytest.mark.parametrize("key", ["babbage", "lovelace\n", "lövelace"])
def test_a_wrong_key_is_refused_and_not_repeated_in_the_error(service, key):
    with pytest.raises(neuroreel.NotAuthorizedError) as caught, Client(service.url, key) as client:
        client.submit(QUICK)
    assert key.strip() not in str(caught.value)


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://127.0.0.1:port"])
def test_a_mistyped_address_is_explained(url):
    with pytest.raises(neuroreel.UnreachableError, match="not an address"):
        Client(url)


def modules_loaded_by(code):
    script = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return {name.partition(".")[0] for name in done.stderr.split()}


HEAVY = {"neuroreel_api", "neuroreel_workers", "neuroreel_engine", "numpy", "pydantic"}
HEAVY |= {"pandas", "polars"}


def test_importing_the_client_loads_neither_server_nor_numerics():
    assert modules_loaded_by("from neuroreel import *") & {*HEAVY, "httpx"} == {"httpx"}


def test_importing_the_package_loads_no_library():
    assert not modules_loaded_by("import neuroreel") & {*HEAVY, "httpx", "typer"}


def test_help_loads_only_the_command_line():
    loaded = modules_loaded_by("from neuroreel.cli.commands import app; app(['--help'])")
    assert loaded & {*HEAVY, "httpx", "rich", "typer"} == {"typer"}
