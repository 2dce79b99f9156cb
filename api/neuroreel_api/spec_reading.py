"""From a request's bytes to jobs that are ready to be queued."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process, to_thread
from pydantic import Field, SkipValidation, TypeAdapter, ValidationError

from neuroreel_api.json_parsing import parse
from neuroreel_api.problems import Cause, Refusal
from neuroreel_engine.errors import InputError
from neuroreel_engine.specs import SPEC, Spec
from neuroreel_engine.specs.base import Value, Webhook
from neuroreel_engine.specs.validation import field_errors
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.prepared_specs import PreparedSpec, prepare

Parsed = TypeVar("Parsed")

# Parsing and validating hold the GIL throughout, so a thread would still block other requests.
OWN_PROCESS_BYTES = 128 * 1024
# A parsed body takes many times its size in memory, so few are parsed at once.
PROCESSES = CapacityLimiter(2)


class BatchRequest(Value):
    """Jobs that are accepted whole or not at all."""

    # Each is validated by itself, after the limit on their number is checked.
    jobs: Annotated[list[SkipValidation[Spec]], Field(min_length=1)]
    """The specs."""
    webhook: Webhook | None = None
    """Be told when every job is done."""


BATCH_REQUEST = TypeAdapter(BatchRequest)


@dataclass(frozen=True)
class PreparedBatch:
    jobs: list[PreparedSpec]
    webhook_url: str | None


async def read_in_background(
    read: Callable[[bytes, Settings], Parsed], body: bytes, settings: Settings
) -> Parsed:
    """Run `read_job` or `read_batch` where it cannot block other requests."""
    if len(body) < OWN_PROCESS_BYTES:
        return await to_thread.run_sync(read, body, settings)
    try:
        return await to_process.run_sync(
            _without_gc, read, body, settings, cancellable=True, limiter=PROCESSES
        )
    except BrokenWorkerProcess as error:
        raise Refusal(503, "The process that read the body died. Nothing was queued.") from error


def _without_gc(
    read: Callable[[bytes, Settings], Parsed], body: bytes, settings: Settings
) -> Parsed:
    """Pause Python's cycle collector. JSON has no cycles, and the search doubles the time."""
    gc.disable()
    try:
        return read(body, settings)
    finally:
        gc.enable()


def read_job(body: bytes, settings: Settings) -> PreparedSpec:
    return _prepare(parse(body), settings, "")


def read_batch(body: bytes, settings: Settings) -> PreparedBatch:
    batch = _validate(BATCH_REQUEST, parse(body), "")
    settings.enforce("max_batch_jobs", len(batch.jobs), "/jobs")
    specs = [_prepare(job, settings, f"/jobs/{index}") for index, job in enumerate(batch.jobs)]
    return PreparedBatch(specs, str(batch.webhook.url) if batch.webhook else None)


def _prepare(document: Any, settings: Settings, place: str) -> PreparedSpec:
    spec = _validate(SPEC, document, place)
    try:
        return prepare(spec, settings.limits)
    except InputError as error:
        raise Refusal.at(place + error.pointer, str(error)) from None


def _validate(adapter: TypeAdapter[Parsed], document: Any, place: str) -> Parsed:
    try:
        return adapter.validate_python(document)
    except ValidationError as error:
        wrong = field_errors(error, adapter.core_schema, place)
        raise Refusal.because([Cause.model_validate(field) for field in wrong]) from None
