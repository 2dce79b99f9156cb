"""Downloading artifacts."""

import re
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from neuroreel_api.authentication import AppBackends
from neuroreel_api.downloads import Download
from neuroreel_api.openapi import BINARY
from neuroreel_api.problems import Refusal, documented
from neuroreel_api.threads import in_storage_thread
from neuroreel_engine.specs.outputs import MEDIA_TYPES
from neuroreel_workers.records import Artifact
from neuroreel_workers.store import jobs

router = APIRouter(prefix="/v1/artifacts", tags=["artifacts"])

ONE_RANGE = re.compile(r"bytes=([0-9]{0,20})-([0-9]{0,20})", re.IGNORECASE)
# A browser opens these as web pages. The sandbox gives each an origin of its own, so that it
# can neither act on the service's origin nor read the key that the web page keeps there.
SELF_CONTAINED = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
POLICIES = {
    "image/svg+xml": f"sandbox; {SELF_CONTAINED}",
    "text/html": f"sandbox allow-scripts; {SELF_CONTAINED}; script-src 'unsafe-inline'",
}

FILES = {each: {} if each == "application/json" else BINARY for each in MEDIA_TYPES.values()}


@router.get(
    "/{token}/{name}",
    response_class=Response,
    responses={
        200: {"description": "The file", "content": FILES},
        206: {"description": "The part that `Range` asked for", "content": FILES},
        304: {"description": "The file has the `ETag` in `If-None-Match`"},
        **documented(404, 416, 503),
    },
)
async def download_artifact(
    token: str, name: str, request: Request, backends: AppBackends
) -> Response:
    """Get an artifact by its `url`, which needs no key. The `ETag` is its SHA-256."""
    artifact = await run_in_threadpool(jobs.artifact, backends, token)
    if name != artifact.name:
        raise Refusal(404, 'There is no such artifact. Use its "url" as the job gives it.')
    etag = f'"{artifact.sha256}"'
    headers = {"ETag": etag, "Cache-Control": "private, max-age=31536000, immutable"}
    known = request.headers.get("if-none-match", "")
    if etag in known or known == "*":
        return Response(status_code=304, headers=headers)

    unchanged = request.headers.get("if-range", etag) == etag
    asked = _byte_range(request.headers.get("range", ""), artifact.size) if unchanged else None
    part = asked or range(artifact.size)
    headers |= _description(artifact) | {"Content-Length": str(len(part))}
    if asked:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{artifact.size}"
    status = 206 if asked else 200
    if not part or request.method != "GET":
        return Response(b"", status, headers)
    chunks = await in_storage_thread(backends.storage.read, artifact.key, part.start, part.stop)
    return Download(chunks, status, headers)


def _description(artifact: Artifact) -> dict[str, str]:
    headers = {
        "Content-Type": artifact.media_type,
        "Content-Disposition": f'inline; filename="{quote(artifact.name)}"',
        "Accept-Ranges": "bytes",
    }
    if policy := POLICIES.get(artifact.media_type.partition(";")[0]):
        headers["Content-Security-Policy"] = policy
    return headers


def _byte_range(header: str, size: int) -> range | None:
    """Return the bytes asked for. RFC 9110 lets a malformed or multiple range mean all."""
    found = ONE_RANGE.fullmatch(header)
    first, last = found.groups() if found else ("", "")
    if first and (not last or int(first) <= int(last)):
        part = range(size)[int(first) : int(last) + 1 if last else None]
    elif last and not first:
        part = range(max(size - int(last), 0), size)
    else:
        return None
    if not part:
        detail = f"The range lies outside the file, which has {size:,} bytes."
        raise Refusal(416, detail, headers={"Content-Range": f"bytes */{size}"})
    return part
