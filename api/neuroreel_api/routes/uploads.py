"""Tables, pictures and models that specs refer to."""

from typing import Annotated

from fastapi import APIRouter, Query

from neuroreel_api import replies
from neuroreel_api.authentication import Caller
from neuroreel_api.bodies import UploadedFile, safe_file_name
from neuroreel_api.paging import Paging
from neuroreel_api.problems import documented
from neuroreel_workers.store import uploads

router = APIRouter(prefix="/v1/uploads", tags=["uploads"])

FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}},
    "additionalProperties": False,
}


@router.post(
    "",
    status_code=201,
    response_description="The upload",
    responses=documented(400, 408, 413, 415, 422, 507),
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}
    },
)
async def create_upload(owner: Caller, file: UploadedFile) -> replies.Upload:
    """Store a file, for any number of specs to name by its id."""
    upload = await owner.call_with_storage(uploads.create, safe_file_name(file), file.file)
    return replies.Upload.model_validate(upload)


@router.get("", response_description="A page of uploads", responses=documented(422))
async def list_uploads(owner: Caller, paging: Annotated[Paging, Query()]) -> replies.UploadPage:
    """List your uploads, newest first."""
    return replies.UploadPage.model_validate(await paging.read(owner, uploads.list_uploads))


@router.get("/{id}", response_description="The upload", responses=documented(404))
async def get_upload(owner: Caller, id: str) -> replies.Upload:
    """Read an upload's name, size and hash."""
    return replies.Upload.model_validate(await owner.call(uploads.read, id))


@router.delete(
    "/{id}", status_code=204, response_description="Deleted", responses=documented(404, 409)
)
async def delete_upload(owner: Caller, id: str) -> None:
    """Delete an upload that no unfinished job needs."""
    await owner.call(uploads.delete, id)
