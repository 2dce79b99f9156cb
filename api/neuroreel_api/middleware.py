"""Middleware for browsers: CORS, default headers, and protection of a service without keys."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from neuroreel_api.loopback import is_loopback
from neuroreel_api.problems import Refusal
from neuroreel_workers.settings import Settings

HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::\d*)?")

DEFAULT_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


def with_middleware(app: ASGIApp, settings: Settings) -> ASGIApp:
    """Wrap the whole app, so that even a 500 reaches a listed origin with its headers."""
    # A browser sends an origin in lower case and without a closing slash.
    origins = [origin.lower().rstrip("/") for origin in settings.cors_origins]
    app = CrossOrigin(
        app,
        allow_origins=origins,
        allow_methods=["GET", "HEAD", "POST", "DELETE"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=[
            "Accept-Ranges",
            "Content-Disposition",
            "Content-Range",
            "ETag",
            "Location",
            "Retry-After",
        ],
    )
    return DefaultHeaders(app if settings.api_keys else LocalOnly(app, origins))


class CrossOrigin(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        if not self.is_allowed_origin(request_headers["origin"]):
            return _foreign_origin().response()
        response = super().preflight_response(request_headers)
        if response.status_code != 200:
            return Refusal(405, "The service has no call with this method.").response()
        return response


@dataclass
class LocalOnly:
    """Without keys, any page open in the user's browser could reach the service.

    Such a page is recognized by its `Origin`, or by its `Host` if its domain name resolves to
    loopback (DNS rebinding).
    """

    app: ASGIApp
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        parts = HOST.fullmatch(host)
        if not parts or not is_loopback(parts["ipv6"] or parts["name"]):
            return Refusal(
                403,
                "Without keys, the Host header must name this machine. Use 127.0.0.1 or "
                "localhost, or set NEUROREEL_API_KEYS.",
            )
        if origin in (None, f"http://{host}", *self.origins) or "*" in self.origins:
            return None
        return _foreign_origin()


@dataclass
class DefaultHeaders:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)


def _foreign_origin() -> Refusal:
    return Refusal(403, "This Origin may not use the service. List it in NEUROREEL_CORS_ORIGINS.")
