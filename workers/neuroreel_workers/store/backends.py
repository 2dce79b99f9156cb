"""The three back ends of one process: the database, the storage and the queue's wake-ups."""

from neuroreel_workers.queue.wakeups import Wakeups
from neuroreel_workers.settings import Settings
from neuroreel_workers.storage import open_storage
from neuroreel_workers.store.database import Database


class Backends:
    """Connections open on first use. They must not be used after a fork."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.storage = open_storage(settings)
        self.wakeups = Wakeups()

    def close(self) -> None:
        self.database.close()
