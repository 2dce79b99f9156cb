"""`"@photo.png"` where an upload's id belongs."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuroreel.cli.running.positions import step
from neuroreel.cli.running.spec_files import Entry
from neuroreel.client.client import Client
from neuroreel.client.records import Json
from neuroreel.errors import InvalidRequestError, NeuroreelError, SpecFileError
from neuroreel.files import sha256_of_file


class Attachments:
    """Reads and uploads each file once, however many specs name it."""

    def __init__(self) -> None:
        self._hashes: dict[Path, str] = {}
        self._upload_ids: dict[Path, str] = {}

    def fingerprint(self, entry: Entry) -> str:
        """Return a hash that changes with the spec, and with the name or bytes of its files."""

        def identify(path: Path) -> str:
            if path not in self._hashes:
                self._hashes[path] = sha256_of_file(path)
            return f"@{path.name}:{self._hashes[path]}"

        canonical = json.dumps(_substitute(entry, identify), sort_keys=True)
        return hashlib.sha256(canonical.encode()).hexdigest()

    def upload(self, entry: Entry, client: Client) -> Json:
        """Return the spec as the service takes it."""

        def send(path: Path) -> str:
            if path not in self._upload_ids:
                self._upload_ids[path] = client.upload(path).id
            return self._upload_ids[path]

        return _substitute(entry, send)

    def withdraw(self, client: Client) -> None:
        """Delete the uploads of a batch that was refused."""
        with suppress(NeuroreelError):
            for upload_id in self._upload_ids.values():
                client.delete_upload(upload_id)


def attached_paths(entry: Entry) -> list[Path]:
    paths = []

    def note(path: Path) -> str:
        paths.append(path.resolve())
        return ""

    _substitute(entry, note)
    return paths


def _substitute(entry: Entry, replace: Callable[[Path], str]) -> Json:
    def attach(value: Any, pointer: str) -> Any:
        if not isinstance(value, str):
            return value
        if not value.startswith("@"):
            if "." in value or "/" in value:  # No id holds these.
                raise SpecFileError(entry.fault(pointer, f'To send a file, write "@{value}".'))
            return value
        path = entry.file.path.parent / value[1:]
        try:
            return replace(path)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "Not a valid path"
            message = f"Cannot read {path}: {cause}. A path starts from the spec file's folder."
        except InvalidRequestError as error:
            message = f"{path}: {error}"
        raise SpecFileError(entry.fault(pointer, message))

    def visit(fields: Json, parent: str) -> Json:
        visited = dict(fields)
        for key, value in fields.items():
            pointer = parent + step(key)
            if key == "upload":
                visited[key] = attach(value, pointer)
            elif key == "uploads" and isinstance(value, list):
                visited[key] = [attach(each, f"{pointer}/{i}") for i, each in enumerate(value)]
            elif key in ("dataset", "model", "memory") and isinstance(value, str) and "." in value:
                message = f'To send a file, write {{"upload": "@{value.removeprefix("@")}"}}.'
                raise SpecFileError(entry.fault(pointer, message))
            elif isinstance(value, dict) and pointer != "/metadata":
                visited[key] = visit(value, pointer)
        return visited

    return visit(entry.spec, "")
