"""One task asks the database about everything that requests are waiting for."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from neuroreel_workers.errors import Unavailable
from neuroreel_workers.records import Status
from neuroreel_workers.store import jobs
from neuroreel_workers.store.backends import Backends

log = logging.getLogger(__name__)

StatusAndProgress = tuple[Status, str, float]  # status, phase, fraction

SHORTEST_PAUSE = 0.002
LONGEST_EXTRA_PAUSE = 0.02
PAUSE_PER_WATCH = 20e-6  # several times what one more id adds to the query
PAUSE_AFTER_FAULT = 0.25


@dataclass(eq=False)
class Watch:
    id: str
    latest: StatusAndProgress | None  # None if only the end is of interest
    fired: asyncio.Event = field(default_factory=asyncio.Event)


class Poller:
    """A waiting request holds a `Watch`, and neither a thread nor a database connection."""

    def __init__(self, backends: Backends) -> None:
        self.closed = False
        self._backends = backends
        self._watches: set[Watch] = set()
        self._arrived = asyncio.Event()
        self._last_arrival = 0.0

    async def until_done(self, id: str, seconds: float) -> None:
        """Return once a job or batch is done or gone, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._wait(Watch(id, None))

    async def until_changed(
        self, job_id: str, latest: StatusAndProgress
    ) -> StatusAndProgress | None:
        """Return a job's status and progress once they change, or None if it is deleted."""
        watch = Watch(job_id, latest)
        await self._wait(watch)
        return watch.latest

    def close(self) -> None:
        """Let every request stop waiting, now and from now on."""
        self.closed = True
        for watch in self._watches:
            watch.fired.set()

    async def run(self) -> None:
        while True:
            await self._pause()
            try:
                await self._poll()
            except Exception as error:
                if not isinstance(error, Unavailable):
                    log.exception("Could not look for finished jobs")
                await asyncio.sleep(PAUSE_AFTER_FAULT)

    async def _pause(self) -> None:
        # Polling less often adds 2%, on average, to the time that the latest request has waited.
        extra_pause = min((monotonic() - self._last_arrival) / 25, LONGEST_EXTRA_PAUSE)
        with suppress(TimeoutError):
            async with asyncio.timeout(extra_pause if self._watches else None):
                await self._arrived.wait()
        await asyncio.sleep(SHORTEST_PAUSE + PAUSE_PER_WATCH * len(self._watches))
        self._arrived.clear()

    async def _wait(self, watch: Watch) -> None:
        if self.closed:
            return
        self._watches.add(watch)
        self._last_arrival = monotonic()
        self._arrived.set()
        try:
            await watch.fired.wait()
        finally:
            self._watches.remove(watch)

    async def _poll(self) -> None:
        # asyncio's threads are not the routes' threads, so busy routes cannot block the poller.
        if awaited := [watch for watch in self._watches if watch.latest is None]:
            done = await asyncio.to_thread(jobs.done_among, self._backends, _ids(awaited))
            for watch in awaited:
                if watch.id in done:
                    watch.fired.set()
        if followed := [watch for watch in self._watches if watch.latest is not None]:
            current = await asyncio.to_thread(jobs.progress_of, self._backends, _ids(followed))
            for watch in followed:
                if current.get(watch.id) != watch.latest:
                    watch.latest = current.get(watch.id)
                    watch.fired.set()


def _ids(watches: Collection[Watch]) -> set[str]:
    return {watch.id for watch in watches}
