"""Finding a row by an id that came from outside."""

import re
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select

from neuroreel_engine.errors import InputError
from neuroreel_workers.errors import NotFound


def safe_id(text: str) -> str:
    """Return "" for text that cannot be an id. Some such text, like NUL, is a database error."""
    return text if re.fullmatch(r"[\w.-]{1,100}", text, re.ASCII) else ""


def check_cursor(cursor: str | None, pattern: str) -> None:
    if cursor is not None and not re.fullmatch(pattern, cursor):
        raise InputError('This is not a cursor. Pass "next_cursor" back as it came.')


def owned_row(
    connection: Connection, query: Select[Any], noun: str, owner: str, id: str
) -> Row[Any]:
    """Run a query that takes an `id`. Another owner's row is treated as missing."""
    row = connection.execute(query, {"id": safe_id(id)}).first()
    if row is None or row.owner != owner:
        raise NotFound(f"There is no {noun} with this id.")
    return row


def to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
