"""Jobs, batches and uploads as frozen values."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self, get_args

from pydantic import JsonValue

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.outputs import media_type

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
STATUSES: tuple[Status, ...] = get_args(Status)
UNFINISHED: tuple[Status, ...] = ("queued", "running")

FailureCode = Literal[
    "invalid-input",
    "time-limit",
    "out-of-memory",
    "storage-full",
    "backend-error",
    "worker-lost",
    "internal-error",
]
# The status and the title of each, as a problem.
FAILURES: dict[FailureCode, tuple[int, str]] = {
    "invalid-input": (422, "The input cannot work"),
    "time-limit": (422, "The job ran out of time"),
    "out-of-memory": (422, "The job ran out of memory"),
    "storage-full": (507, "The storage is full"),
    "backend-error": (502, "The storage or the database refused the job"),
    "worker-lost": (500, "The job's workers kept dying"),
    "internal-error": (500, "The service has a fault"),
}


@dataclass(frozen=True)
class Failure:
    code: FailureCode
    detail: str
    pointer: str = ""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Say why the engine raised this error."""
        if isinstance(error, InputError):
            return cls("invalid-input", str(error), error.pointer)
        if isinstance(error, MemoryError):
            return cls("out-of-memory", "The job ran out of memory. Ask for less.")
        fault = f"The job met a fault in Neuroreel ({type(error).__name__})."
        return cls("internal-error", f"{fault} The log has the details.")

    @classmethod
    def out_of_time(cls, seconds: float) -> Self:
        advice = "Ask for less, or raise NEUROREEL_MAX_JOB_SECONDS."
        return cls("time-limit", f"The job was stopped after {seconds:g} seconds. {advice}")

    def as_problem(self) -> dict[str, Any]:
        """Return the job's `error`, in the form of RFC 9457."""
        status, title = FAILURES[self.code]
        cause = {"pointer": self.pointer, "parameter": None, "detail": self.detail}
        return {
            "type": f"urn:neuroreel:failure:{self.code}",
            "title": title,
            "status": status,
            "detail": self.detail,
            "errors": [cause] if self.pointer else [],
        }


@dataclass(frozen=True)
class Artifact:
    name: str
    size: int
    sha256: str
    token: str  # Whoever has it may read this artifact, and no other.
    key: str  # Its place in storage.

    @property
    def media_type(self) -> str:
        return media_type(self.name)


@dataclass(frozen=True)
class Delivery:
    """The state of a webhook. It is `waiting` until the work is done."""

    state: Literal["waiting", "pending", "delivered", "failed"]
    attempts: int
    last_error: str | None


@dataclass(frozen=True)
class JobSummary:
    id: str
    kind: str
    name: str | None
    batch_id: str | None
    status: Status
    stage: str  # The job's phase. SQL and JSON call it "stage".
    fraction: float
    attempts: int
    error: Failure | None
    artifacts: tuple[Artifact, ...]
    webhook: Delivery | None
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None

    @property
    def done(self) -> bool:
        return self.status not in UNFINISHED


@dataclass(frozen=True)
class Job(JobSummary):
    spec: dict[str, JsonValue]  # Large parts are replaced by their `sha256` and `size`.
    result: dict[str, JsonValue] | None


@dataclass(frozen=True)
class JobListing:
    items: tuple[JobSummary, ...]
    next_cursor: str | None


@dataclass(frozen=True)
class Batch:
    id: str
    counts: dict[Status, int]
    job_ids: tuple[str, ...]
    webhook: Delivery | None
    created_at: datetime
    completed_at: datetime | None

    @property
    def done(self) -> bool:
        return self.completed_at is not None


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class UploadListing:
    items: tuple[Upload, ...]
    next_cursor: str | None


@dataclass(frozen=True)
class Readiness:
    database: bool
    storage: bool
    workers: int  # Worker processes that are ready for jobs.
