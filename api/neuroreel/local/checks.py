"""The checks that the service makes before it accepts a job, raising the client's errors."""

import json
import os
from collections.abc import Mapping

from pydantic import ValidationError

from neuroreel.errors import InvalidRequestError, NeuroreelError, NotFoundError
from neuroreel_engine.context import EarlierJob, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs import SPEC
from neuroreel_engine.specs.base import JobSpec
from neuroreel_engine.specs.strict_json import check_json
from neuroreel_engine.specs.validation import field_errors, summary


def limits_from_environment() -> Limits:
    """Read `NEUROREEL_MAX_ROWS` and the others. An empty variable means the default."""
    variables = {name: f"NEUROREEL_{name.upper()}" for name in Limits.model_fields}
    values = {name: os.environ.get(variable) for name, variable in variables.items()}
    try:
        return Limits.model_validate({name: value for name, value in values.items() if value})
    except ValidationError as error:
        lines = (f"{variables[str(each['loc'][0])]}: {each['msg']}." for each in error.errors())
        raise NeuroreelError("\n".join(lines)) from None


def read_spec(body: bytes, limits: Limits) -> JobSpec:
    document = json.loads(body)
    try:
        check_json(document)
        spec = SPEC.validate_python(document)
        spec.check_limits(limits)
    except ValidationError as error:
        errors = field_errors(error, SPEC.core_schema)
        fields = {pointer: message for pointer, message in errors if pointer}
        raise InvalidRequestError(summary(errors), 422, fields) from None
    except InputError as error:
        raise InvalidRequestError.at(error.pointer, str(error)) from None
    if spec.webhook:
        message = "Only a service sends webhooks. Leave this field out, or use a Client."
        raise InvalidRequestError.at("/webhook/url", message)
    return spec


def check_references(
    spec: JobSpec, uploads: Mapping[str, Upload], jobs: Mapping[str, EarlierJob]
) -> None:
    """Refuse an id that only a service could know, and an earlier run of the wrong kind."""
    for reference in spec.references():
        noun, known = ("job", jobs) if reference.job_kind else ("upload", uploads)
        if reference.id not in known:
            raise NotFoundError.at(reference.pointer, f'There is no {noun} "{reference.id}".', 404)
        if reference.job_kind and (kind := jobs[reference.id].spec.kind) != reference.job_kind:
            message = f"This run is of kind {kind}. Give one of kind {reference.job_kind}."
            raise InvalidRequestError.at(reference.pointer, message)
