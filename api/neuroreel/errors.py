"""What can go wrong. Every message is fit to show to a user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neuroreel.client.records import Job


class NeuroreelError(Exception):
    """The base of every error of this package."""


class SpecFileError(NeuroreelError):
    """A spec file is wrong. The message starts with the file, the line and the field."""


class UnreachableError(NeuroreelError):
    """No Neuroreel service answered, even after retries."""


class CorruptDownloadError(NeuroreelError):
    """The bytes that arrived are not those that the job made."""


class WaitTimeoutError(NeuroreelError, TimeoutError):
    """The wait ran out. The work goes on, and can be waited for again."""


class JobFailedError(NeuroreelError):
    """The job ended as `failed` or `canceled`."""

    def __init__(self, job: "Job") -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"Job {self.job.id} did not succeed. {self.job.failure}"


class ServiceError(NeuroreelError):
    """The service refused a request. `fields` maps JSON pointers into its body to their faults."""

    def __init__(self, detail: str, status: int, fields: dict[str, str]) -> None:
        super().__init__(detail, status, fields)
        self.detail = detail
        self.status = status
        self.fields = fields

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
