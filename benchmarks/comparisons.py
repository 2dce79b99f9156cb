"""Four runs in one job beside one run."""

from functools import partial
from tempfile import TemporaryDirectory

import httpx

from benchmarks.calls import over_http
from benchmarks.timing import medians, report
from tests.service import serving

MOST_TIMES_ONE_RUN = 3
RUNS = [
    {"name": f"{rate:g}", "training": {"learning_rate": rate}}
    for rate in (0.005, 0.002, 0.01, 0.02)
]
CASES = {
    "defaults": {},
    "1,000 steps, with test rows": {"training": {"steps": 1000, "test_share": 0.3}},
    "a curve": {"dataset": {"name": "sine"}},
    "10,000 rows": {"dataset": {"name": "moons", "noise": 0.2, "points_per_class": 5000}},
}


def four_and_one(fields):
    """Return a comparison, and its first run as a job of its own with the same outputs."""
    training = fields.get("training", {}) | {"early_stop": False, "restarts": 0}
    shared = fields | {
        "training": training,
        "outputs": ["training.gif", "boundary.png", "loss.png"],
    }
    return shared | {"kind": "mlp.compare", "runs": RUNS}, shared | {"kind": "mlp.train"}


def run() -> None:
    with (
        TemporaryDirectory() as folder,
        serving(folder) as service,
        httpx.Client(base_url=service.url, trust_env=False, timeout=60) as http,
    ):
        for title, fields in CASES.items():
            tasks = [partial(over_http, http, spec) for spec in four_and_one(fields)]
            four, one = medians(dict(enumerate(tasks)), rounds=5).values()
            missed = ", MISSED" if four > MOST_TIMES_ONE_RUN * one else ""
            figures = f"{four * 1000:,.0f} ms; one run {one * 1000:,.0f} ms = {four / one:.1f}×"
            report(f"four runs, {title}", figures, f"at most {MOST_TIMES_ONE_RUN}×{missed}")
