"""What an uploaded table holds."""

import asyncio
from typing import Annotated
from weakref import WeakValueDictionary

from anyio import BrokenWorkerProcess, CancelScope, CapacityLimiter, Lock, move_on_after, to_process
from fastapi import APIRouter, Query, Request

from neuroreel_api.authentication import Caller
from neuroreel_api.problems import Refusal, documented
from neuroreel_api.threads import in_storage_thread
from neuroreel_api.waiting import MAX_WAIT_SECONDS
from neuroreel_engine.context import Upload
from neuroreel_engine.inputs.tables.overview import list_columns
from neuroreel_engine.specs.mlp.columns import TableColumns
from neuroreel_engine.specs.mlp.data import TableOptions
from neuroreel_workers.storage import keys
from neuroreel_workers.store import uploads

router = APIRouter(prefix="/v1/uploads", tags=["uploads"])

# A table may take as much memory as a job does, so few are read at once.
PROCESSES = CapacityLimiter(2)
# The requests for one upload take turns, so that a slow file holds only one of the processes.
UPLOAD_LOCKS = WeakValueDictionary[str, Lock]()


class Reading(TableOptions):
    label: str | None = None
    """The label's or the target's column, by name or position from 0. Inferred if left out."""


@router.get("/{id}/columns", response_description="The table", responses=documented(404, 422))
async def get_columns(
    request: Request, owner: Caller, id: str, reading: Annotated[Reading, Query()]
) -> TableColumns:
    """List a table's sheets and columns, and the roles that a job would give them."""
    backends, name = owner.backends, (await owner.call(uploads.read, id)).name
    await in_storage_thread(backends.storage.check)  # If it hangs, callers do not wait in turn.
    arguments = backends.settings.limits, reading.label, reading.table_options()
    with move_on_after(MAX_WAIT_SECONDS) as scope:
        watcher = asyncio.create_task(_cancel_on_disconnect(request, scope))
        try:
            async with UPLOAD_LOCKS.setdefault(id, Lock()), PROCESSES:
                key = keys.upload_key(id)
                data = await in_storage_thread(lambda: b"".join(backends.storage.read(key)))
                # In a process of its own, a file can neither stall nor crash the API.
                return await to_process.run_sync(
                    list_columns, Upload(name, data), *arguments, cancellable=True
                )
        except BrokenWorkerProcess:
            detail = "Reading this file crashed. It may be too large or damaged: save it as CSV."
            raise Refusal(422, detail) from None
        finally:
            watcher.cancel()
    raise Refusal(
        503,
        f"The table was not read within {MAX_WAIT_SECONDS} seconds. The service is busy, or the "
        "file is slow to read: try again, or save it as CSV.",
    )


async def _cancel_on_disconnect(request: Request, scope: CancelScope) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    scope.cancel()
