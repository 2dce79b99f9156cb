"""Neuroreel from Python: `run` runs a job in this process, and `Client` sends it to a service."""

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
    ServiceError,
    UnreachableError,
    WaitTimeoutError,
)

if TYPE_CHECKING:
    from neuroreel.client.client import Client
    from neuroreel.client.records import Artifact, Batch, Job, Upload
    from neuroreel.local.runner import Run, run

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
    "Run": "neuroreel.local.runner",
    "Upload": "neuroreel.client.records",
    "run": "neuroreel.local.runner",
}


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return getattr(import_module(_LAZY_MODULES[name]), name)
    raise AttributeError(f"module 'neuroreel' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Include the lazy names, so that a notebook completes them."""
    return sorted({*globals(), *__all__})
