"""Health, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from neuroreel_api.authentication import AppBackends, identify
from neuroreel_api.problems import Refusal, Reply, documented
from neuroreel_api.threads import in_storage_thread
from neuroreel_workers import monitoring

router = APIRouter(tags=["service"])


class Health(Reply):
    status: Literal["ok"] = "ok"


class Readiness(Reply):
    database: bool
    storage: bool
    broker: bool
    worker: bool
    """Whether a warm worker listens for jobs."""


@router.get("/healthz", response_description="The process is alive")
async def check_health() -> Health:
    """See that this process answers, whatever the state of the rest."""
    return Health()


@router.get("/readyz", response_description="Jobs can run", responses=documented(503))
async def check_readiness(backends: AppBackends) -> Readiness:
    """See that the database, the storage, the broker and a warm worker are there."""
    found = await in_storage_thread(monitoring.readiness, backends)
    parts = Readiness(
        database=found.database,
        storage=found.storage,
        broker=backends.wakeups.broker_answers,
        worker=found.workers > 0,
    )
    if missing := [name for name, is_there in parts if not is_there]:
        raise Refusal(503, f"The service is not ready. It lacks: {', '.join(missing)}.")
    return parts


@router.get(
    "/metrics",
    dependencies=[Depends(identify)],
    response_class=PlainTextResponse,
    response_description="Prometheus's text format",
    responses=documented(401, 503),
)
def read_metrics(backends: AppBackends) -> Response:
    """Read the depth of the queue, the wait and run times, and the outcomes."""
    text = generate_latest(monitoring.Metrics(backends))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
