"""Sending what the storage holds."""

import asyncio
import logging
from collections.abc import AsyncIterator, Generator, Mapping
from contextlib import suppress

from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from neuroreel_api.threads import in_storage_thread
from neuroreel_workers.errors import BackendError

log = logging.getLogger(__name__)

# A caller who takes no chunk for this long has abandoned the download.
STALLED_SECONDS = 120


class Download(StreamingResponse):
    """Closes its source however the reply ends, so that a deleted file does not stay open."""

    def __init__(
        self, chunks: Generator[bytes], status: int, headers: Mapping[str, str], first: bytes = b""
    ) -> None:
        async def body() -> AsyncIterator[bytes]:
            yield first
            while (chunk := await in_storage_thread(next, chunks, None)) is not None:
                yield chunk

        super().__init__(body(), status, headers)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(STALLED_SECONDS):
                await send(message)

        try:
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_in_time)
        except BackendError as error:
            log.warning("A download broke off. %s", error.with_cause)
        finally:
            with suppress(ValueError):  # At shutdown, a thread may still be reading.
                self._chunks.close()
