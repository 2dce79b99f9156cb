"""The Celery app, on Redis or on a folder."""

import json
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from celery import Celery
from kombu.exceptions import OperationalError
from kombu.transport import filesystem
from redis import AuthenticationError, RedisError, ResponseError

from neuroreel_workers.errors import SetupError, Unavailable
from neuroreel_workers.queue.wakeups import Wakeups
from neuroreel_workers.settings import Settings

QUEUE = "neuroreel"
WAKE_TASK = "neuroreel.wake"
FOLDER_POLL_SECONDS = 0.005
RETRY_PAUSE_SECONDS = 0.25
IDLE_CHECK_SECONDS = 0.25


def celery_app(settings: Settings) -> Celery:
    app = Celery("neuroreel", set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # Our tasks are acknowledged early, so none is canceled; Celery warns unless this is set.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=60,
    )
    if settings.broker_url:
        app.conf.update(
            broker_url=settings.broker_url,
            # Celery's own default checks no certificate. Options in the URL replace these.
            broker_use_ssl=settings.broker_url.startswith("rediss:")
            and {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
            # With emulated acks, a worker can stop receiving messages when Redis restarts.
            broker_transport_options={"ack_emulation": False},
            worker_disable_prefetch=True,
        )
    else:
        app.conf.update(
            broker_url="filesystem://localhost",
            broker_transport=f"{__name__}:FolderTransport",
            broker_transport_options={"folder": str(settings.data_dir / "wakeups")},
        )
    return app


def check_broker(settings: Settings) -> None:
    """Refuse a Redis that can never work. One that is only away may come back."""
    if not settings.broker_url:
        return
    try:
        with _impatient_connection(celery_app(settings)) as connection:
            # Like Celery's own commands, this has keys that a cluster keeps apart.
            connection.channel().client.exists(QUEUE, WAKE_TASK)
    except (AuthenticationError, ResponseError, TypeError, KeyError, ValueError) as error:
        raise SetupError(
            f"NEUROREEL_BROKER_URL cannot be used: {error}\nCheck its password and its options, "
            "and that the Redis is not in cluster mode."
        ) from None
    except (RedisError, OperationalError) as error:
        if isinstance(error.__context__, ssl.SSLCertVerificationError):
            raise SetupError(
                f"Redis's certificate is not trusted: {error.__context__.verify_message}\nFor a "
                "private CA, add ?ssl_ca_certs=/path/to/ca.pem to NEUROREEL_BROKER_URL."
            ) from None


def _impatient_connection(app: Celery) -> Any:
    # A frozen Redis would otherwise hold a call for twenty seconds.
    short_timeouts = {"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1}
    return app.connection_for_write(transport_options=short_timeouts)


class Publisher:
    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        self._connection = _impatient_connection(self._app)

    def publish(self, wakeups: Wakeups) -> None:
        """Send the wake-ups that wait. If none comes, see that the broker still answers."""
        count = wakeups.take(timeout=IDLE_CHECK_SECONDS if wakeups.broker_answers else 0)
        try:
            for _ in range(count):
                self._app.send_task(WAKE_TASK, connection=self._connection, ignore_result=True)
            if not count:
                self._connection.default_channel.queue_declare(QUEUE)
            wakeups.broker_answers = True
        except (OperationalError, OSError, RedisError) as error:
            wakeups.broker_answers = False
            wakeups.add(count)
            time.sleep(RETRY_PAUSE_SECONDS)
            raise Unavailable("The broker is not answering.") from error

    def close(self) -> None:
        self._connection.release()


class FolderChannel(filesystem.Channel):
    """Celery's filesystem transport, changed so that a process may be killed at any point."""

    # Routing tables then stay in memory, where they cannot be left half written.
    supports_fanout = False

    def get_table(self, exchange: str) -> Any:
        return self.state.exchanges[exchange]["table"]

    @property
    def _folder(self) -> Path:
        return Path(self.transport_options["folder"])

    def _put(self, queue: str, message: Any, **_: Any) -> None:  # type: ignore[override]
        self._folder.mkdir(exist_ok=True)
        partial = self._folder / f"{uuid4().hex}.partial"
        partial.write_text(json.dumps(message))
        partial.rename(partial.with_suffix(f".{queue}"))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            # The process that removes the file gets the message. A power cut can leave one empty.
            with suppress(FileNotFoundError, ValueError):
                payload = path.read_bytes()
                path.unlink()
                return json.loads(payload)
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(1 for _ in self._messages(queue))

    def _messages(self, queue: str) -> Iterator[Path]:
        # Wake-ups are all alike, so a long backlog need not be listed and sorted to find one.
        with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            yield from (Path(entry) for entry in entries if entry.name.endswith(f".{queue}"))


class FolderTransport(filesystem.Transport):
    Channel = FolderChannel
    # Without an event loop, Celery's pool children share one lock, and killing the child that
    # holds it stops them all.
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(FOLDER_POLL_SECONDS, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        for channel in self.channels:
            with suppress(Empty):
                while True:
                    channel.drain_events()
