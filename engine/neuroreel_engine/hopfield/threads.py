"""Share independent parts of a job between two threads, in case a core is idle."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from threading import Event
from typing import TypeVar

from neuroreel_engine.progress import Progress

Part = TypeVar("Part")
Result = TypeVar("Result")

THREADS = 2  # Each holds the working arrays of one part.
REPORT_SECONDS = 0.05


def side_by_side(
    work: Callable[[Part, Progress], Result], parts: Sequence[Part], progress: Progress
) -> list[Result]:
    """Return the results in order. Only the calling thread uses `progress`, which may stop all."""
    if len(parts) < 2:
        return [work(part, progress) for part in parts]
    done, stopped = [0.0] * len(parts), Event()

    def report(index: int, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done[index] = share

    def run(index: int) -> Result:
        report(index, 0)
        result = work(parts[index], partial(report, index))
        done[index] = 1
        return result

    progress(0)
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(len(parts))]
            waiting = set(futures)
            while waiting:
                ended, waiting = wait(waiting, REPORT_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                progress(sum(done) / len(parts))
        finally:
            stopped.set()
    return [future.result() for future in futures]
