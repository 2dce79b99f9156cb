"""Errors of the store, the storage and the queue. Each message can be shown to the caller."""


class BackendError(Exception):
    """`pointer` is the JSON pointer of the wrong field, if there is one."""

    def __init__(self, message: str, pointer: str = "") -> None:
        super().__init__(message)
        self.pointer = pointer

    @property
    def with_cause(self) -> str:
        """The message for the operator. It may name hosts and paths."""
        cause = " ".join(str(self.__cause__ or "").split())
        return f"{self} The cause: {cause}" if cause else str(self)


class NotFound(BackendError):
    """There is no such thing, or it is another owner's."""


class Conflict(BackendError):
    """The status of a job does not allow this."""


class KeyReused(BackendError):
    """The idempotency key was first sent with another body."""


class QueueFull(BackendError):
    """The owner has as many queued jobs as are allowed."""


class StorageFull(BackendError):
    """The disk, or the owner's share of it, has no room."""


class Unavailable(BackendError):
    """A back end did not answer, or answered with an error. Trying again may help."""


class Forbidden(Unavailable):
    """A back end does not let the service do this. Only the operator can change that."""


class SetupError(Exception):
    """The service cannot start with this set-up. The message is for the operator."""
