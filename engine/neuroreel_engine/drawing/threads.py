"""Encode frames on other threads, while this one paints the next."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WAITING = 3  # Each holds a frame in memory.


def in_background(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = 1
) -> Iterator[Result]:
    """Yield the results in order. With one thread the work is also done in order.

    This saves time only if `work` lets go of the interpreter's lock.
    """
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > MOST_WAITING:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
