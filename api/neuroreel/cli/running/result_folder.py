"""One job's folder under `--out`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from neuroreel.cli.running.spec_files import SpecEntry
from neuroreel.client.records import Job
from neuroreel.files import safe_name, sha256_of_file, write_text

JOB_FILE = "job.json"
# What the last succeeded job left here: {"fingerprint": …, "files": {name: sha256}}.
RECEIPT_FILE = ".neuroreel.json"

WriteArtifacts = Callable[[Path], object]  # Takes the folder.
Save = Callable[[SpecEntry, Job, WriteArtifacts], None]


@dataclass(frozen=True)
class ResultFolder:
    path: Path

    def job(self) -> Job | None:
        try:
            return Job.parse(json.loads((self.path / JOB_FILE).read_bytes()), service_url="")
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def is_up_to_date(self, fingerprint: str) -> bool:
        """Return whether this spec succeeded here, and none of its files has changed since."""
        job, (saved, files) = self.job(), self._receipt()
        return (
            job is not None
            and job.status == "succeeded"
            and saved == fingerprint
            and all(self._is_unchanged(name, sha256) for name, sha256 in files.items())
        )

    def save(self, job: Job, fingerprint: str, write_artifacts: WriteArtifacts) -> list[Path]:
        """Save a job. A success also removes the last job's files, unless the user edited them.

        A user's own file with an artifact's name is renamed. Return the new paths of such files.
        """
        if job.status != "succeeded":
            write_text(self.path / JOB_FILE, job.to_json())
            return []
        files = {safe_name(artifact.name): artifact.sha256 for artifact in job.artifacts}
        earlier = self._receipt()[1]
        kept = [
            _move_aside(path)
            for name, sha256 in files.items()
            if (path := self.path / name).is_file()
            and sha256_of_file(path) not in (sha256, earlier.get(name))
        ]
        write_artifacts(self.path)
        for name, sha256 in earlier.items():
            if name not in files and self._is_unchanged(name, sha256):
                (self.path / safe_name(name)).unlink()
        write_text(self.path / JOB_FILE, job.to_json())
        receipt = {"fingerprint": fingerprint, "files": files}
        write_text(self.path / RECEIPT_FILE, json.dumps(receipt))
        return kept

    def _receipt(self) -> tuple[str | None, dict[str, str]]:
        try:
            receipt = json.loads((self.path / RECEIPT_FILE).read_bytes())
            return receipt["fingerprint"], receipt["files"]
        except (OSError, ValueError, KeyError):
            return None, {}

    def _is_unchanged(self, name: str, sha256: str) -> bool:
        path = self.path / safe_name(name)
        return path.is_file() and sha256_of_file(path) == sha256


def _move_aside(path: Path) -> Path:
    places = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
    return path.rename(next(place for place in places if not place.exists()))
