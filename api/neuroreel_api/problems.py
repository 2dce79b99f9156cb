"""Every error as an RFC 9457 problem."""

import errno
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from http import HTTPStatus
from typing import Any, Self

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.validation import summary
from neuroreel_workers import errors

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
FILES_FOR_A_REQUEST = 8

STATUS_OF: dict[type[Exception], int] = {
    InputError: 422,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.KeyReused: 422,
    errors.QueueFull: 429,
    errors.StorageFull: 507,
    errors.Unavailable: 503,
}
HEADERS_OF = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}
# RFC 9110's names, where they differ between releases of Python.
TITLES = {413: "Content Too Large", 416: "Range Not Satisfiable", 422: "Unprocessable Content"}


class Reply(BaseModel):
    """A part of a reply. Every field is always there."""

    model_config = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
        from_attributes=True,
    )

    def response(self, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
        return Response(self.model_dump_json(), status, headers, "application/json")


class Cause(Reply):
    """One thing that is wrong with a request."""

    pointer: str | None = None
    """The JSON pointer of the value in the body, such as `/view/width`."""
    parameter: str | None = None
    """The name of the query parameter, header or form field."""
    detail: str
    """What is wrong with it."""


class Problem(Reply):
    """Why a request was refused, or why a job failed (RFC 9457)."""

    type: str = "about:blank"
    """For a failed job, a URN that names the kind of failure."""
    title: str
    status: int
    detail: str
    """What was wrong, where, and what to do. Fit to show as it is."""
    errors: list[Cause] = []
    """The fields to blame, if there are any."""


class Refusal(Exception):
    """Ends a request with a problem."""

    def __init__(
        self,
        status: int,
        detail: str,
        causes: Sequence[Cause] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, detail, causes, headers)
        self.status, self.detail, self.causes, self.headers = status, detail, causes, headers

    @classmethod
    def because(cls, causes: Sequence[Cause], status: int = 422) -> Self:
        detail = summary([(cause.pointer or cause.parameter, cause.detail) for cause in causes])
        return cls(status, detail, causes)

    @classmethod
    def at(cls, pointer: str, detail: str, status: int = 422) -> Self:
        return cls.because([Cause(pointer=pointer, detail=detail)], status)

    def response(self) -> Response:
        problem = Problem(
            title=title_of(self.status),
            status=self.status,
            detail=self.detail,
            errors=list(self.causes),
        )
        headers = {**HEADERS_OF.get(self.status, {}), **(self.headers or {})}
        return Response(problem.model_dump_json(), self.status, headers, MEDIA_TYPE)


def title_of(status: int) -> str:
    return TITLES.get(status) or HTTPStatus(status).phrase


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe the problems that an operation may answer with, for OpenAPI."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": title_of(status), "content": content} for status in statuses}


def answer_errors_with_problems(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        return _as_refusal(request, error).response()

    # An error that only the `Exception` handler catches is also logged, so list the others.
    expected = (Refusal, RequestValidationError, HTTPException, ClientDisconnect, *STATUS_OF)
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, answer)


def _as_refusal(request: Request, error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case errors.Unavailable() | OSError() if _is_out_of_open_files():
            detail = "The service has too many open files. The operator can raise `ulimit -n`."
            log.warning(detail)
            return Refusal(503, detail, headers={"Connection": "close"})
        case InputError() | errors.BackendError():
            status = next(code for kind, code in STATUS_OF.items() if isinstance(error, kind))
            if isinstance(error, errors.BackendError) and status >= 500:
                log.warning(error.with_cause)
            if error.pointer or isinstance(error, InputError):
                return Refusal.at(error.pointer, str(error), status)
            return Refusal(status, str(error))
        case RequestValidationError():
            return Refusal.because([_parameter_cause(details) for details in error.errors()])
        case HTTPException(status_code=404):
            return Refusal(404, "There is nothing at this path. /docs lists the calls.")
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods(request))
            return Refusal(405, f"This path takes only {allowed}.", headers={"Allow": allowed})
        case HTTPException():
            return Refusal(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return Refusal(400, "The body ended early.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return Refusal(507, "The service's disk is full. Nothing was stored.")
    return Refusal(500, "The service has a fault. Its log has the details.")


def _is_out_of_open_files() -> bool:
    """Libraries report this in many ways, most of which seem to blame a back end."""
    try:
        with ExitStack() as opened:
            for _ in range(FILES_FOR_A_REQUEST):
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return False


def _methods(request: Request) -> list[str]:
    """List the methods of every route at this path. Starlette lists only the first route's."""
    routes = [
        route
        for route in iter_route_contexts(request.app.routes)
        if route.methods and route.path_regex.match(request.scope["path"])
    ]
    # A path without a route is a static file.
    return sorted({method for route in routes for method in route.methods or ()}) or ["GET"]


def _parameter_cause(details: Mapping[str, Any]) -> Cause:
    unknown = details["type"] == "extra_forbidden"
    detail = "There is no such parameter" if unknown else details["msg"]
    return Cause(parameter=details["loc"][1], detail=f"{detail}.")
