"""Webhooks as SQL records them: which are allowed, and which are still to be sent."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, Row, insert, select, update

from neuroreel_engine.errors import InputError
from neuroreel_workers.records import Delivery
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.database import NOW
from neuroreel_workers.store.tables import deliveries

log = logging.getLogger(__name__)

DeliveryRow = Row[Any]

# With a first wait of 5 s, the attempts span 35 hours.
MAX_ATTEMPTS = 10
BACK_OFF = 3.4
SENT_AT_ONCE = 16

_is_due = deliveries.c.due_at <= NOW

# What `state_of` needs beside the job's or batch's own row.
STATE = deliveries.c["state", "attempts", "last_error"]


def check_allowed(settings: Settings, owner: str, url: str, pointer: str = "") -> None:
    """Refuse a webhook whose host the operator has not listed, or that could not be signed."""
    host = _host(url)
    listed = {entry.lower() for entry in settings.webhook_hosts}
    if listed.isdisjoint([host, host.rpartition(":")[0]]):
        raise InputError(
            f'Webhooks may not go to "{host}". The operator must list it in '
            "NEUROREEL_WEBHOOK_HOSTS.",
            pointer,
        )
    if all(secret.owner != owner for secret in settings.webhook_secrets):
        raise InputError(
            f'Webhooks are signed, and "{owner}" has no secret. The operator must add one to '
            "NEUROREEL_WEBHOOK_SECRETS.",
            pointer,
        )


def schedule(
    connection: Connection, owner: str, noun: str, subjects: Sequence[Row[Any]], status: str
) -> None:
    """Queue a webhook for each job or batch that has one, in the transaction that ends it."""
    pending = [
        {
            "subject_id": subject.id,
            "owner": owner,
            "host": _host(subject.webhook_url),
            "url": subject.webhook_url,
            "payload": _payload(subject, noun, status),
            "state": "pending",
            "due_at": subject.completed_at,
        }
        for subject in subjects
        if subject.webhook_url
    ]
    if pending:
        connection.execute(insert(deliveries), pending)


def due_receivers(backends: Backends) -> list[tuple[str, str]]:
    """Return each pair of owner and host that has a delivery due."""
    query = select(*deliveries.c["owner", "host"]).where(_is_due).distinct()
    with backends.database.read() as connection:
        return [(row.owner, row.host) for row in connection.execute(query)]


def take_due(backends: Backends, owner: str, host: str) -> Sequence[DeliveryRow]:
    """Return due deliveries, postponed by one try so that no other process sends them too."""
    due = (
        select(deliveries.c.subject_id)
        .where(_is_due, deliveries.c.owner == owner, deliveries.c.host == host)
        .order_by(deliveries.c.due_at)
        .limit(SENT_AT_ONCE)
        .with_for_update(skip_locked=True)
    )
    later = NOW + (backends.settings.webhook_timeout_seconds + backends.settings.lease_seconds)
    taking = update(deliveries).where(deliveries.c.subject_id.in_(due)).values(due_at=later)
    with backends.database.write() as connection:
        return connection.execute(taking.returning(deliveries)).all()


def record_attempt(backends: Backends, delivery: DeliveryRow, error: str | None) -> None:
    state = "pending" if delivery.attempts + 1 < MAX_ATTEMPTS else "failed"
    state = state if error else "delivered"
    wait = backends.settings.webhook_retry_seconds * BACK_OFF**delivery.attempts
    with backends.database.write() as connection:
        connection.execute(
            update(deliveries)
            .filter_by(subject_id=delivery.subject_id, attempts=delivery.attempts)
            .values(
                state=state,
                attempts=delivery.attempts + 1,
                last_error=error,
                due_at=NOW + wait if state == "pending" else None,
            )
        )
    log.info("Webhook %s. %s", state, error or "", extra={"job_id": delivery.subject_id})


def state_of(subject: Row[Any]) -> Delivery | None:
    if not subject.webhook_url:
        return None
    return Delivery(subject.state or "waiting", subject.attempts or 0, subject.last_error)


def _host(url: str) -> str:
    """Return `host:port`, as NEUROREEL_WEBHOOK_HOSTS writes it."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    if parts.port is None:
        return f"{host}:{443 if parts.scheme == 'https' else 80}"
    return host


def _payload(subject: Row[Any], noun: str, status: str) -> str:
    return json.dumps(
        {
            "type": f"{noun}.{status}",
            "timestamp": datetime.fromtimestamp(subject.completed_at, UTC).isoformat(),
            "data": {"id": subject.id, "status": status},
        }
    )
