import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from neuroreel import Client
from tests.service import serving
from tests.web.visitor import LARGEST_UPLOAD, PATIENCE_MS, Visitor

# Without these, Chromium calls its maker's servers at every start.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("chromium is not on PATH")


# For a module at a time, as Playwright holds the thread's event loop while it runs.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def url(chromium, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("web"), max_upload_bytes=LARGEST_UPLOAD) as service:
        yield service.url


@pytest.fixture
def client(url):
    with Client(url) as client:
        yield client


@pytest.fixture
def visit(browser, url):
    """Open an address in a new browser profile. Its console must hold no error at the end."""
    visitors = []
    with ExitStack() as stack:

        def open_page(address="", **options):
            defaults = {
                "base_url": url,
                "viewport": {"width": 1440, "height": 1000},
                "permissions": ["clipboard-read", "clipboard-write"],
                "reduced_motion": "reduce",
            }
            context = stack.enter_context(browser.new_context(**defaults | options))
            visitors.append(Visitor(context.new_page(), address))
            return visitors[-1]

        yield open_page
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture
def studio(visit):
    """Open an address, with settings that wait for Run."""

    def open_studio(address="", **options):
        visitor = visit(address, **options)
        visitor.take_manual_control()
        return visitor

    return open_studio
