"""After changing the contract on purpose, run `python -m tests.api.test_openapi`."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from neuroreel_api.app import create_app
from neuroreel_engine.specs import RESULTS
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends
from tests.api.calls import WAIT, run, upload
from tests.library.cases import layers_file
from tests.service import cluster

SNAPSHOT = Path(__file__).with_name("openapi.json")


@pytest.fixture(scope="module")
def document(stranger):
    return stranger.get("/openapi.json").json()


def examples(document, path):
    return document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["examples"]


def schema(document, name):
    root = {"$ref": f"#/components/schemas/{name}", "components": document["components"]}
    return jsonschema_rs.Draft202012Validator(root)


def test_the_document_is_the_snapshot(document):
    assert document == json.loads(SNAPSHOT.read_bytes()), __doc__


@pytest.mark.parametrize("kind", RESULTS)
def test_each_kind_has_an_example_that_runs_and_a_typed_result(ada, document, kind):
    spec = examples(document, "/v1/jobs")[kind]["value"]
    schema(document, "Spec").validate(spec)
    if "layers" in spec:
        spec = spec | {"layers": {"upload": upload(ada, layers_file())["id"]}}
    job = run(ada, spec)
    assert job["kind"] == kind
    schema(document, "Job").validate(job)
    assert not schema(document, "Job").is_valid(job | {"result": {}})


def test_the_first_releases_jobs_and_specs_fit_the_document(document):
    record = Path(__file__).parents[1] / "stored_data/9d45a7f/replies.json"
    jobs = json.loads(record.read_bytes())["jobs"]
    for name, job in jobs.items():
        schema(document, "Job").validate(job)
        if name != "large-spec":  # Its reply has a digest in place of the rows.
            schema(document, "Spec").validate(job["spec"])


def test_the_example_of_a_batch_runs(ada, document):
    [example] = examples(document, "/v1/batches").values()
    batch = ada.post("/v1/batches", json=example["value"], headers=WAIT).json()
    schema(document, "Batch").validate(batch)
    assert batch["counts"]["succeeded"] == len(example["value"]["jobs"])


def test_schemathesis_finds_no_fault_and_no_reply_outside_the_document(tmp_path):
    # With no worker, nothing that is made up gets to run; nor would a stream of it ever end.
    with cluster(tmp_path / "data", worker_count=0) as service:
        fuzzing = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{service.url}/openapi.json",
                "--checks=not_a_server_error,status_code_conformance,content_type_conformance,"
                "response_headers_conformance,response_schema_conformance",
                "--phases=examples,fuzzing,stateful",
                "--exclude-operation-id=follow_job",
                "--exclude-operation-id=check_readiness",
                "--header=Prefer: wait=0",
                "--mode=all",
                "--max-examples=10",
                "--seed=1",
                "--generation-database=none",
                "--suppress-health-check=all",
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert fuzzing.returncode == 0, fuzzing.stdout + fuzzing.stderr


if __name__ == "__main__":
    current = create_app(Backends(Settings())).openapi()
    SNAPSHOT.write_text(json.dumps(current, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
