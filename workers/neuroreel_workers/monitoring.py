"""Readiness and metrics. Both come from SQL, so every API process gives the same answer."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from neuroreel_workers.errors import BackendError
from neuroreel_workers.records import STATUSES, Readiness
from neuroreel_workers.store import totals, worker_registry
from neuroreel_workers.store.backends import Backends
from neuroreel_workers.store.job_statistics import BUCKETS


def readiness(backends: Backends) -> Readiness:
    database = storage = True
    try:
        with backends.database.read() as connection:
            workers = worker_registry.ready_processes(connection)
    except BackendError:
        database, workers = False, 0
    try:
        backends.storage.check()
    except BackendError:
        storage = False
    return Readiness(database, storage, workers)


class Metrics(Collector):
    def __init__(self, backends: Backends) -> None:
        self._backends = backends

    def collect(self) -> Iterator[Metric]:
        found = totals.read(self._backends)
        ended = found.job_statistics

        def total(column: str) -> int:
            return sum(getattr(owner, column) for owner in found.owners)

        kept = GaugeMetricFamily("neuroreel_jobs", "Jobs on record.", labels=["status"])
        for status in STATUSES:
            kept.add_metric([status], total(status))
        yield kept
        for name, meaning, value in [
            ("queue_depth", "Jobs that wait for a worker.", total("queued")),
            ("worker_processes", "Warm worker processes.", found.ready_processes),
            ("stored_bytes", "Bytes of uploads, specs and results.", total("stored_bytes")),
            ("webhooks_pending", "Webhooks not yet delivered or given up.", found.pending_webhooks),
        ]:
            yield GaugeMetricFamily(f"neuroreel_{name}", meaning, value)
        yield CounterMetricFamily(
            "neuroreel_lost_attempts", "Attempts whose worker was lost.", total("lost_attempts")
        )
        yield _completed_jobs(ended)
        yield _histogram(ended, "wait", "Time from a job's submission to its last start.")
        yield _histogram(ended, "run", "Time from a job's last start to its end.")


def _completed_jobs(ended: totals.Rows) -> Metric:
    counts: Counter[tuple[str, str]] = Counter()
    for group in ended:
        counts[group.kind, group.status] += group.jobs
    family = CounterMetricFamily(
        "neuroreel_jobs_completed", "Jobs that have ended.", labels=["kind", "status"]
    )
    for labels, count in sorted(counts.items()):
        family.add_metric(labels, count)
    return family


def _histogram(ended: totals.Rows, interval: str, meaning: str) -> Metric:
    family = HistogramMetricFamily(f"neuroreel_job_{interval}_seconds", meaning, labels=["kind"])
    bounds = [*map(str, BUCKETS[:-1]), "+Inf"]
    for kind in sorted({group.kind for group in ended}):
        groups = [group._mapping for group in ended if group.kind == kind]
        counts = accumulate(
            sum(group["jobs"] for group in groups if group[f"{interval}_bucket"] == bucket)
            for bucket in BUCKETS
        )
        seconds = sum(group[f"{interval}_seconds"] for group in groups)
        family.add_metric([kind], list(zip(bounds, counts, strict=True)), seconds)
    return family
