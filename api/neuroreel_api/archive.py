"""A batch as a zip, written while it is sent."""

import json
import unicodedata
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from neuroreel_api import replies, results_table
from neuroreel_workers.records import Batch, Job
from neuroreel_workers.store import batches
from neuroreel_workers.store.backends import Backends

CHUNK_BYTES = 2**18
MAX_NAME_LENGTH = 60  # At four bytes a character, a folder's name stays under 255 bytes.


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    chunks: Iterable[bytes]


@dataclass
class UnseekableBuffer:
    """A file that cannot seek, so that `zipfile` never goes back over what it has written."""

    pending: bytearray = field(default_factory=bytearray)

    def write(self, data: bytes, /) -> int:
        self.pending += data
        return len(data)

    def drain(self) -> bytes:
        data, self.pending = bytes(self.pending), bytearray()
        return data

    def flush(self) -> None: ...

    def close(self) -> None: ...


def stream(backends: Backends, owner: str, batch: Batch) -> Generator[bytes]:
    buffer = UnseekableBuffer()
    with ZipFile(buffer, "w") as archive:
        for member in _members(backends, owner, batch):
            with archive.open(_entry(member, batch), "w") as file:
                for chunk in member.chunks:
                    file.write(chunk)
                    if len(buffer.pending) >= CHUNK_BYTES:
                        yield buffer.drain()
    yield buffer.drain()


def _members(backends: Backends, owner: str, batch: Batch) -> Iterator[Member]:
    digits = max(4, len(str(len(batch.job_ids))))
    lines = [f'{{"batch": "{batch.id}", "jobs": ['.encode()]
    rows = []
    for number, job in enumerate(batches.members(backends, owner, batch.id), start=1):
        # The number makes each name unique, and avoids the names that Windows reserves.
        folder, reply = f"{number:0{digits}}-{_folder_name(job)}", replies.Job.of(job)
        for artifact in job.artifacts:
            chunks = backends.storage.read(artifact.key)
            yield Member(f"{folder}/{artifact.name}", artifact.size, chunks)
        document = reply.model_dump_json(indent=2).encode()
        yield Member(f"{folder}/job.json", len(document), [document])
        rows.append(results_table.row_of(job, folder))
        line = json.dumps(_manifest_entry(reply, folder), ensure_ascii=False)
        lines.append(f"{',' if number > 1 else ''}\n{line}".encode())
    table = results_table.write(rows)
    yield Member("results.csv", len(table), [table])
    lines.append(b"\n]}\n")
    yield Member("manifest.json", sum(map(len, lines)), lines)


def _manifest_entry(job: replies.Job, folder: str) -> dict[str, Any]:
    artifacts = [
        artifact.model_dump(exclude={"url"}) | {"path": f"{folder}/{artifact.name}"}
        for artifact in job.artifacts
    ]
    summary = job.model_dump(include={"id", "name", "kind", "status", "error"})
    return summary | {"folder": folder, "artifacts": artifacts}


def _folder_name(job: Job) -> str:
    """Keep the letters and digits of a job's name, in any script, and join them with hyphens."""
    spaced = "".join(
        each if unicodedata.category(each)[0] in "LMN" or each == "_" else " "
        for each in unicodedata.normalize("NFKC", job.name or "")
    )
    return "-".join(spaced[:MAX_NAME_LENGTH].split()) or job.kind


def _entry(member: Member, batch: Batch) -> ZipInfo:
    entry = ZipInfo(member.path, batch.created_at.timetuple()[:6])
    entry.file_size = member.size  # tells `zipfile` when it needs ZIP64
    entry.external_attr = 0o100644 << 16
    # Pictures do not shrink, but a reader that streams (Java's) needs deflate's end-of-data mark.
    entry.compress_type = ZIP_DEFLATED
    entry._compresslevel = 0  # type: ignore[attr-defined]  # public from Python 3.13
    return entry
