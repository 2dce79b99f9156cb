"""Files that a spec file attaches, by writing `"@photo.png"` where an upload's id belongs."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuroreel.cli.running.spec_files import SpecEntry
from neuroreel.client.records import Json
from neuroreel.errors import InvalidRequestError, NeuroreelError, SpecFileError
from neuroreel.files import sha256_of_file
from neuroreel.python_specs import looks_like_path, replace_uploads

if TYPE_CHECKING:
    from neuroreel.client.client import Client


class Attachments:
    """Reads each file once, and uploads it only if the service does not have it already."""

    def __init__(self) -> None:
        self._sha256 = cache(sha256_of_file)
        self._stored: dict[tuple[str, str], str] | None = None  # Ids, by name and hash.
        self._unused: list[str] = []  # Those that were uploaded here, and that no job has yet.

    def fingerprint(self, entry: SpecEntry) -> str:
        """Return a hash that changes with the spec, and with the name or bytes of its files."""
        spec = substitute(entry, lambda path: f"@{path.name}:{self._sha256(path)}")
        return hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest()

    def upload(self, entry: SpecEntry, client: "Client") -> Json:
        """Return the spec as the service takes it."""

        def send(path: Path) -> str:
            if self._stored is None:
                self._stored = {}
                for upload in client.uploads():  # The newest comes first, and expires last.
                    self._stored.setdefault((upload.name, upload.sha256), upload.id)
            # The name counts too, as it may become a pattern's label.
            identity = path.name, self._sha256(path)
            if identity not in self._stored:
                self._stored[identity] = client.upload(path).id
                self._unused.append(self._stored[identity])
            return self._stored[identity]

        return substitute(entry, send)

    def keep_uploads(self) -> None:
        self._unused.clear()

    def delete_uploads(self, client: "Client") -> None:
        """Delete what was uploaded for a batch that was refused."""
        with suppress(NeuroreelError):
            for upload_id in self._unused:
                client.delete_upload(upload_id)


def attached_paths(entry: SpecEntry) -> list[Path]:
    paths = []

    def collect(path: Path) -> str:
        paths.append(path.resolve())
        return ""

    substitute(entry, collect)
    return paths


def substitute(entry: SpecEntry, replace: Callable[[Path], object]) -> Json:
    """Copy the spec, with `replace(path)` in the place of each attached file."""

    def attach(value: Any, pointer: str) -> Any:
        if not isinstance(value, str):
            return value
        if not value.startswith("@"):
            if looks_like_path(value):
                raise SpecFileError(
                    entry.error_message(pointer, f'To send a file, write "@{value}".')
                )
            return value
        path = entry.file.path.parent / value[1:]
        try:
            return replace(path)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "Not a valid path"
            message = f"Cannot read {path}: {cause}. A path starts from the spec file's folder."
        except InvalidRequestError as error:
            message = f"{path}: {error}"
        raise SpecFileError(entry.error_message(pointer, message))

    for name in ("dataset", "model", "memory"):
        if isinstance(value := entry.spec.get(name), str) and "." in value:
            message = f'To send a file, write {{"upload": "@{value.removeprefix("@")}"}}.'
            raise SpecFileError(entry.error_message(f"/{name}", message))
    return dict(replace_uploads(entry.spec, attach))
