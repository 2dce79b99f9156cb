"""Threads for the calls that use the storage. If it hangs, all other calls still have theirs."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

Result = TypeVar("Result")

STORAGE_THREADS = CapacityLimiter(40)


async def in_storage_thread(call: Callable[..., Result], *arguments: object) -> Result:
    return await to_thread.run_sync(call, *arguments, limiter=STORAGE_THREADS)
