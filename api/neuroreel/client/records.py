"""Snapshots of jobs, batches and uploads, as the service returns them."""

import io
import json
from contextlib import closing
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, TypeVar

from neuroreel.errors import JobFailedError, NotFoundError
from neuroreel.previews import EXPLORER, PREVIEW_TYPES, embedded_explorer, embedded_preview

Json = dict[str, Any]
Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Record = TypeVar("Record", "Artifact", "Batch", "Job", "ProgressSnapshot", "Upload")


def build(record: type[Record], document: Json) -> Record:
    """Make a record from JSON. Unknown fields are ignored, since a newer service may add some."""
    return record(**{each.name: document[each.name] for each in fields(record)})


def messages_by_pointer(problem: Json) -> dict[str, str]:
    entries = problem.get("errors", [])
    return {entry["pointer"]: entry["detail"] for entry in entries if entry.get("pointer")}


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Batch:
    id: str
    done: bool
    counts: dict[Status, int]
    job_ids: list[str] = field(repr=False)


@dataclass(frozen=True)
class ProgressSnapshot:
    stage: str
    fraction: float


@dataclass(frozen=True)
class Artifact:
    name: str
    media_type: str
    size: int
    sha256: str = field(repr=False)
    url: str = field(repr=False)


@dataclass(frozen=True)
class Job:
    """`spec` and `result` are None in a listing. `document` is the whole reply, as JSON."""

    id: str
    kind: str
    name: str | None
    status: Status
    done: bool = field(repr=False)
    progress: ProgressSnapshot = field(repr=False)
    spec: Json | None = field(repr=False)
    result: Json | None = field(repr=False)
    error: Json | None = field(repr=False)
    artifacts: list[Artifact]
    created_at: datetime = field(repr=False)
    document: Json = field(repr=False)
    service_url: str = field(repr=False)

    @classmethod
    def parse(cls, document: Json, service_url: str) -> "Job":
        parsed = {
            "progress": build(ProgressSnapshot, document["progress"]),
            "artifacts": [build(Artifact, artifact) for artifact in document["artifacts"]],
            "created_at": datetime.fromisoformat(document["created_at"]),
            "document": document,
            "service_url": service_url,
        }
        return build(Job, {"spec": None, "result": None} | document | parsed)

    @property
    def failure(self) -> str:
        """Why there is no result."""
        return self.error["detail"] if self.error else f"The job is {self.status}."

    def raise_unless_succeeded(self) -> None:
        if self.status != "succeeded":
            raise JobFailedError(self.failure, messages_by_pointer(self.error or {}), self)

    @property
    def previews(self) -> list[Artifact]:
        """The artifacts that a browser can show, animations first."""
        shown = [artifact for artifact in self.artifacts if artifact.media_type in PREVIEW_TYPES]
        return sorted(shown, key=lambda artifact: PREVIEW_TYPES.index(artifact.media_type))

    def artifact(self, name: str) -> Artifact:
        for artifact in self.artifacts:
            if artifact.name == name:
                return artifact
        names = ", ".join(artifact.name for artifact in self.artifacts)
        reason = f"It has {names}." if names else self.failure
        raise NotFoundError(f'Job {self.id} has no artifact "{name}". {reason}', 404, {})

    def to_json(self) -> str:
        return json.dumps(self.document, indent=2, ensure_ascii=False)

    def _repr_html_(self) -> str | None:
        """Show the main picture in a notebook, or the explorer if the job made one."""
        picture = "".join(
            embedded_preview(each.name, each.media_type, self._fetch(each))
            for each in self.previews[:1]
        )
        if any(each.name == EXPLORER for each in self.artifacts):
            return embedded_explorer(self._fetch(self.artifact(EXPLORER)), picture)
        return picture or None

    def _fetch(self, artifact: Artifact) -> bytes:
        from neuroreel.client.connection import Connection  # httpx is slow to import.

        data = io.BytesIO()
        with closing(Connection(self.service_url, key=None, retry_seconds=0)) as connection:
            connection.fetch(artifact.url, artifact.sha256, data)
        return data.getvalue()
