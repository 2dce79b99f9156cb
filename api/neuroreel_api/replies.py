"""The JSON replies. Class names and docstrings here are published in the OpenAPI document."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from neuroreel_api.problems import Problem, Reply
from neuroreel_workers import records


class Progress(Reply):
    stage: str
    """What the job is doing, in a word or two."""
    fraction: float
    """The share of the whole job that is done, from 0 to 1."""


class Artifact(Reply):
    """A file that a job made."""

    name: str
    media_type: str
    size: int
    sha256: str
    url: str
    """Root-relative and stable. It needs no key: whoever has it can read this one file."""

    @classmethod
    def of(cls, artifact: records.Artifact) -> Self:
        url = f"/v1/artifacts/{artifact.token}/{artifact.name}"
        return cls(**vars(artifact), media_type=artifact.media_type, url=url)


class Delivery(Reply):
    """How a webhook stands."""

    status: Literal["waiting", "pending", "delivered", "failed"] = Field(validation_alias="state")
    """`waiting` until the work is done, then `pending` until it is delivered or given up."""
    attempts: int
    last_error: str | None


class JobSummary(Reply):
    """A job without its spec and result."""

    id: str
    kind: str
    name: str | None
    batch: str | None
    """The id of the batch that the job came in."""
    status: records.Status
    done: bool
    """Whether the status is final."""
    progress: Progress
    attempts: int
    """How often a worker has started the job."""
    error: Problem | None
    artifacts: list[Artifact]
    webhook: Delivery | None
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None

    @classmethod
    def of(cls, job: records.JobSummary) -> Self:
        derived = {
            "batch": job.batch_id,
            "done": job.done,
            "progress": job,
            "error": job.error and job.error.as_problem(),
            "artifacts": [Artifact.of(artifact) for artifact in job.artifacts],
        }
        return cls.model_validate(vars(job) | derived)


class Job(JobSummary):
    spec: dict[str, Any]
    """As sent, with every default filled in. A large part is given as its `sha256` and `size`."""
    result: dict[str, Any] | None


class JobPage(Reply):
    items: list[JobSummary]
    """The newest come first."""
    next_cursor: str | None
    """Pass it as `cursor` to get the next page. Null on the last."""


class ProgressEvent(Reply):
    """The data of a `progress` event."""

    id: str
    status: records.Status
    progress: Progress


class Counts(Reply):
    """How many jobs have each status."""

    queued: int = 0
    running: int = 0
    succeeded: int = 0
    failed: int = 0
    canceled: int = 0


class Batch(Reply):
    id: str
    done: bool
    """Whether every job is done."""
    counts: Counts
    job_ids: list[str]
    """In the order sent."""
    webhook: Delivery | None
    created_at: datetime
    completed_at: datetime | None


class Upload(Reply):
    id: str
    name: str
    size: int
    sha256: str


class UploadPage(Reply):
    items: list[Upload]
    """The newest come first."""
    next_cursor: str | None
    """Pass it as `cursor` to get the next page. Null on the last."""
