"""What an uploaded table holds."""

from typing import Annotated

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process
from fastapi import APIRouter, Query

from neuroreel_api.authentication import Caller
from neuroreel_api.problems import Refusal, documented
from neuroreel_api.threads import in_storage_thread
from neuroreel_engine.context import Upload
from neuroreel_engine.inputs.tables.overview import list_columns
from neuroreel_engine.specs.mlp.columns import TableColumns
from neuroreel_engine.specs.mlp.data import TableOptions
from neuroreel_workers.storage import keys
from neuroreel_workers.store import uploads

router = APIRouter(prefix="/v1/uploads", tags=["uploads"])

# A table may take as much memory as a job does.
ONE_TABLE_AT_A_TIME = CapacityLimiter(1)


class Reading(TableOptions):
    label: str | None = None
    """The label's or the target's column, by name or position from 0. Inferred if left out."""


@router.get("/{id}/columns", response_description="The table", responses=documented(404, 422))
async def get_columns(owner: Caller, id: str, reading: Annotated[Reading, Query()]) -> TableColumns:
    """List a table's sheets and columns, and the roles that a job would give them."""
    backends, name = owner.backends, (await owner.call(uploads.read, id)).name
    await in_storage_thread(backends.storage.check)  # If it hangs, callers do not wait in turn.
    async with ONE_TABLE_AT_A_TIME:
        data = await in_storage_thread(lambda: b"".join(backends.storage.read(keys.upload_key(id))))
        arguments = backends.settings.limits, reading.label, reading.table_options()
        try:
            # In a process of its own, a file can neither stall nor crash the API.
            return await to_process.run_sync(list_columns, Upload(name, data), *arguments)
        except BrokenWorkerProcess:
            detail = "Reading this file crashed. It may be too large or damaged: save it as CSV."
            raise Refusal(422, detail) from None
