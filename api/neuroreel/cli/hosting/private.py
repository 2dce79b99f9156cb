"""A service for one `neuroreel run`, which leaves nothing behind."""

import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from neuroreel.cli.hosting.child import Child
from neuroreel.cli.hosting.parts import listen, load_settings, url_of
from neuroreel.cli.hosting.supervisor import supervise
from neuroreel_engine.compiling import must_compile
from neuroreel_workers.settings import Settings


@contextmanager
def private_service(job_count: int) -> Iterator[tuple[str, str]]:
    """Give a URL and its key. Requests may be sent at once: they queue until the API is up."""
    key = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(prefix="neuroreel-") as folder:
        # Limits come from the environment. Addresses, keys and back ends do not.
        settings = load_settings(
            host="127.0.0.1",
            port=0,
            data_dir=folder,
            database_url="",
            broker_url="",
            storage_url="",
            api_keys=f"run:{key}",
            cors_origins=(),
            webhook_hosts=(),
            webhook_secrets=(),
            log_level="error",
            log_format="text",
        )
        settings = settings.model_copy(
            update={"workers": min(settings.workers, job_count), "retention_seconds": None}
        )
        if must_compile():
            print("Compiling the engines. Later runs start sooner.", file=sys.stderr)
        with listen(settings) as listener:
            url = url_of(listener)
            service = Child(lambda: _serve(settings, listener))
        try:
            yield url, key
        finally:
            service.ask_to_stop()
            service.wait()


def _serve(settings: Settings, listener: socket.socket) -> None:
    # The parts are killed at the end, so their temporary files must go in the folder we delete.
    tempfile.tempdir = str(settings.data_dir)
    supervise(settings, listener, on_ready=lambda url: None, drain=False)
