"""The Python client and the command line of Neuroreel."""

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
    "ServiceError",
    "UnreachableError",
    "Upload",
    "WaitTimeoutError",
]


def __getattr__(name: str) -> object:
    # Loaded on first use: httpx takes longer to import than `neuroreel --help` does to answer.
    if name in __all__:
        return getattr(import_module("neuroreel.client.client"), name)
    raise AttributeError(f"module 'neuroreel' has no attribute {name!r}")
