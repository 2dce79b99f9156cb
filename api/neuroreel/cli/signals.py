"""The ways in which a command is told to stop: Ctrl-C, `kill`, and closing its terminal."""

import signal
from collections.abc import Callable
from types import FrameType

# By name, since Windows has no SIGHUP.
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def on_stop(handler: Callable[[int, FrameType | None], object]) -> None:
    for number in STOP_SIGNALS:
        is_under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, handler)
