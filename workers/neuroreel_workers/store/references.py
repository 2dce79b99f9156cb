"""The uploads and earlier jobs that a job reads, which must be kept until it ends."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, insert, select

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.base import Reference
from neuroreel_workers.errors import Conflict, NotFound
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.tables import jobs, needs, uploads

IDS_IN_A_QUERY = 10_000


def record(connection: Connection, owner: str, wanted: Mapping[str, Collection[Reference]]) -> None:
    """Check and record what each of some new jobs needs."""
    ids = list({reference.id for references in wanted.values() for reference in references})
    if not ids:
        return
    found = {
        row.id: row
        for query in (
            select(*uploads.c["id", "owner"]),
            select(*jobs.c["id", "owner", "kind", "status"]),
        )
        for row in _with_ids(connection, query, ids)
        if row.owner == owner
    }
    with_uploads = {each.id for some in wanted.values() for each in some if each.with_uploads}
    inherited: dict[str, list[str]] = {}
    for need in _with_ids(connection, select(needs.c.job_id, needs.c.needed_id), [*with_uploads]):
        inherited.setdefault(need.job_id, []).append(need.needed_id)
    pairs: set[tuple[str, str]] = set()
    for job_id, references in wanted.items():
        for reference in references:
            _check(reference, found.get(reference.id))
            pairs.add((job_id, reference.id))
            if reference.with_uploads:
                pairs |= {(job_id, id) for id in inherited.get(reference.id, [])}
    connection.execute(insert(needs), [{"job_id": job, "needed_id": id} for job, id in pairs])


def needed_by(backends: Backends, job_id: str) -> Sequence[str]:
    with backends.database.read() as connection:
        return connection.scalars(select(needs.c.needed_id).where(needs.c.job_id == job_id)).all()


def unfinished_users(needed_id: str | ColumnElement[str]) -> Select[Any]:
    user = jobs.alias("user_job")
    return (
        select(user.c.id)
        .join_from(needs, user, user.c.id == needs.c.job_id)
        .where(needs.c.needed_id == needed_id, user.c.completed_at.is_(None))
    )


def refuse_if_needed(connection: Connection, noun: str, needed_id: str) -> None:
    if user := connection.scalar(unfinished_users(needed_id).limit(1)):
        raise Conflict(f'The unfinished job "{user}" needs this {noun}. Cancel it, or wait for it.')


def _with_ids(connection: Connection, query: Select[Any], ids: list[str]) -> Iterator[Row[Any]]:
    """Fetch the rows whose first column is among the ids."""
    for start in range(0, len(ids), IDS_IN_A_QUERY):
        some = ids[start : start + IDS_IN_A_QUERY]
        yield from connection.execute(query.where(query.selected_columns[0].in_(some))).all()


def _check(reference: Reference, row: Row[Any] | None) -> None:
    kind = getattr(row, "kind", None)
    if row is None or (kind is None) != (reference.job_kind is None):
        noun = "job" if reference.job_kind else "upload"
        raise NotFound(f'There is no {noun} "{reference.id}".', reference.pointer)
    if kind != reference.job_kind:
        raise InputError(
            f'The job "{row.id}" is of kind {kind}. Give the id of one of kind '
            f"{reference.job_kind}.",
            reference.pointer,
        )
    if kind and row.status != "succeeded":
        raise Conflict(
            f'The job "{row.id}" has the status "{row.status}". Give one that has succeeded.',
            reference.pointer,
        )
