"""What every job spec has in common."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, JsonValue

from neuroreel_engine.limits import Limits

Seed = Annotated[int, Field(ge=0, lt=2**53)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]

# The service echoes `metadata` whole with every reading of a job, and so refuses more than this.
MAX_METADATA_BYTES = 16 * 1024


class Value(BaseModel):
    """An immutable part of a spec or a result. Unknown fields and NaN are refused."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
    )


class UploadedFile(Value):
    upload: Id
    """The id of an upload."""


class Webhook(Value):
    url: HttpUrl
    """Where to post once the work is done. The operator must have listed its host."""


@dataclass(frozen=True)
class Reference:
    """An upload or an earlier job that a spec needs."""

    id: str
    pointer: str
    job_kind: str | None = None  # None for an upload
    with_uploads: bool = False  # Whether the uploads of that job are read again.


class JobSpec(Value):
    """The fields of every kind of job. Each kind adds `outputs` and its own."""

    kind: str
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """A label of your own. `neuroreel run` names the job's folder after it."""
    seed: Seed = 0
    """The same spec and seed give the same bytes."""
    metadata: dict[str, JsonValue] = Field(default_factory=dict)
    """Anything of your own, echoed with the job. The service takes 16 KiB, as compact JSON."""
    webhook: Webhook | None = None
    """Be told when the job is done."""

    def references(self) -> list[Reference]:
        """List the uploads and the earlier jobs that this spec names."""
        return []

    def check_limits(self, limits: Limits) -> None:
        """Raise `InputError` if the spec alone shows that the job is too large."""
        raise NotImplementedError
