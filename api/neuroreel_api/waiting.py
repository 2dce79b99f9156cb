"""`Prefer: wait` (RFC 7240), for jobs and batches alike."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Request, Response

from neuroreel_api import replies
from neuroreel_api.authentication import Caller, Owner
from neuroreel_api.poller import Poller
from neuroreel_workers.errors import Unavailable
from neuroreel_workers.records import Batch, Job
from neuroreel_workers.store.backends import Backends

MAX_WAIT_SECONDS = 60
WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)"?\s*(?:[,;]|$)', re.IGNORECASE)

Work = TypeVar("Work", Job, Batch)


@dataclass(frozen=True)
class Waiter:
    """Waits for a job or a batch, for as long as the request asked."""

    owner: Owner
    poller: Poller
    seconds: float

    async def wait(self, work: Work, read: Callable[[Backends, str, str], Work]) -> Work:
        if work.done or not self.seconds:
            return work
        await self.poller.until_done(work.id, self.seconds)
        # The work was accepted, and the caller must learn its id even if the database is down.
        with suppress(Unavailable):
            return await self.owner.call(read, work.id)
        return work


async def _waiter(
    request: Request,
    owner: Caller,
    _: Annotated[
        str | None,
        Header(
            alias="Prefer",
            description="`wait=30` answers as soon as the work is done, or after 30 seconds with "
            f"the work as it stands. The longest wait is {MAX_WAIT_SECONDS} seconds.",
            openapi_examples={"wait": {"summary": "Wait for the result", "value": "wait=30"}},
        ),
    ] = None,
) -> AsyncIterator[Waiter]:
    # The header may be repeated, and a preference that is not understood is to be ignored.
    found = WAIT.search(",".join(request.headers.getlist("prefer")))
    seconds = min(float(found[1]), MAX_WAIT_SECONDS) if found else 0
    with request.app.state.waiting.share() as take:
        take(1 if seconds else 0)
        yield Waiter(owner, request.app.state.poller, seconds)


RequestWaiter = Annotated[Waiter, Depends(_waiter)]


def work_response(work: Job | Batch, location: str | None = None) -> Response:
    """Answer with the job or batch as it is now. A reply to a submit gives its `location`."""
    reply = replies.Job.of(work) if isinstance(work, Job) else replies.Batch.model_validate(work)
    headers = {"Location": location} if location else {}
    if work.done:
        return reply.response(200, headers)
    return reply.response(202 if location else 200, headers | {"Retry-After": "1"})
