"""The classic job and the default one, from POST to downloaded GIF, beside both baselines."""

import json
import shutil
import subprocess
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks import plain_baseline, tuned_baseline
from benchmarks.calls import CLASSIC, over_http
from benchmarks.interfaces import KEEP_BYTECODE
from benchmarks.timing import compare, medians, peak_megabytes, report
from tests.service import neuroreel, serving


def seeded(job):
    """Give each round the next seed, the same for every contender."""
    seeds = count()
    return lambda: job(next(seeds))


def without_a_service(seed):
    with TemporaryDirectory() as folder:
        Path(folder, "classic.json").write_text(json.dumps(CLASSIC | {"seed": seed}))
        arguments = "run", "classic.json", "--out", "out"
        neuroreel(*arguments, cwd=folder, env=KEEP_BYTECODE).check_returncode()


def run() -> None:
    with (
        TemporaryDirectory() as folder,
        serving(folder) as service,
        httpx.Client(base_url=service.url, trust_env=False, timeout=60) as http,
    ):

        def ours(spec):
            return seeded(lambda seed: over_http(http, spec | {"seed": seed}))

        default = {"kind": "mlp.train"}
        jobs = {
            "classic-spirals over HTTP": (ours(CLASSIC), 14),
            "neuroreel run of it, with no service": (seeded(without_a_service), 1.4),
            '{"kind": "mlp.train"} over HTTP': (ours(default), 2),
        }
        for name, target in ("warp.gif", 10), ("training.gif", 5), ("warp.webp", 3):
            jobs[f"the same for {name} alone"] = ours(default | {"outputs": [name]}), target
        # The baseline takes most of the time, so all the jobs share its rounds.
        tasks = {title: task for title, (task, _) in jobs.items()}
        times = medians({"tuned": seeded(tuned_baseline.classic_job), **tasks}, rounds=9)
        report("the tuned baseline", f"{times['tuned'] * 1000:,.1f} ms")
        for title, (_, target) in jobs.items():
            ratio = times["tuned"] / times[title]
            goal = f"{target:g}×{', MISSED' if ratio < target else ''}"
            report(title, f"{times[title] * 1000:,.1f} ms = {ratio:.1f}×", goal)

        peak = max(map(peak_megabytes, service.part("worker").children()))
        report("peak memory of the worker process", f"{peak:.0f} MB", "under 350 MB")
        size = len(over_http(http, default)["warp.gif"])
        report("the default warp.gif", f"{size / 1e6:.2f} MB", "under 4 MB")
        if shutil.which("gifsicle"):
            gif = over_http(http, CLASSIC)["warp.gif"]
            best = subprocess.run(["gifsicle", "-O3"], input=gif, capture_output=True).stdout
            sizes = f"{len(gif) / 1e6:.2f} MB = {len(gif) / len(best):.3f}×"
            report("the classic GIF beside gifsicle -O3", sizes, "at most 1.1×")

        plain = {"plain baseline": seeded(plain_baseline.classic_job)}
        compare("classic-spirals over HTTP", ours(CLASSIC), plain, target=50, rounds=1)
