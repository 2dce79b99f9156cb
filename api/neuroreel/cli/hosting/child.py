"""A child process that cannot outlive its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

from neuroreel.cli.signals import STOP_SIGNALS
from neuroreel.errors import NeuroreelError


class Child:
    """Runs a function in a fork, which inherits every import so far. The caller has one thread.

    The child leads a process group, so that it and all that it starts can be ended together, and
    so that Ctrl-C reaches the parent alone.
    """

    def __init__(self, work: Callable[[], int | None]) -> None:
        # Signals wait until the child has dropped the parent's handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

        def run() -> None:
            os.setsid()
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            threading.Thread(target=_die_with_parent, daemon=True).start()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            try:
                sys.exit(work())
            except NeuroreelError as error:
                sys.exit(str(error))

        self._process = multiprocessing.get_context("fork").Process(target=run)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    @property
    def pid(self) -> int:
        assert self._process.pid
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    @property
    def exit_reason(self) -> str | None:
        """How the child ended, or None while it runs."""
        code = self.exit_code
        if code is None:
            return None
        return f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"

    @property
    def is_frozen(self) -> bool:
        return not self.exit_reason and psutil.Process(self.pid).status() == psutil.STATUS_STOPPED

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        self._process.join()

    def kill(self) -> None:
        """End the child and whatever is left of its group."""
        self._process.kill()
        with suppress(ProcessLookupError, PermissionError):  # Nothing is left, or only zombies.
            os.killpg(self.pid, signal.SIGKILL)
        self._process.join()


def _die_with_parent() -> None:
    # The wait is on a pipe, which the kernel closes even if the parent is killed with `kill -9`.
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.killpg(os.getpid(), signal.SIGKILL)
