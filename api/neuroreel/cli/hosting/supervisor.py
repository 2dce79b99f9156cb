"""`neuroreel serve`: the API and the workers together, each restarted if it dies or freezes."""

import logging
import socket
import time
from collections.abc import Callable
from contextlib import closing
from ctypes import c_bool
from http.client import HTTPConnection, HTTPException
from multiprocessing.sharedctypes import RawValue
from urllib.parse import urlsplit

from neuroreel.cli.hosting.child import Child
from neuroreel.cli.hosting.parts import run_api, run_migrations, run_worker, url_of
from neuroreel.cli.signals import on_stop
from neuroreel.errors import NeuroreelError
from neuroreel_workers.logs import configure_logging
from neuroreel_workers.periodic import Stopwatch
from neuroreel_workers.settings import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 10
# How long a part may take to exit, after the time that running jobs get to finish.
EXIT_SECONDS = 5


class Part:
    """One child, started again when it ends: at once, then more slowly if it keeps ending."""

    def __init__(self, name: str, work: Callable[[], int | None]) -> None:
        self.name = name
        self._work = work
        self._pause = 0.0
        self._start()

    def _start(self) -> None:
        self.child = Child(self._work)
        self._started_at = time.monotonic()
        self._restart_at: float | None = None
        log.info("Started the %s as process %d", self.name, self.child.pid)

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and self.child.exit_reason:
            log.error("The %s %s; starting it again", self.name, self.child.exit_reason)
            self.child.kill()
            if now - self._started_at > 3 * LONGEST_PAUSE_SECONDS:
                self._pause = 0
            self._restart_at = now + self._pause
            self._pause = min(2 * self._pause + 0.25, LONGEST_PAUSE_SECONDS)
        if self._restart_at is not None and now >= self._restart_at:
            self._start()


def supervise(settings: Settings, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Run until a signal says stop. The parts may then finish what they are doing.

    The socket stays open here, so requests queue while the API restarts, and none is refused.
    """
    configure_logging(settings)
    run_migrations(settings)
    signals: list[int] = []
    on_stop(lambda number, _: signals.append(number))
    # /readyz is not enough, as it counts the worker of a killed service until its lease runs out.
    worker_is_ready = RawValue(c_bool)

    def worker() -> int:
        listener.close()
        return run_worker(settings, lambda: setattr(worker_is_ready, "value", True))

    parts = [Part("worker", worker), Part("API", lambda: run_api(settings, listener))]
    try:
        url = url_of(listener)
        if _await_ready(parts, lambda: worker_is_ready.value and _is_ready(url), signals):
            on_ready(url)
        frozen_times = Stopwatch()
        while not signals:
            frozen = frozen_times.read(part.child.pid for part in parts if part.child.is_frozen)
            for part in parts:
                if frozen.get(part.child.pid, 0) > settings.lease_seconds:
                    log.error("The %s is frozen", part.name)
                    part.child.kill()
                part.keep_alive()
            time.sleep(POLL_SECONDS)
        listener.close()
        _drain(parts, settings.shutdown_seconds + EXIT_SECONDS, signals)
    finally:
        for part in parts:
            part.child.kill()


def _await_ready(parts: list[Part], is_ready: Callable[[], bool], signals: list[int]) -> bool:
    """A part that exits while starting would do so again, so that is fatal."""
    while not signals:
        if is_ready():
            return True
        for part in parts:
            if part.child.exit_reason:
                raise NeuroreelError(f"The {part.name} {part.child.exit_reason} while starting.")
        time.sleep(POLL_SECONDS)
    return False


def _is_ready(url: str) -> bool:
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=0.5)) as connection:
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def _drain(parts: list[Part], seconds: float, signals: list[int]) -> None:
    log.info("Stopping. Press Ctrl-C again to stop at once")
    for part in parts:
        part.child.ask_to_stop()
    deadline = time.monotonic() + seconds
    while len(signals) == 1 and time.monotonic() < deadline:
        if all(part.child.exit_reason for part in parts):
            return
        time.sleep(POLL_SECONDS)
