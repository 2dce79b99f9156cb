"""Turning pydantic's errors into JSON pointers, with messages in the terms of JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from neuroreel_engine.errors import InputError

Path = tuple[str | int, ...]
Schema = Mapping[str, Any]  # a pydantic core schema

MAX_ERRORS = 100
MAX_DETAIL = 1000
ERRORS_IN_SUMMARY = 5

SHOULD_BE = "Input should be "
IN_JSON_TERMS = {
    "list_type": SHOULD_BE + "an array",
    "tuple_type": SHOULD_BE + "an array",
    "dict_type": SHOULD_BE + "an object",
    "model_type": SHOULD_BE + "an object",
    "model_attributes_type": SHOULD_BE + "an object",
    "missing": "This field is required",
    "union_tag_not_found": "This field is required",
}


class FieldError(NamedTuple):
    pointer: str
    detail: str


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def field_errors(error: ValidationError, schema: Schema, prefix: str = "") -> list[FieldError]:
    """List each wrong field once, although pydantic gives an error for each choice of a union.

    `schema` is the `core_schema` of the adapter that raised the error. `prefix` starts pointers.
    """
    definitions = {entry["ref"]: entry for entry in schema.get("definitions", [])}
    messages: dict[str, str] = {}
    for details in error.errors(include_url=False, include_input=False)[:MAX_ERRORS]:
        path, parent = next(_follow(schema, details["loc"], definitions), (details["loc"], {}))
        below, message = _explain(details, parent)
        place = prefix + pointer(path) + below
        if messages.setdefault(place, message) != message:
            messages[place] += ", or " + message.removeprefix(SHOULD_BE)
    # Keep the deepest errors: the union choice that matched furthest is the one the user meant.
    return [
        FieldError(pointer=place, detail=_sentence(message[:MAX_DETAIL]))
        for place, message in messages.items()
        if not any(other.startswith(place + "/") for other in messages)
    ]


def summary(errors: Sequence[tuple[str | None, str]]) -> str:
    """Join the first few errors, each a place and a detail, into one message."""
    shown = errors[:ERRORS_IN_SUMMARY]
    text = " ".join(f"{place}: {detail}" if place else detail for place, detail in shown)
    return text + (' More are listed in "errors".' if len(errors) > len(shown) else "")


def _sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")


def _follow(
    schema: Schema, location: Path, definitions: Mapping[str, Schema]
) -> Iterator[tuple[Path, Schema]]:
    """Yield the location without its union tags, and the schema of the value's container.

    Only the schema can tell a tag from a field: both may be called "points".
    """
    if not location:
        yield (), {}
        return
    step, rest = location[0], location[1:]
    match schema["type"], step:
        case "definition-ref", _:
            yield from _follow(definitions[schema["schema_ref"]], location, definitions)
        case "tagged-union", _ if step in schema["choices"]:
            yield from _follow(schema["choices"][step], rest, definitions)
        case "union", _:
            for choice in schema["choices"]:
                unlabeled = choice[0] if isinstance(choice, tuple) else choice
                yield from _follow(unlabeled, rest, definitions)
        case ("model-fields" | "dict", str()) | ("list" | "tuple", int()):
            if not rest:
                yield (step,), schema
            elif member := _member(schema, step):
                for path, parent in _follow(member, rest, definitions):
                    yield (step, *path), parent
        case _ if "schema" in schema:  # a model, a default or a validator around another schema
            yield from _follow(schema["schema"], location, definitions)


def _member(container: Schema, step: Any) -> Any:
    match container["type"]:
        case "model-fields":
            return container["fields"].get(step)
        case "tuple":
            return container["items_schema"][: step + 1][-1]
    return container.get("items_schema") or container.get("values_schema")


def _explain(details: ErrorDetails, parent: Schema) -> tuple[str, str]:
    """Return the wrong field's pointer, relative to the error's location, and the message."""
    kind, context = details["type"], details.get("ctx", {})
    message = IN_JSON_TERMS.get(kind, re.sub("^(Tuple|List) ", "The array ", details["msg"]))
    match kind:
        case "value_error":
            error = context["error"]
            return error.pointer if isinstance(error, InputError) else "", str(error)
        case "extra_forbidden":
            name, fields = str(details["loc"][-1]), list(parent.get("fields", ()))
            guesses = get_close_matches(name, fields, n=1)
            advice = f'Did you mean "{guesses[0]}"?' if guesses else f"Use {', '.join(fields)}"
            return "", f'There is no field "{name}". {advice}'
        case "union_tag_invalid" | "union_tag_not_found":
            if field := re.fullmatch(r"'(\w+)'", context["discriminator"]):
                tags = context.get("expected_tags")
                return f"/{field[1]}", f"{SHOULD_BE}one of {tags}" if tags else message
            return "", details["msg"]
    return "", message
