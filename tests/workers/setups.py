"""Fixtures that run a test on the embedded back ends, and again on the real ones."""

from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path

import boto3
import pytest

from neuroreel_engine.specs import SPEC
from neuroreel_workers.records import Artifact
from neuroreel_workers.settings import Settings
from neuroreel_workers.store import attempts, jobs, submissions
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.migrations import migrate
from neuroreel_workers.store.prepared_specs import prepare
from tests.servers import real_servers

SETUPS = ["embedded", "real"]
SECRET = "whsec_c2V2ZW50ZWVuIGJ5dGVzIG9yIG1vcmUsIHBsZWFzZQ=="
QUICK = {"kind": "hopfield.recall", "outputs": ["states.npy"]}


@pytest.fixture(scope="session")
def servers():
    with real_servers() as started:
        yield started


@contextmanager
def empty_place(request, folder):
    """Give the settings that say where an empty service is. Child processes can reach it too."""
    with pytest.MonkeyPatch.context() as patch:
        urls = {}
        if request.param == "real":
            servers = request.getfixturevalue("servers")
            urls = servers.fresh_settings()
            for name, value in servers.s3.env.items():
                patch.setenv(name, value)
        yield {"data_dir": folder, **urls}


@pytest.fixture(params=SETUPS)
def place(request, tmp_path):
    with empty_place(request, tmp_path) as where:
        yield where


@contextmanager
def opened(place, **settings):
    chosen = {"webhook_hosts": "127.0.0.1", "webhook_secrets": f"ada:{SECRET}"} | place | settings
    migrate(Settings(**chosen))
    with closing(Backends(Settings(**chosen))) as started:
        yield started


@pytest.fixture
def backends(place):
    with opened(place) as started:
        yield started


def prepared(**fields):
    return prepare(SPEC.validate_python(fields if "kind" in fields else QUICK | fields), Settings())


def submit(backends, owner="ada", key=None, **fields):
    return submissions.submit_job(backends, owner, prepared(**fields), key)


def submit_batch(backends, count, owner="ada", **options):
    return submissions.submit_batch(backends, owner, [prepared()] * count, **options)


def write_artifact(backends, attempt, name="model.json", data=b"{}"):
    key = f"{attempt.folder}/{name}"
    backends.storage.put(key, BytesIO(data))
    return Artifact(name, len(data), "0" * 64, jobs.new_token(attempt.job_id), key)


def finish_next(backends):
    """Take a worker's steps for the next job, and return that job."""
    attempt = attempts.claim(backends).attempt
    attempts.succeed(backends, attempt, "{}", [write_artifact(backends, attempt)])
    return jobs.read(backends, attempt.owner, attempt.job_id)


def stored_keys(settings):
    """List the storage without the code under test."""
    if not settings.storage_url:
        root = Path(settings.data_dir, "objects")
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    bucket, prefix = settings.storage_url.removeprefix("s3://").split("/")
    with closing(boto3.Session().client("s3")) as client:
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        found = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
    return {key.removeprefix(f"{prefix}/") for key in found}
