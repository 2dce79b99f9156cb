"""Sending webhooks, signed as Standard Webhooks specifies. Each arrives at least once."""

import asyncio
import base64
import hmac
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import httpx

from neuroreel_engine.errors import InputError
from neuroreel_workers.errors import BackendError
from neuroreel_workers.periodic import repeating
from neuroreel_workers.settings import Settings, signing_key
from neuroreel_workers.store import deliveries
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.deliveries import DeliveryRow

log = logging.getLogger(__name__)

# Loading the certificates takes longer than a delivery.
_tls = cache(httpx.create_ssl_context)


@contextmanager
def sending(backends: Backends) -> Iterator[None]:
    """Use one thread for each owner and host, so that a dead receiver delays no other."""
    senders: dict[tuple[str, str], threading.Thread] = {}
    stop = threading.Event()

    def start_senders() -> None:
        for owner, host in deliveries.due_receivers(backends):
            if (owner, host) not in senders or not senders[owner, host].is_alive():
                sender = threading.Thread(
                    target=_send_due, args=(backends, owner, host, stop), daemon=True
                )
                sender.start()
                senders[owner, host] = sender

    with repeating("webhook sender", start_senders, 0.1):
        try:
            yield
        finally:
            stop.set()


def _send_due(backends: Backends, owner: str, host: str, stop: threading.Event) -> None:
    try:
        while not stop.is_set() and (taken := deliveries.take_due(backends, owner, host)):
            asyncio.run(_send_all(backends, taken))
    except BackendError as error:
        log.warning("Webhooks to %s are held up: %s", host, error.with_cause)


async def _send_all(backends: Backends, taken: Sequence[DeliveryRow]) -> None:
    # Naming the transport keeps proxies in the environment from taking the request elsewhere.
    transport = httpx.AsyncHTTPTransport(verify=_tls())
    async with httpx.AsyncClient(transport=transport, timeout=None) as client:

        async def send(delivery: DeliveryRow) -> None:
            error = await _post(client, backends.settings, delivery)
            await asyncio.to_thread(deliveries.record_attempt, backends, delivery, error)

        await asyncio.gather(*map(send, taken))


async def _post(client: httpx.AsyncClient, settings: Settings, delivery: DeliveryRow) -> str | None:
    """Return what went wrong, if anything did. The reply's body is never read."""
    try:
        # The operator may have withdrawn the host since the job was accepted.
        deliveries.check_allowed(settings, delivery.owner, delivery.url)
        headers = _signed_headers(settings, delivery)
        async with (
            asyncio.timeout(settings.webhook_timeout_seconds),
            client.stream("POST", delivery.url, content=delivery.payload, headers=headers) as reply,
        ):
            return None if reply.is_success else f"The receiver answered {reply.status_code}."
    except InputError as error:
        return str(error)
    except TimeoutError:
        return f"The receiver did not answer in {settings.webhook_timeout_seconds:g} seconds."
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"The receiver could not be reached ({type(error).__name__})."


def _signed_headers(settings: Settings, delivery: DeliveryRow) -> dict[str, str]:
    message_id, now = f"msg_{delivery.subject_id}", str(int(time.time()))
    signed = f"{message_id}.{now}.{delivery.payload}".encode()
    # An owner has two secrets while one replaces the other.
    signatures = [
        "v1," + base64.b64encode(hmac.digest(signing_key(secret), signed, "sha256")).decode()
        for owner, secret in settings.webhook_secrets
        if owner == delivery.owner
    ]
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(signatures),
    }
