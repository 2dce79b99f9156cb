"""HTTP to one service. It retries requests, and turns error replies into exceptions."""

import io
import json
import random
import time
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO

import httpx

from neuroreel.client.records import messages_by_pointer
from neuroreel.errors import (
    ERRORS_BY_STATUS,
    CorruptDownloadError,
    InvalidRequestError,
    NeuroreelError,
    NotAuthorizedError,
    NotFoundError,
    ServiceError,
    UnreachableError,
)
from neuroreel.files import sha256_of

RETRY_STATUSES = {429, 502, 503, 504}
# Give up sooner on an address that has never answered: it is probably mistyped.
FIRST_CONTACT_SECONDS = 1.0
# Longer than any wait that the client asks for.
TIMEOUT = httpx.Timeout(60, connect=5)
PROXY_LIMIT_ADVICE = (
    "The request is too large for a proxy in front of the service. Send less, or ask the operator "
    "to raise the proxy's limit (client_max_body_size in nginx)."
)


class Connection:
    """Any request may be sent more than once, so each must be safe to repeat."""

    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        address = _parse(url)
        if key and not (key.isascii() and key.isprintable() and key == key.strip()):
            message = "The key has a line break, a space at one end or a character outside ASCII."
            raise NotAuthorizedError(message, 401, {})
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.retry_seconds = retry_seconds
        self._has_answered = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=TIMEOUT,
            # Skip any proxy for this machine: to the proxy, these names mean its own.
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Return the JSON that the service replies with."""
        reply = io.BytesIO()
        self.send(method, path, reply, **options)
        try:
            return json.loads(reply.getvalue())
        except ValueError:
            raise UnreachableError(f"{self.url} answers, but not as Neuroreel does.") from None

    def delete(self, path: str) -> None:
        self.send("DELETE", path, io.BytesIO())

    def fetch(self, url: str, sha256: str, into: BinaryIO) -> None:
        """Stream an artifact into a file, and check it against its hash."""
        self.send("GET", url, into)
        into.seek(0)
        if sha256_of(into) != sha256:
            raise CorruptDownloadError(
                f'"{url.rpartition("/")[2]}" does not match its SHA-256 hash. Download it again; '
                "if that fails too, the stored file is damaged and the job must be run again."
            )

    def send(self, method: str, path: str, into: BinaryIO, **options: Any) -> None:
        """Stream the reply's body into a file, and retry after a failure that may be temporary."""
        first_failure_time = None
        for retries in count():
            pause = 0.05 * 2 ** min(retries, 5) * random.uniform(0.5, 1)
            failure: NeuroreelError
            try:
                with self._http.stream(method, path, **options) as response:
                    self._has_answered = True
                    if response.is_success:
                        into.seek(0)
                        into.truncate()
                        into.writelines(response.iter_bytes())
                        return
                    failure = self._error_of(response)
            except httpx.RequestError as error:
                failure = UnreachableError(
                    f"No answer from {self.url} ({str(error) or type(error).__name__}). "
                    "Check the address, or start the service with `neuroreel serve`."
                )
            else:
                if method == "DELETE" and retries and isinstance(failure, NotFoundError):
                    return  # An earlier request deleted it, but the reply was lost.
                # A refusal that blames a field would come again.
                if response.status_code not in RETRY_STATUSES or failure.fields:
                    raise failure
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause += int(asked)
            first_failure_time = first_failure_time or time.monotonic()
            if time.monotonic() + pause - first_failure_time > self._retry_limit():
                raise failure
            time.sleep(pause)

    def _retry_limit(self) -> float:
        if self._has_answered:
            return self.retry_seconds
        return min(self.retry_seconds, FIRST_CONTACT_SECONDS)

    def _error_of(self, response: httpx.Response) -> ServiceError:
        status = response.status_code
        response.read()
        if not response.headers.get("Content-Type", "").startswith("application/problem+json"):
            answer = f"{self.url} answered {status} {response.reason_phrase}."
            if status == 413:
                return InvalidRequestError(f"{answer} {PROXY_LIMIT_ADVICE}", status, {})
            advice = "Check that it is the address of a Neuroreel service."
            return ServiceError(f"{answer} {advice}", status, {})
        problem = response.json()
        error = ERRORS_BY_STATUS.get(status, ServiceError)
        return error(problem["detail"], status, messages_by_pointer(problem))


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise UnreachableError(f'"{url}" is not an address such as http://127.0.0.1:8000.')
