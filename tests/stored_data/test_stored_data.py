"""What commit 9d45a7f stored opens whole, and gives the same answers.

`write_with_release.py` wrote the data. Replies may gain fields, so only recorded ones are compared.
"""

import json
import shutil
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from tests.api.calls import WAIT, connect, listed, run, submit, upload
from tests.service import serving

FOLDER = Path(__file__).parent / "9d45a7f"
RECORD = json.loads((FOLDER / "replies.json").read_text())
JOBS = RECORD["jobs"]
NEW_ROWS = RECORD["uploads"]["new-plants.csv"]["id"]


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return shutil.copytree(FOLDER / "data", tmp_path_factory.mktemp("stored") / "data")


@pytest.fixture(scope="module")
def http(data_dir):
    with serving(data_dir) as service, connect(service.url) as client:
        yield client


def assert_contains(actual, recorded, tolerance=0, path=""):
    """Every recorded value must be there. An object may have more fields."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert name in actual, f"{path}/{name}"
            assert_contains(actual[name], value, tolerance, f"{path}/{name}")
    elif isinstance(recorded, list):
        assert len(actual) == len(recorded), path
        for index, value in enumerate(recorded):
            assert_contains(actual[index], value, tolerance, f"{path}/{index}")
    elif isinstance(recorded, float):
        assert actual == pytest.approx(recorded, rel=tolerance, abs=tolerance), path
    else:
        assert actual == recorded, path


def assert_same_answer(job, name):
    """Notes may be reworded, the grid may be laid differently, and processors round differently."""
    recorded = JOBS[name]["result"]
    answer = {field: recorded[field] for field in recorded.keys() - {"notes", "max_stretch"}}
    assert_contains(job["result"], answer, tolerance=1e-4)


def download(http, job, name):
    [url] = [artifact["url"] for artifact in job["artifacts"] if artifact["name"] == name]
    return http.get(url).raise_for_status().content


def source(http, job, file):
    """Name a trained model by its old job, or upload its old file."""
    if file is None:
        return JOBS[job]["id"]
    return {"upload": upload(http, (FOLDER / file).read_bytes(), file)["id"]}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_opens_with_its_spec_result_and_artifacts(http, name):
    job = http.get(f"/v1/jobs/{JOBS[name]['id']}").raise_for_status().json()
    assert_contains(job, JOBS[name])
    for artifact in JOBS[name]["artifacts"]:
        assert sha256(http.get(artifact["url"]).content).hexdigest() == artifact["sha256"]


def test_every_job_is_listed(http):
    assert {job["id"] for job in JOBS.values()} <= set(listed(http, limit=1000))


def test_every_upload_is_kept_whole(http, data_dir):
    files = [path for path in (data_dir / "objects").rglob("*") if path.is_file()]
    digests = {sha256(path.read_bytes()).hexdigest() for path in files}
    assert {stored["sha256"] for stored in RECORD["uploads"].values()} <= digests


def test_the_batch_opens_with_its_archive(http):
    path = f"/v1/batches/{RECORD['batch']['id']}"
    assert_contains(http.get(path).json(), RECORD["batch"])
    with ZipFile(BytesIO(http.get(f"{path}/archive").content)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert [job["id"] for job in manifest["jobs"]] == RECORD["batch"]["job_ids"]


def test_the_queued_job_runs_and_its_idempotency_key_still_holds(http):
    request, queued = RECORD["queued"]["request"], RECORD["queued"]["job"]
    assert queued["status"] == "queued"
    job = submit(http, request["json"], headers=request["headers"] | WAIT)
    assert (job["id"], job["status"]) == (queued["id"], "succeeded")
    assert_same_answer(job, "predict")


@pytest.mark.parametrize("name", ["table", "large-spec", "built-in"])
def test_an_old_job_is_drawn_on_the_rows_and_columns_that_it_was_trained_on(http, name):
    view = {"width": 240, "height": 180}
    spec = {"kind": "mlp.render", "model": JOBS[name]["id"], "view": view}
    assert_same_answer(run(http, spec | {"outputs": ["stages.png"]}), f"render-{name}")


@pytest.mark.parametrize("file", [None, "model.json"])
def test_an_old_model_gives_the_same_predictions(http, file):
    spec = {"kind": "mlp.predict", "model": source(http, "table", file), "upload": NEW_ROWS}
    assert_same_answer(run(http, spec), "predict")


@pytest.mark.parametrize("file", [None, "memory.npz"])
@pytest.mark.parametrize("name", ["recall-values", "recall-picture"])
def test_an_old_memory_gives_the_same_recalls(http, name, file):
    spec = {field: JOBS[name]["spec"][field] for field in ("kind", "cues", "dynamics", "outputs")}
    job = run(http, spec | {"memory": source(http, "pictures", file)})
    assert_same_answer(job, name)
    now, then = (np.load(BytesIO(download(http, each, "states.npy"))) for each in (job, JOBS[name]))
    np.testing.assert_array_equal(now, then)


def test_old_uploaded_pictures_still_make_a_memory(http):
    patterns = JOBS["pictures"]["spec"]["patterns"]
    job = run(http, {"kind": "hopfield.train", "patterns": patterns, "outputs": []})
    assert job["result"]["labels"] == JOBS["pictures"]["result"]["labels"]
