"""Reading a request's body, and no more of it than is allowed."""

import asyncio
import unicodedata
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated, NoReturn

from fastapi import Depends, Header, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from neuroreel_api.allowances import Allowance
from neuroreel_api.authentication import Caller
from neuroreel_api.problems import Cause, Refusal
from neuroreel_workers.settings import Settings

MULTIPART_FRAMING_BYTES = 16 * 1024
MAX_NAME_LENGTH = 255
# The bodies in flight may together be this many times as large as one.
LARGEST_BODIES_AT_ONCE = 8
# The start of each body is not counted, so that large ones cannot keep small ones out.
UNCOUNTED_BYTES = 64 * 1024
STALLED_SECONDS = 60


def body_allowances(settings: Settings) -> dict[str, Allowance]:
    refusal = "The service is busy with other large requests. Try again shortly."
    return {
        limit: Allowance(LARGEST_BODIES_AT_ONCE * getattr(settings, limit), refusal)
        for limit in ("max_body_bytes", "max_upload_bytes")
    }


async def _json_body(request: Request, owner: Caller) -> AsyncIterator[bytes]:
    _expect(request, "application/json")
    with _limited(request, owner.backends.settings, "max_body_bytes") as chunks:
        yield b"".join([chunk async for chunk in chunks])


async def _uploaded_file(request: Request, owner: Caller) -> AsyncIterator[UploadFile]:
    _expect(request, "multipart/form-data")
    settings = owner.backends.settings
    with _limited(request, settings, "max_upload_bytes", MULTIPART_FRAMING_BYTES) as chunks:
        async with _spooled_file(request, settings, chunks) as file:
            yield file


@asynccontextmanager
async def _spooled_file(
    request: Request, settings: Settings, chunks: AsyncGenerator[bytes, None]
) -> AsyncIterator[UploadFile]:
    """Spool the one file of a form to a temporary file."""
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


@contextmanager
def _limited(
    request: Request, settings: Settings, limit: str, framing: int = 0
) -> Iterator[AsyncGenerator[bytes, None]]:
    """Give the body's chunks. They count toward the bodies in flight until the block ends."""
    most = getattr(settings, limit) + framing
    if int(request.headers.get("content-length", 0)) > most:
        _too_large(settings, limit)

    async def chunks() -> AsyncGenerator[bytes, None]:
        size, stream = 0, request.stream()
        while chunk := await _next_chunk(stream):
            size += len(chunk)
            if size > most:
                _too_large(settings, limit)
            take(len(chunk) if size > UNCOUNTED_BYTES else 0)
            yield chunk

    with request.app.state.bodies[limit].share() as take:
        yield chunks()


async def _next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(STALLED_SECONDS):
            return await anext(stream, b"")
    except TimeoutError:
        raise Refusal(408, f"The body stopped for {STALLED_SECONDS} seconds.") from None


def _too_large(settings: Settings, limit: str) -> NoReturn:
    raise Refusal(
        413,
        f"The limit is {getattr(settings, limit):,} {Settings.model_fields[limit].description}. "
        f"Send less, or raise NEUROREEL_{limit.upper()}.",
    )
