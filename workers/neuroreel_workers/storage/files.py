"""Storage in a folder on disk."""

import errno
import os
import secrets
import shutil
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from neuroreel_workers.errors import Forbidden, NotFound, StorageFull, Unavailable
from neuroreel_workers.storage.streams import stream


@dataclass(frozen=True)
class FileStorage:
    root: Path
    # Left free, so that the database on the same disk can still record failures and deletions.
    min_free_bytes: int

    def create(self) -> None:
        with _translated_errors():
            _make_folder(self.root)

    def check(self) -> None:
        if not os.access(self.root, os.W_OK):
            raise Unavailable("The storage folder is missing or read-only.")

    def put(self, key: str, file: BinaryIO) -> None:
        path = self.root / key
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        with _translated_errors():
            if shutil.disk_usage(self.root).free - size < self.min_free_bytes:
                raise OSError(errno.ENOSPC, "Only NEUROREEL_MIN_FREE_BYTES would be left")
            _make_folder(path.parent)
            try:
                with partial.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            _sync(path.parent)

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        return stream(lambda: self._open(key, start, stop))

    def delete(self, folder: str) -> None:
        self.check()
        with _translated_errors(), suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)

    @contextmanager
    def _open(self, key: str, start: int, stop: int | None) -> Iterator[tuple[BinaryIO, int]]:
        path = self.root / key
        with _translated_errors():
            if not path.exists():
                self.check()
                raise NotFound("The file is no longer in storage.")
            with path.open("rb") as file:
                file.seek(start)
                yield file, (path.stat().st_size if stop is None else stop) - start


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    """Make a folder's new entries survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageFull(
                "The storage disk is full. Delete jobs or uploads, or free some space on it."
            ) from error
        kind = Forbidden if isinstance(error, PermissionError) else Unavailable
        raise kind(
            f"The storage folder cannot be used ({error.strerror or 'see the log'})."
        ) from error
