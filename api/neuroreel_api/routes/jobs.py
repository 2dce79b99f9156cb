"""Submitting, reading, following and ending jobs."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from neuroreel_api import replies, spec_reading
from neuroreel_api.allowances import waiting_place
from neuroreel_api.authentication import Caller
from neuroreel_api.bodies import IdempotencyKey, JsonBody
from neuroreel_api.events import follow
from neuroreel_api.openapi import JOB, SPEC_BODY, WHOLE_SPEC, Kind, submitted
from neuroreel_api.paging import Paging
from neuroreel_api.problems import documented
from neuroreel_api.waiting import RequestWaiter, work_response
from neuroreel_workers.records import Job, Status
from neuroreel_workers.store import jobs, submissions

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class Selection(Paging):
    status: Status | None = None
    kind: Kind | None = None
    batch: str | None = Field(default=None, description="The id of a batch.")


async def _job(owner: Caller, id: str) -> Job:
    return await owner.call(jobs.read, id)


NamedJob = Annotated[Job, Depends(_job)]


@router.post("", status_code=202, responses=submitted(JOB), openapi_extra=SPEC_BODY)
async def submit_job(
    owner: Caller, body: JsonBody, waiter: RequestWaiter, key: IdempotencyKey = None
) -> Response:
    """Queue a job. With `Prefer: wait=30`, the reply is usually the finished job."""
    prepared = await spec_reading.read_in_background(
        spec_reading.read_job, body, owner.backends.settings
    )
    call = owner.call_with_storage if prepared.large_spec else owner.call
    job = await call(submissions.submit_job, prepared, key)
    return work_response(await waiter.wait(job, jobs.read), location=f"{router.prefix}/{job.id}")


@router.get("", response_description="A page of jobs", responses=documented(422))
async def list_jobs(owner: Caller, selection: Annotated[Selection, Query()]) -> replies.JobPage:
    """List your jobs, newest first, without their specs and results."""
    page = await selection.read(owner, jobs.list_jobs)
    items = [replies.JobSummary.of(job) for job in page.items]
    return replies.JobPage(items=items, next_cursor=page.next_cursor)


@router.get("/{id}", responses={200: JOB, **documented(404)})
async def get_job(job: NamedJob, waiter: RequestWaiter) -> Response:
    """Read a job. A failed one is a 200 too, with the reason in `error`."""
    return work_response(await waiter.wait(job, jobs.read))


@router.get("/{id}/spec", responses={200: WHOLE_SPEC, **documented(404)})
async def get_spec(owner: Caller, id: str) -> Response:
    """Read a job's whole spec, with the large parts that the job gives only as digests."""
    spec = await owner.call_with_storage(jobs.whole_spec, id)
    return Response(spec, media_type="application/json")


@router.post("/{id}/cancel", responses={200: JOB, **documented(404)})
async def cancel_job(owner: Caller, id: str) -> Response:
    """Stop a job. One that is done stays as it is."""
    return work_response(await owner.call(jobs.cancel, id))


@router.delete(
    "/{id}", status_code=204, response_description="Deleted", responses=documented(404, 409)
)
async def delete_job(owner: Caller, id: str) -> None:
    """Delete a job and its artifacts, once it is done and no unfinished job needs it."""
    await owner.call(jobs.delete, id)


@router.get(
    "/{id}/events",
    dependencies=[Depends(waiting_place)],
    response_class=EventSourceResponse,
    response_description="Server-sent events",
    responses=documented(404),
)
async def follow_job(
    owner: Caller, job: NamedJob, request: Request
) -> AsyncIterator[ServerSentEvent]:
    """Follow a job: `progress` events with a ProgressEvent, then one `done` with the Job."""
    async for event in follow(owner, request.app.state.poller, job):
        yield event
