"""The parts of the OpenAPI document that FastAPI cannot see.

The routes read their own bodies and pass stored results on as they are, so no signature names the
specs or the results.
"""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import FastAPI
from pydantic import Field, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core.core_schema import TaggedUnionSchema

from neuroreel_api import openapi_examples, replies
from neuroreel_api.problems import Reply, documented
from neuroreel_api.spec_reading import BATCH_REQUEST
from neuroreel_engine.specs import RESULTS, SPEC
from neuroreel_engine.specs.base import Value

Json = dict[str, Any]

REFERENCE = "#/components/schemas/{model}"
BINARY = {"schema": {"type": "string", "format": "binary"}}

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(RESULTS)]


class WebhookSubject(Reply):
    id: str
    """The id of the job or the batch."""
    status: Literal["succeeded", "failed", "canceled"]


class WebhookEvent(Reply):
    """Signed as Standard Webhooks specifies."""

    type: str
    """`job.` or `batch.`, then the status."""
    timestamp: datetime
    data: WebhookSubject


class _SchemaGenerator(GenerateJsonSchema):
    def tagged_union_schema(self, schema: TaggedUnionSchema) -> Json:
        union = super().tagged_union_schema(schema)
        # One list may fit several choices, as units are also gray levels. `oneOf` would refuse it.
        if sum(choice.get("type") == "array" for choice in union["oneOf"]) > 1:
            union["anyOf"] = union.pop("oneOf")
        return union


def _reference(name: str) -> Json:
    return {"$ref": REFERENCE.format(model=name)}


def _json(name: str, **more: Json) -> Json:
    return {"application/json": {"schema": _reference(name), **more}}


def _body(name: str, **more: Json) -> Json:
    return {"requestBody": {"required": True, "content": _json(name, **more)}}


SPEC_BODY = _body("Spec", examples=openapi_examples.SPEC_EXAMPLES)
BATCH_BODY = _body("BatchRequest", examples=openapi_examples.BATCH_EXAMPLES)
JOB = {"description": "The job", "content": _json("Job")}
WHOLE_SPEC = {"description": "The spec", "content": _json("Spec")}
BATCH = {"description": "The batch", "content": _json("Batch")}


def submitted(work: Json) -> dict[int | str, Json]:
    """Describe the replies to a submit."""
    location = {"Location": {"description": "Where to read it", "schema": {"type": "string"}}}
    retry = {"Retry-After": {"description": "Seconds to leave it", "schema": {"type": "integer"}}}
    return {
        200: work | {"description": f"{work['description']}, done", "headers": location},
        202: work
        | {"description": f"{work['description']}, accepted", "headers": location | retry},
        **documented(400, 404, 408, 409, 413, 415, 422, 429, 507),
    }


def complete(app: FastAPI) -> None:
    """Make `app.openapi()` give the whole document. It is built when it is first asked for."""
    partial = app.openapi

    def whole() -> Json:
        document = partial()
        if "webhooks" not in document:
            document["components"]["schemas"] |= _schemas()
            document["webhooks"] = {"done": {"post": _webhook()}}
            for name in ("HTTPValidationError", "ValidationError"):
                del document["components"]["schemas"][name]
            for operations in document["paths"].values():
                for operation in operations.values():
                    operation["responses"] = _corrected(operation["responses"])
        return document

    app.openapi = whole  # type: ignore[method-assign]


def _corrected(responses: Json) -> Json:
    """Correct two things that FastAPI adds, and put the statuses in order."""
    # It adds a 422 of its own, which is never sent.
    if "application/json" in responses.get("422", {}).get("content", {}):
        del responses["422"]
    # `itemSchema` is not in OpenAPI 3.1, where tools take a stream's `schema` to be an event's.
    if stream := responses.get("200", {}).get("content", {}).get("text/event-stream"):
        stream["schema"] = stream.pop("itemSchema")
    return dict(sorted(responses.items()))


def _typed_job(kind: str, result: type[Value]) -> type[replies.Job]:
    fields: Json = {"kind": Literal[kind], "result": result | None}
    return create_model(
        result.__name__.removesuffix("Result") + "Job",
        __base__=replies.Job,
        __doc__=f"A job of the kind `{kind}`.",
        **fields,
    )


def _schemas() -> Json:
    typed_jobs = [_typed_job(kind, result) for kind, result in RESULTS.items()]
    any_job: Any = Annotated[reduce(or_, typed_jobs), Field(discriminator="kind")]
    roots: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("Spec", "validation", SPEC),
        ("BatchRequest", "validation", BATCH_REQUEST),
        ("Job", "serialization", TypeAdapter(any_job)),
        *(
            (reply.__name__, "serialization", TypeAdapter(reply))
            for reply in (replies.Batch, replies.ProgressEvent, WebhookEvent)
        ),
    ]
    top, shared = TypeAdapter.json_schemas(
        roots, ref_template=REFERENCE, schema_generator=_SchemaGenerator
    )
    schemas: Json = {name: schema for (name, _), schema in top.items()} | shared["$defs"]
    schemas["BatchRequest"]["properties"]["jobs"]["items"] = _reference("Spec")
    return schemas


def _webhook() -> Json:
    return {
        "operationId": "receive_webhook",
        "summary": "A job or a batch is done",
        "parameters": [
            {"name": name, "in": "header", "required": True, "schema": {"type": "string"}}
            for name in ("webhook-id", "webhook-timestamp", "webhook-signature")
        ],
        "responses": {"2XX": {"description": "Received. After any other reply it is sent again."}},
        **_body("WebhookEvent"),
    }
