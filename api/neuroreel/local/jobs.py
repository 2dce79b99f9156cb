"""One job from its JSON to its output, with its inputs in memory instead of in storage."""

import json
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from neuroreel.errors import JobFailedError
from neuroreel.local.checks import check_references, limits_from_environment, read_spec
from neuroreel.local.process import worker_settings
from neuroreel.python_specs import File
from neuroreel_engine.context import Context, EarlierJob, JobProgress, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs import MODEL_FILES
from neuroreel_engine.specs.base import JobSpec


@dataclass(frozen=True)
class JobRecord:
    """What a later job may read of a finished one. Only training leaves a model and uploads."""

    spec: JobSpec
    model: bytes = b""
    uploads: dict[str, Upload] = field(default_factory=dict)


@dataclass
class Inputs:
    """The files and earlier jobs that one spec names. Adding one returns its new id."""

    uploads: dict[str, Upload] = field(default_factory=dict)
    jobs: dict[str, EarlierJob] = field(default_factory=dict)

    def add_file(self, file: File) -> str:
        upload_id = f"upload_{uuid4().hex}"
        with file.open() as content:
            self.uploads[upload_id] = Upload(file.name, content.read())
        return upload_id

    def add_job(self, record: JobRecord) -> str:
        job_id = f"job_{uuid4().hex}"
        self.jobs[job_id] = EarlierJob(record.spec, record.model)
        self.uploads |= record.uploads
        return job_id


def run_job(
    body: bytes, inputs: Inputs, progress: JobProgress
) -> tuple[dict[str, Any], dict[str, bytes], JobRecord]:
    """Return the result, the artifacts and the record for later jobs."""
    limits = limits_from_environment()
    spec = read_spec(body, limits)
    check_references(spec, inputs.uploads, inputs.jobs)
    context = Context(uploads=inputs.uploads, jobs=inputs.jobs, progress=progress, limits=limits)
    with worker_settings() as run_engine:
        try:
            output = run_engine(spec, context)
        except InputError as error:
            fields = {error.pointer: str(error)} if error.pointer else {}
            raise JobFailedError(str(error), fields) from None
    if spec.kind in MODEL_FILES:
        record = JobRecord(spec, output.artifacts[MODEL_FILES[spec.kind]], inputs.uploads)
    else:
        record = JobRecord(spec)
    return json.loads(output.result.model_dump_json()), output.artifacts, record
