"""Building the FastAPI app from the routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from neuroreel_api import openapi
from neuroreel_api.allowances import waiting_allowance
from neuroreel_api.authentication import identify
from neuroreel_api.bodies import body_allowances
from neuroreel_api.poller import Poller
from neuroreel_api.problems import answer_errors_with_problems, documented
from neuroreel_api.routes import artifacts, batches, columns, health, jobs, site, uploads
from neuroreel_workers.store.backends import Backends

DESCRIPTION = """\
Send a spec to `POST /v1/jobs`, and get back pictures of how a neural network works.

To try it, open that call, pick an example and press Execute. Each artifact in the reply has a
`url`, which opens in a browser.
"""


def create_app(backends: Backends) -> FastAPI:
    app = FastAPIOffline(
        title="Neuroreel",
        version=version("neuroreel"),
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        # Relative to the document, so that it is right behind a proxy's path prefix too.
        servers=[{"url": "."}],
        lifespan=_polling,
        responses=documented(403, 500),
        # An operation's id is its function's name, and generated clients depend on it.
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backends = backends
    app.state.poller = Poller(backends)
    app.state.waiting = waiting_allowance()
    app.state.bodies = body_allowances(backends.settings)
    for owned in (jobs, batches, uploads, columns):
        app.include_router(
            owned.router, dependencies=[Depends(identify)], responses=documented(401, 503)
        )
    for others in (artifacts, site, health):
        app.include_router(others.router)
    app.mount("/web", site.WEB_FILES)
    answer_errors_with_problems(app)
    openapi.complete(app)
    return app


@asynccontextmanager
async def _polling(app: FastAPI) -> AsyncIterator[None]:
    task = asyncio.create_task(app.state.poller.run())
    yield
    task.cancel()
    await asyncio.wait([task])
