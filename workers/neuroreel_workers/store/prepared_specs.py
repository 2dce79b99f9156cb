"""A spec, made ready to store. This is the costly part of a submit, and it needs no back end."""

import hashlib
import json
from dataclasses import dataclass

from pydantic import BaseModel
from pydantic_core import to_json

from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import JobSpec, Reference

LARGE_SPEC_BYTES = 16 * 1024
LARGE_PART_BYTES = 2 * 1024


@dataclass(frozen=True)
class PreparedSpec:
    kind: str
    name: str | None
    webhook_url: str | None
    references: tuple[Reference, ...]
    sha256: str  # Covers only the fields that were sent, so that new defaults do not change it.
    shown_json: str  # The spec as the job shows it, with large parts replaced by digests.
    large_spec: bytes | None  # The whole spec, if `shown_json` leaves anything out.


def prepare(spec: JobSpec, limits: Limits) -> PreparedSpec:
    """Raise `InputError` if the spec is past a limit."""
    spec.check_limits(limits)
    whole = to_json(spec)
    large = len(whole) > LARGE_SPEC_BYTES
    sent = spec.model_dump_json(exclude_unset=True, exclude={"metadata"})
    sent += json.dumps(spec.metadata, sort_keys=True)
    return PreparedSpec(
        kind=spec.kind,
        name=spec.name,
        webhook_url=str(spec.webhook.url) if spec.webhook else None,
        references=tuple(spec.references()),
        sha256=hashlib.sha256(sent.encode()).hexdigest(),
        shown_json=(to_json(_shortened(spec)) if large else whole).decode(),
        large_spec=whole if large else None,
    )


def _shortened(spec: JobSpec) -> dict[str, object]:
    return {name: _shrink(value) for name, value in spec} | {"metadata": spec.metadata}


def _shrink(value: object) -> object:
    """Replace the large arrays and strings within a value by their digests."""
    if isinstance(value, BaseModel | dict):
        return {name: _shrink(part) for name, part in dict(value).items()}
    encoded = to_json(value)
    if len(encoded) <= LARGE_PART_BYTES:
        return value
    return {"sha256": hashlib.sha256(encoded).hexdigest(), "size": len(encoded)}
