"""Loopback ports for test servers."""

import os
import random
import socket
from contextlib import suppress
from itertools import cycle

# SeaweedFS also listens this far above each port that it is given.
TWIN = 10_000
# A port is free until its server starts, and again during an outage. So each test process has its
# own, and takes them in turn. All are below those that the kernel hands to outgoing connections.
PROCESS = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
OWN_PORTS = range(10_000 + PROCESS % 16, 10_000 + TWIN, 16)
PORTS = cycle(random.sample(OWN_PORTS, len(OWN_PORTS)))


def free_port():
    while True:
        port = next(PORTS)
        with suppress(OSError), socket.socket() as first, socket.socket() as twin:
            first.bind(("127.0.0.1", port))
            twin.bind(("127.0.0.1", port + TWIN))
            return port
