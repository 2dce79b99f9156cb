"""Reading a request's body, and no more of it than is allowed."""

import unicodedata
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Annotated, NoReturn

from fastapi import Depends, Header, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from neuroreel_api.authentication import Caller
from neuroreel_api.problems import Cause, Refusal
from neuroreel_workers.settings import Settings

MULTIPART_FRAMING_BYTES = 16 * 1024
MAX_NAME_LENGTH = 255


async def _json_body(request: Request, owner: Caller) -> bytes:
    _expect(request, "application/json")
    chunks = _limited(request, owner.backends.settings, "max_body_bytes")
    return b"".join([chunk async for chunk in chunks])


async def _uploaded_file(request: Request, owner: Caller) -> AsyncIterator[UploadFile]:
    """Spool the one file of a form to a temporary file, which lasts as long as the request."""
    _expect(request, "multipart/form-data")
    settings = owner.backends.settings
    chunks = _limited(request, settings, "max_upload_bytes", MULTIPART_FRAMING_BYTES)
    try:
        form = await MultiPartParser(request.headers, chunks, max_files=1, max_fields=8).parse()
    except MultiPartException as error:
        raise Refusal(400, f'{error.message} Send one file, in the field "file".') from None
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile) or len(form.multi_items()) > 1:
            detail = "Send one whole file, with a file name, in this field, and no other field."
            raise Refusal.because([Cause(parameter="file", detail=detail)])
        if (file.size or 0) > settings.max_upload_bytes:
            _too_large(settings, "max_upload_bytes")
        yield file
    finally:
        await form.close()


# Both depend on the caller, so that no byte is read from someone who has no key.
JsonBody = Annotated[bytes, Depends(_json_body)]
UploadedFile = Annotated[UploadFile, Depends(_uploaded_file)]

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="Sending the same body with the same key again gives the first job or batch, "
        "and queues nothing.",
    ),
]


def safe_file_name(file: UploadFile) -> str:
    """Return a file's name without folders or control characters, keeping its extension."""
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2]
    printable = "".join(each for each in name if unicodedata.category(each) not in ("Cc", "Cs"))
    return printable[-MAX_NAME_LENGTH:] or "upload"


def _expect(request: Request, media_type: str) -> None:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
        raise Refusal(415, f'Send the body with "Content-Type: {media_type}".')


async def _limited(
    request: Request, settings: Settings, limit: str, allowance: int = 0
) -> AsyncGenerator[bytes, None]:
    room = getattr(settings, limit) + allowance
    if int(request.headers.get("content-length", 0)) > room:
        _too_large(settings, limit)
    async for chunk in request.stream():
        room -= len(chunk)
        if room < 0:
            _too_large(settings, limit)
        yield chunk


def _too_large(settings: Settings, limit: str) -> NoReturn:
    raise Refusal(
        413,
        f"The limit is {getattr(settings, limit):,} {Settings.model_fields[limit].description}. "
        f"Send less, or raise NEUROREEL_{limit.upper()}.",
    )
