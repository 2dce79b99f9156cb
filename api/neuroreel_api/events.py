"""A job's progress as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi.sse import ServerSentEvent

from neuroreel_api import replies
from neuroreel_api.authentication import Owner
from neuroreel_api.poller import Poller, StatusAndProgress
from neuroreel_workers.errors import NotFound, Unavailable
from neuroreel_workers.records import UNFINISHED, Job
from neuroreel_workers.store import jobs


async def follow(owner: Owner, poller: Poller, job: Job) -> AsyncIterator[ServerSentEvent]:
    """Yield progress, then `done`. If `done` is missing, the caller must read the job again."""
    latest: StatusAndProgress | None = (job.status, job.stage, job.fraction)
    while latest and not poller.closed:
        status, stage, fraction = latest
        progress = replies.Progress(stage=stage, fraction=fraction)
        yield ServerSentEvent(
            event="progress",
            data=replies.ProgressEvent(id=job.id, status=status, progress=progress),
        )
        if status not in UNFINISHED:
            with suppress(NotFound, Unavailable):
                job = await owner.call(jobs.read, job.id)
                yield ServerSentEvent(event="done", data=replies.Job.of(job))
            return
        latest = await poller.until_changed(job.id, latest)
