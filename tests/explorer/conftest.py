from contextlib import ExitStack
from itertools import count

import pytest

from tests.explorer.viewer import Viewer
from tests.web.conftest import browser, chromium  # noqa: F401


@pytest.fixture
def view(browser, tmp_path):  # noqa: F811
    """Open a document as a file. It must ask for nothing else, and raise no error."""
    viewers, numbers = [], count()
    with ExitStack() as stack:

        def open_document(document, fragment="", **options):
            path = tmp_path / f"{next(numbers)}.html"
            path.write_bytes(document)
            defaults = {"viewport": {"width": 800, "height": 800}, "reduced_motion": "reduce"}
            context = stack.enter_context(browser.new_context(**defaults | options))
            viewers.append(Viewer(context.new_page(), f"{path.as_uri()}#{fragment}"))
            return viewers[-1]

        yield open_document
    assert [trouble for viewer in viewers for trouble in viewer.troubles] == []
