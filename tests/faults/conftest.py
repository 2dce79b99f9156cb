import pytest

from tests.servers import real_servers
from tests.workers.setups import place

__all__ = ["place"]


@pytest.fixture(scope="module")
def servers():
    """New ones for each file. After these faults SeaweedFS may spin, and slow all later tests."""
    with real_servers() as started:
        yield started
