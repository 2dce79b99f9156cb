"""Work on some frames on other threads, while this one works on others."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_background(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = 1, ahead: int = 3
) -> Iterator[Result]:
    """Yield the results in order. With one thread the work is also done in order.

    This saves time only if `work` lets go of the interpreter's lock. Each item that the
    threads may be `ahead` holds a frame in memory.
    """
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
