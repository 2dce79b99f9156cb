"""Tables, pictures and models that specs refer to."""

from fastapi import APIRouter

from neuroreel_api import replies
from neuroreel_api.authentication import Caller
from neuroreel_api.bodies import UploadedFile, safe_file_name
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
    responses=documented(400, 413, 415, 422, 507),
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}
    },
)
async def create_upload(owner: Caller, file: UploadedFile) -> replies.Upload:
    """Store a file, for any number of specs to name by its id."""
    upload = await owner.call(uploads.create, safe_file_name(file), file.file)
    return replies.Upload.model_validate(upload)


@router.delete(
    "/{id}", status_code=204, response_description="Deleted", responses=documented(404, 409)
)
async def delete_upload(owner: Caller, id: str) -> None:
    """Delete an upload that no unfinished job needs."""
    await owner.call(uploads.delete, id)
