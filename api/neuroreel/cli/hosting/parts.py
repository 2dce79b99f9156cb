"""The parts of the service, and the settings and socket that they start from."""

import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from neuroreel.errors import NeuroreelError
from neuroreel_api.loopback import refuse_open_service
from neuroreel_engine.compiling import CacheFolderError
from neuroreel_workers.errors import SetupError, Unavailable
from neuroreel_workers.settings import Settings

BACKLOG = 2048
LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def without_traceback() -> Iterator[None]:
    """Show the errors that the operator can fix as plain messages."""
    try:
        yield
    except (CacheFolderError, SetupError, Unavailable) as error:
        raise NeuroreelError(str(error)) from None


def load_settings(**options: Any) -> Settings:
    """Read the environment. Command-line options override it."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        # The values are left out: they may be keys or passwords.
        faults = (
            f"NEUROREEL_{str(fault['loc'][0]).upper()}: "
            f"{fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        )
        raise NeuroreelError("\n".join(faults)) from None


@without_traceback()
def listen(settings: Settings) -> socket.socket:
    refuse_open_service(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise NeuroreelError(
                f"Port {settings.port} is in use on {settings.host}. Stop the program that holds "
                "it, or choose another with --port (0 takes any free one)."
            ) from None
        raise NeuroreelError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Check --host and --port."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = LOOPBACK_OF_WILDCARD.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


# Each part imports its own libraries, so that `serve` loads them side by side in its children.


@without_traceback()
def run_api(settings: Settings, listener: socket.socket) -> None:
    from neuroreel_api import server

    server.serve(settings, listener)


@without_traceback()
def run_worker(settings: Settings, on_ready: Callable[[], None] = lambda: None) -> int:
    from neuroreel_workers import worker

    return worker.run_worker(settings, on_ready)


@without_traceback()
def run_migrations(settings: Settings) -> None:
    from neuroreel_workers.store import migrations

    migrations.migrate(settings)
