"""Files that jobs read."""

import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import BinaryIO, cast

from sqlalchemy import bindparam, insert, select

from neuroreel_workers.records import Upload, UploadListing
from neuroreel_workers.storage import keys
from neuroreel_workers.store import deletions, references
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.ledger import Ledger, open_ledger
from neuroreel_workers.store.lookups import check_cursor, owned_row
from neuroreel_workers.store.tables import new_id, uploads

_UPLOAD = select(uploads).where(uploads.c.id == bindparam("id"))


def create(backends: Backends, owner: str, name: str, file: BinaryIO) -> Upload:
    """Store all of a seekable file."""
    file.seek(0)
    sha256 = hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()
    upload = Upload(new_id("upload"), name, file.seek(0, os.SEEK_END), sha256)
    key = keys.upload_key(upload.id)
    with deletions.delete_unless_kept(backends, [key]):
        backends.storage.put(key, file)
        with open_ledger(backends, owner) as ledger:
            ledger.add_stored_bytes(upload.size)
            row = {**asdict(upload), "owner": owner, "created_at": ledger.now}
            ledger.connection.execute(insert(uploads), row)
            deletions.keep(ledger.connection, [key])
    return upload


def read(backends: Backends, owner: str, upload_id: str) -> Upload:
    with backends.database.read() as connection:
        row = owned_row(connection, _UPLOAD, "upload", owner, upload_id)
    return Upload(row.id, row.name, row.size, row.sha256)


def list_uploads(backends: Backends, owner: str, limit: int, cursor: str | None) -> UploadListing:
    """List an owner's uploads, the newest first: an id starts with the time."""
    check_cursor(cursor, r"upload_[0-9a-f]{25}")
    query = select(*uploads.c["id", "name", "size", "sha256"]).where(uploads.c.owner == owner)
    if cursor:
        query = query.where(uploads.c.id < cursor)
    with backends.database.read() as connection:
        rows = connection.execute(query.order_by(uploads.c.id.desc()).limit(limit + 1)).all()
    return UploadListing(
        items=tuple(Upload(*row) for row in rows[:limit]),
        next_cursor=rows[limit - 1].id if len(rows) > limit else None,
    )


def delete(backends: Backends, owner: str, upload_id: str) -> None:
    with open_ledger(backends, owner) as ledger:
        owned_row(ledger.connection, _UPLOAD, "upload", owner, upload_id)
        references.refuse_if_needed(ledger.connection, "upload", upload_id)
        remove(ledger, [upload_id])


def remove(ledger: Ledger, ids: Sequence[str]) -> None:
    sizes = uploads.delete().where(uploads.c.id.in_(ids)).returning(uploads.c.size)
    ledger.counters["stored_bytes"] -= sum(ledger.connection.scalars(sizes))
    deletions.schedule(ledger.connection, [keys.folder_of(keys.upload_key(id)) for id in ids])
