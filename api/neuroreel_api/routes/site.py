"""The web page, and the gallery that it starts from."""

import json
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from neuroreel_api.problems import Reply
from neuroreel_engine.specs.outputs import MEDIA_TYPES

router = APIRouter(tags=["service"])

PACKAGE = Path(__file__).parent.parent
# A wheel holds the examples within the package, and a checkout at its root.
EXAMPLES = (PACKAGE if (PACKAGE / "examples").is_dir() else PACKAGE.parent.parent) / "examples"

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' blob: data:; media-src 'self' blob:; connect-src 'self' blob: data:; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class WebFiles(StaticFiles):
    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        response.headers["Content-Security-Policy"] = PAGE_POLICY
        # The browser asks each time, so that it never mixes the modules of two releases.
        response.headers["Cache-Control"] = "no-cache"
        return response


WEB_FILES = WebFiles(directory=PACKAGE / "web")


class Example(Reply):
    name: str
    spec: dict[str, Any]
    """Ready to submit."""


class Gallery(Reply):
    items: list[Example]


class Formats(Reply):
    items: list[str]
    """Extensions, such as `gif`. `mp4` is among them only with the `video` extra."""


@router.get("/", include_in_schema=False)
async def show_page(request: Request) -> Response:
    return await WEB_FILES.get_response("index.html", request.scope)


@router.get("/docs", include_in_schema=False)
async def show_docs() -> Response:
    # FastAPI's own page starts each address with a slash, which would leave a proxy's path prefix.
    return get_swagger_ui_html(
        title="Neuroreel API",
        openapi_url="openapi.json",
        swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url="static-offline-docs/swagger-ui.css",
        swagger_favicon_url="web/logo.svg",
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
    )


@router.get("/v1/examples", response_description="The examples, by name")
def list_examples() -> Gallery:
    """List specs to start from. This needs no key."""
    return _gallery()


@router.get("/v1/formats", response_description="The formats")
def list_formats() -> Formats:
    """List the formats that this service can make. This needs no key."""
    return Formats(items=[each for each in MEDIA_TYPES if each != "mp4" or find_spec("av")])


@cache
def _gallery() -> Gallery:
    paths = sorted(EXAMPLES.glob("*.json"), key=lambda path: path.stem)
    return Gallery(
        items=[Example(name=path.stem, spec=json.loads(path.read_bytes())) for path in paths]
    )
