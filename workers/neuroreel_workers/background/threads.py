"""The threads that an API process runs beside its requests."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from neuroreel_workers.background import sweeper
from neuroreel_workers.background.webhooks import sending
from neuroreel_workers.periodic import repeating
from neuroreel_workers.queue.broker import Publisher, check_broker
from neuroreel_workers.store import deletions, retention, worker_registry
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.migrations import prepare


@contextmanager
def background_threads(backends: Backends) -> Iterator[None]:
    """Migrate the back ends, run the threads, and close the back ends at the end."""
    with closing(backends), ExitStack() as running:
        prepare(backends)
        check_broker(backends.settings)
        publisher = running.enter_context(closing(Publisher(backends.settings)))
        tasks: list[tuple[str, Callable[[], None], float]] = [
            ("publisher", lambda: publisher.publish(backends.wakeups), 0),
            ("sweeper", sweeper.Sweeper(backends), 0.5),
            ("file deletion", lambda: deletions.delete_due(backends), 0.5),
            ("expiry", lambda: retention.remove_expired(backends), 1),
            ("worker registry clean-up", lambda: worker_registry.remove_expired(backends), 600),
        ]
        for name, task, pause in tasks:
            running.enter_context(repeating(name, task, pause))
        running.enter_context(sending(backends))
        yield
