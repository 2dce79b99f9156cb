"""Neuroreel from Python: `run` runs a job in this process, and `Client` sends it to a service.

`show` draws your own network, and `record` keeps its layers for later.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from neuroreel.errors import (
    ConflictError,
    CorruptDownloadError,
    InvalidRequestError,
    JobFailedError,
    NeuroreelError,
    NotAuthorizedError,
    NotFoundError,
    RecordingError,
    ServiceError,
    UnreachableError,
    WaitTimeoutError,
)

if TYPE_CHECKING:
    from neuroreel.client.client import Client
    from neuroreel.client.records import Artifact, Batch, Job, Upload
    from neuroreel.local.runner import Run, run
    from neuroreel.recording.layers_file import Recording as Recording
    from neuroreel.recording.recorder import record as record
    from neuroreel.recording.recorder import show as show

# The recording's names are left out, so that `import *` does not load NumPy.
__all__ = [
    "Artifact",
    "Batch",
    "Client",
    "ConflictError",
    "CorruptDownloadError",
    "InvalidRequestError",
    "Job",
    "JobFailedError",
    "NeuroreelError",
    "NotAuthorizedError",
    "NotFoundError",
    "RecordingError",
    "Run",
    "ServiceError",
    "UnreachableError",
    "Upload",
    "WaitTimeoutError",
    "run",
]

# These are imported on first use, so that `import neuroreel` and `neuroreel --help` stay quick.
_LAZY_MODULES = {
    "Artifact": "neuroreel.client.records",
    "Batch": "neuroreel.client.records",
    "Client": "neuroreel.client.client",
    "Job": "neuroreel.client.records",
    "Recording": "neuroreel.recording.layers_file",
    "Run": "neuroreel.local.runner",
    "Upload": "neuroreel.client.records",
    "record": "neuroreel.recording.recorder",
    "run": "neuroreel.local.runner",
    "show": "neuroreel.recording.recorder",
}


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return getattr(import_module(_LAZY_MODULES[name]), name)
    raise AttributeError(f"module 'neuroreel' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Include the lazy names, so that a notebook completes them."""
    return sorted({*globals(), *_LAZY_MODULES})
