"""What all the requests of one process may hold together: open files, memory and disk."""

import resource
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fastapi import Request

from neuroreel_api.problems import Refusal

# macOS has no hard limit on open files, but refuses a soft one above this.
MACOS_OPEN_FILES = 10_240


@dataclass
class Allowance:
    left: int
    refusal: str

    @contextmanager
    def share(self) -> Iterator[Callable[[int], None]]:
        """Give a function that takes some of what is left, until the block ends."""
        taken = 0

        def take(amount: int) -> None:
            nonlocal taken
            if amount > self.left:
                # A connection that stayed open would keep one of the process's open files.
                raise Refusal(503, self.refusal, headers={"Connection": "close"})
            self.left -= amount
            taken += amount

        try:
            yield take
        finally:
            self.left += taken


def raise_open_file_limit() -> None:
    """The usual soft limit of 1,024 is there for old programs. Each connection is an open file."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, MACOS_OPEN_FILES):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return


def waiting_allowance() -> Allowance:
    """Keep half of the open files for the requests that do not wait, and for the back ends."""
    places = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2
    return Allowance(
        places,
        f"{places:,} requests are waiting or following events, which is half of the service's "
        "limit on open files. Try again shortly, or ask the operator to raise `ulimit -n`.",
    )


async def waiting_place(request: Request) -> AsyncIterator[None]:
    with request.app.state.waiting.share() as take:
        take(1)
        yield
