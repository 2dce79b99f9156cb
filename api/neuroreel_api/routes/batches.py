"""Submitting, reading, canceling and downloading batches."""

from fastapi import APIRouter, Response

from neuroreel_api import archive, spec_reading
from neuroreel_api.authentication import Caller
from neuroreel_api.bodies import IdempotencyKey, JsonBody
from neuroreel_api.downloads import Download
from neuroreel_api.openapi import BATCH, BATCH_BODY, BINARY, submitted
from neuroreel_api.problems import Refusal, documented
from neuroreel_api.threads import in_storage_thread
from neuroreel_api.waiting import RequestWaiter, work_response
from neuroreel_workers.store import batches, submissions

router = APIRouter(prefix="/v1/batches", tags=["batches"])


@router.post("", status_code=202, responses=submitted(BATCH), openapi_extra=BATCH_BODY)
async def submit_batch(
    owner: Caller, body: JsonBody, waiter: RequestWaiter, key: IdempotencyKey = None
) -> Response:
    """Queue all of these jobs, or none. One that fails later does not stop the rest."""
    prepared = await spec_reading.read_in_background(
        spec_reading.read_batch, body, owner.backends.settings
    )
    call = owner.call_with_storage if any(job.large_spec for job in prepared.jobs) else owner.call
    batch = await call(submissions.submit_batch, prepared.jobs, prepared.webhook_url, key)
    return work_response(
        await waiter.wait(batch, batches.read), location=f"{router.prefix}/{batch.id}"
    )


@router.get("/{id}", responses={200: BATCH, **documented(404)})
async def get_batch(owner: Caller, id: str, waiter: RequestWaiter) -> Response:
    """Count a batch's jobs by status. `GET /v1/jobs?batch=` lists them."""
    return work_response(await waiter.wait(await owner.call(batches.read, id), batches.read))


@router.post("/{id}/cancel", responses={200: BATCH, **documented(404)})
async def cancel_batch(owner: Caller, id: str) -> Response:
    """Stop every job of the batch that is not done."""
    return work_response(await owner.call(batches.cancel, id))


@router.get(
    "/{id}/archive",
    response_class=Response,
    responses={
        200: {"description": "The archive", "content": {"application/zip": BINARY}},
        **documented(404, 409),
    },
)
async def download_archive(owner: Caller, id: str, waiter: RequestWaiter) -> Response:
    """Get a finished batch as a zip, with a folder a job, `results.csv` and `manifest.json`."""
    batch = await waiter.wait(await owner.call(batches.read, id), batches.read)
    if not batch.done:
        raise Refusal(409, "The batch is not done. Wait for it, or cancel the rest of it.")
    chunks = archive.stream(owner.backends, owner.name, batch)
    # Read before replying: once the reply has begun, a storage error cannot become a 503.
    first = await in_storage_thread(next, chunks, b"")
    headers = {
        "Content-Type": "application/zip",
        "Content-Disposition": f'attachment; filename="{batch.id}.zip"',
    }
    return Download(chunks, 200, headers, first)
