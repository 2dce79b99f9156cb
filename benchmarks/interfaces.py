"""Time each kind of job through each interface, start-up, and the cost of longer animations."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
import numpy as np
import psutil

from benchmarks.calls import CLASSIC, over_http
from benchmarks.timing import compare, medians, peak_megabytes, report
from neuroreel import Client
from neuroreel import run as run_here
from tests.service import neuroreel, serving

SIZES = {"small": 0.1, "usual": 1, "tenfold": 10}


def specs(scale, model):
    dataset = {"name": "moons", "noise": 0.05, "points_per_class": int(500 * scale)}
    points = np.random.default_rng(0).normal(size=(int(10_000 * scale), 2)).round(4).tolist()
    patterns = {"name": "random", "count": int(20 * scale), "units": 2500}
    return [
        {"kind": "mlp.train", "dataset": dataset},
        {"kind": "mlp.render", "model": model, "dataset": dataset},
        {"kind": "mlp.predict", "model": model, "points": points},
        {"kind": "hopfield.train", "patterns": patterns},
        {"kind": "hopfield.recall", "patterns": patterns},
        {"kind": "hopfield.sweep", "patterns": patterns},
    ]


def in_process(spec):
    return run_here(spec).artifacts


def run() -> None:
    with TemporaryDirectory() as folder:
        with serving(Path(folder, "data")) as service:
            each_interface(service.url, Path(folder))
        start_up(Path(folder))
        longer_animations()


def each_interface(url, folder):
    model = json.loads(in_process({"kind": "mlp.train", "outputs": []})["model.json"])

    def command_line(spec):
        with TemporaryDirectory(dir=folder) as out:
            Path(out, "spec.json").write_text(json.dumps(spec))
            neuroreel("run", "spec.json", "--url", url, "--out", "out", cwd=out).check_returncode()

    with Client(url) as client, httpx.Client(base_url=url, trust_env=False, timeout=70) as http:
        interfaces = {
            "neuroreel.run": in_process,
            "HTTP": partial(over_http, http),
            "client": lambda spec: client.download(client.run(spec), folder / "downloads"),
            "command line": command_line,
        }
        for size, scale in SIZES.items():
            for spec in specs(scale, model):
                times = medians(
                    {name: partial(call, spec) for name, call in interfaces.items()}, rounds=3
                )
                text = "; ".join(f"{name} {time * 1000:,.0f} ms" for name, time in times.items())
                report(f"{spec['kind']}, {size}", text)


def start_up(folder):
    command = [Path(sys.executable).with_name("neuroreel"), "--help"]
    ask = partial(subprocess.run, command, capture_output=True, check=True)
    report("neuroreel --help", f"{medians({'help': ask}, rounds=7)['help']:.2f} s", "0.3 s")

    start = perf_counter()
    with serving(folder / "data", workers=2):
        report("a second serve, until it is ready", f"{perf_counter() - start:.1f} s", "4 s")

    Path(folder, "classic.json").write_text(json.dumps(CLASSIC))

    def private_run():
        with TemporaryDirectory() as out:
            neuroreel("run", folder / "classic.json", "--out", out).check_returncode()

    compare("neuroreel run of the classic job, with no service", private_run, {}, rounds=3)


def longer_animations():
    model = json.loads(in_process({"kind": "mlp.train", "outputs": []})["model.json"])
    for format in ("gif", "webp", "mp4", "zip"):
        spec = {"kind": "mlp.render", "model": model, "dataset": {}, "outputs": [f"warp.{format}"]}
        renders = {
            frames: partial(in_process, spec | {"view": {"frames_per_move": frames}})
            for frames in (12, 120)
        }
        times = medians(renders, rounds=1)
        short, long = map(memory_beyond_the_file, renders.values())
        memory = f"{long:.0f} ÷ {short:.0f} MB = {long / short:.2f}×"
        growth = f"{times[120] / times[12]:.1f}× the time, {memory} the memory"
        report(f"warp.{format} with ten times the frames", growth, "11× and 1.2×")


def memory_beyond_the_file(render):
    """Return the peak resident megabytes of a new process that renders once, less the artifact."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(peak_without_artifact, render).result()


def peak_without_artifact(render):
    (artifact,) = render().values()
    return peak_megabytes(psutil.Process()) - len(artifact) / 1e6
