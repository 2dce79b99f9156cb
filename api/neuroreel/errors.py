"""The exceptions of this package. Every message can be shown to a user as it is."""

from typing import Any, Self


class NeuroreelError(Exception):
    """The base of every error of this package."""


class SpecFileError(NeuroreelError):
    """A spec file is wrong. The message starts with the file, the line and the field."""


class RecordingError(NeuroreelError, ValueError):
    """`record` or `show` cannot use this model, these rows or these labels."""


class UnreachableError(NeuroreelError):
    """No Neuroreel service answered, even after retries."""


class CorruptDownloadError(NeuroreelError):
    """The bytes that arrived are not those that the job made."""


class WaitTimeoutError(NeuroreelError, TimeoutError):
    """The timeout has passed. The job or batch keeps running, so you can wait again."""


class JobFailedError(NeuroreelError):
    """The job ended as `failed` or `canceled`. `detail` and `fields` are as in `ServiceError`.

    `job` is the client's `Job`. It is None after `neuroreel.run`, which keeps no record.
    """

    def __init__(self, detail: str, fields: dict[str, str], job: Any = None) -> None:
        super().__init__(detail, fields, job)
        self.detail = detail
        self.fields = fields
        self.job = job

    def __str__(self) -> str:
        subject = f"Job {self.job.id}" if self.job else "The job"
        return f"{subject} did not succeed. {self.detail}"


class ServiceError(NeuroreelError):
    """A request was refused. `fields` maps the JSON pointer of each wrong field to a message."""

    def __init__(self, detail: str, status: int, fields: dict[str, str]) -> None:
        super().__init__(detail, status, fields)
        self.detail = detail
        self.status = status
        self.fields = fields

    @classmethod
    def at(cls, pointer: str, message: str, status: int = 422) -> Self:
        """Return the error for one wrong field, in the words that the service would use."""
        return cls(with_pointer(pointer, message), status, {pointer: message} if pointer else {})

    def __str__(self) -> str:
        return self.detail


class InvalidRequestError(ServiceError):
    """A spec or a file is wrong, or too large."""


class NotAuthorizedError(ServiceError):
    """The key is missing or wrong, or the service does not answer to this host name."""


class NotFoundError(ServiceError):
    """There is no such job, batch or upload, or it is another owner's."""


class ConflictError(ServiceError):
    """The job is not in a state that allows this."""


ERRORS_BY_STATUS: dict[int, type[ServiceError]] = {
    400: InvalidRequestError,
    401: NotAuthorizedError,
    403: NotAuthorizedError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidRequestError,
    422: InvalidRequestError,
}


def with_pointer(pointer: str, message: str) -> str:
    return f"{pointer}: {message}" if pointer else message
