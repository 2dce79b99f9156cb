"""Running the app."""

import gc
import logging
import re
import signal
from socket import socket

import uvicorn

from neuroreel_api.allowances import raise_open_file_limit
from neuroreel_api.app import create_app
from neuroreel_api.loopback import refuse_open_service
from neuroreel_api.middleware import with_middleware
from neuroreel_api.poller import Poller
from neuroreel_workers.background.threads import background_threads
from neuroreel_workers.logs import configure_logging
from neuroreel_workers.settings import Settings
from neuroreel_workers.store.backends import Backends

# An artifact's token, and any query, where a caller may have put a key by mistake.
SECRETS = re.compile(r"(?<=artifacts/)/*[^/?]+|(?<=\?).+", re.IGNORECASE)

# Longer than the idle time after which common clients and proxies drop a connection, so that
# none of them sends a request on a connection that is being closed.
KEEP_ALIVE_SECONDS = 75


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, poller: Poller) -> None:
        super().__init__(config)
        self._poller = poller

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        self._poller.close()
        await super().shutdown(sockets)


def serve(settings: Settings, listener: socket) -> None:
    """Answer on a bound socket until SIGTERM or SIGINT."""
    refuse_open_service(settings)
    configure_logging(settings)
    logging.getLogger("uvicorn.access").addFilter(_is_not_health_check)
    logging.getLogger("uvicorn.access").addFilter(_hide_secrets)
    # Despite its name, this one also logs every start and stop.
    logging.getLogger("uvicorn.error").setLevel(max(logging.WARNING, logging.root.level))
    raise_open_file_limit()
    backends = Backends(settings)
    app = create_app(backends)
    config = uvicorn.Config(
        with_middleware(app, settings),
        ws="none",
        log_config=None,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=max(1, round(settings.shutdown_seconds)),
    )
    server = Server(config, app.state.poller)
    # uvicorn raises the signal again once it has stopped. The threads must still end cleanly.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with background_threads(backends):
        # Otherwise each full collection stops every request to walk through the imported modules.
        gc.freeze()
        server.run([listener])


def _is_not_health_check(record: logging.LogRecord) -> bool:
    return {"/healthz", "/readyz"}.isdisjoint(record.args or ())


def _hide_secrets(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            SECRETS.sub("...", each) if isinstance(each, str) else each for each in record.args
        )
    return True
