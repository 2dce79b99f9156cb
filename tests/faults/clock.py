"""A clock that jumps, for the processes that a test starts. The machine's own is not touched."""

import os
from pathlib import Path

import pytest


class FakeClock:
    def __init__(self, folder):
        self._file, self._offset = Path(folder, "clock"), 0
        Path(folder).chmod(0o755)  # PostgreSQL may run as another user.
        self.jump(0)

    def jump(self, seconds):
        """A process sees the new time within a second."""
        self._offset += seconds
        self._file.with_suffix(".new").write_text(f"{self._offset:+}\n")
        self._file.with_suffix(".new").replace(self._file)

    @property
    def env(self):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        paths = [str(Path(__file__).with_name("fake_clock")), os.environ.get("PYTHONPATH")]
        return {
            "LD_PRELOAD": str(library or pytest.skip("faketime is not installed")),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }
