"""A real worker whose jobs first do the trick that their metadata names."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

from neuroreel_workers.logs import configure_logging
from neuroreel_workers.settings import Settings
from neuroreel_workers.worker import pool, run_worker


def work(context, metadata):
    """Keep a core busy and report progress, until the file called `release` exists."""
    while not Path(metadata["release"]).exists():
        context.progress("working", 0.5)


def hold_the_gil(context, metadata):
    """Sleep in a C call that keeps the interpreter's lock."""
    left = metadata.get("seconds", 600)
    while left:  # A signal cuts a sleep short.
        left = ctypes.PyDLL(None).sleep(left)


def sleep(context, metadata):
    time.sleep(metadata["seconds"])


def die(context, metadata):
    os.kill(os.getpid(), signal.SIGKILL)


def raise_error(context, metadata):
    raise ZeroDivisionError("a detail for the log alone")


def exhaust_memory(context, metadata):
    bytearray(2**60)


def leak(context, metadata):
    LEAKED.append(b"." * metadata["size"])


LEAKED = []
TRICKS = {
    trick.__name__: trick
    for trick in (work, hold_the_gil, sleep, die, raise_error, exhaust_memory, leak)
}


def main():
    configure_logging(Settings())
    pool.warm_up()
    from neuroreel_engine import kinds

    run = kinds.run

    def misbehave(spec, context):
        if note := spec.metadata.get("note"):
            # Tell the test which process has the job.
            with Path(note).open("a") as pids:
                print(os.getpid(), file=pids)
        if trick := spec.metadata.get("trick"):
            TRICKS[trick](context, spec.metadata)
        return run(spec, context)

    kinds.run = misbehave
    return run_worker(Settings())


if __name__ == "__main__":
    sys.exit(main())
