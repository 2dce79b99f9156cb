"""Time each kind of job through each interface, start-up, and the cost of longer animations."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
import numpy as np
import psutil
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.calls import over_http
from benchmarks.timing import medians, peak_megabytes, report
from neuroreel import Client
from neuroreel import run as run_here
from neuroreel.python_specs import replace_uploads
from neuroreel_engine import compiling, kinds
from neuroreel_engine.specs import SPEC
from tests.service import environment, neuroreel, serving

SIZES = {"small": 1, "tenfold": 10}
FIRST_RELEASE = "9d45a7f"
# An installed command does not translate its source at every start, so this one must not either.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def specs(scale, model, folder):
    """Return a spec of each kind by title. `scale` multiplies its rows or its patterns."""
    rng = np.random.default_rng(0)
    dataset = {"name": "moons", "noise": 0.05, "points_per_class": 500 * scale}
    points = rng.normal(size=(10_000 * scale, 2)).round(4).tolist()
    patterns = {"name": "random", "count": 20 * scale, "units": 2500}
    widths = [{"name": f"{n} units", "network": {"hidden": [n]}} for n in (2, 4, 8, 16)]
    return {
        "mlp.train": {"kind": "mlp.train", "dataset": dataset},
        "mlp.train, regression": {
            "kind": "mlp.train",
            "dataset": {"name": "peaks", "noise": 0.05, "points_per_class": 500 * scale},
        },
        "mlp.train, warp.html": {"kind": "mlp.train", "dataset": dataset, "outputs": ["warp.html"]},
        "mlp.compare": {"kind": "mlp.compare", "dataset": dataset, "runs": widths},
        "mlp.render": {"kind": "mlp.render", "model": model, "dataset": dataset},
        "mlp.predict": {"kind": "mlp.predict", "model": model, "points": points},
        "layers.render": {
            "kind": "layers.render",
            "layers": {"upload": layers_file(500 * scale, rng, folder)},
        },
        "hopfield.train": {"kind": "hopfield.train", "patterns": patterns},
        "hopfield.recall": {"kind": "hopfield.recall", "patterns": patterns},
        "hopfield.recall, photographs": {
            "kind": "hopfield.recall",
            "patterns": {"uploads": photographs(2 * scale, rng, folder)},
        },
        "hopfield.sweep": {"kind": "hopfield.sweep", "patterns": patterns},
        "hopfield.sweep, two parameters": {
            "kind": "hopfield.sweep",
            "patterns": {"name": "random", "count": 2 * scale, "units": 400},
            "rule": "hebb",
            "dynamics": {"update": "async", "max_steps": 20},
            "over": {"parameter": "noise", "start": 0, "stop": 0.5, "step": 0.05},
            "and_over": {"parameter": "temperature", "start": 0.1, "stop": 1.5, "step": 0.2},
        },
    }


def layers_file(rows, rng, folder):
    """Ten classes that draw apart through three layers."""
    labels, layers = rng.integers(10, size=rows), {}
    for depth, width in enumerate((128, 64, 32), 1):
        centers = rng.normal(0, 0.25 * depth, (10, width))
        layers[f"layer {depth}"] = np.float32(centers[labels] + rng.normal(size=(rows, width)))
    np.savez(folder / "layers.npz", labels=labels, **layers)
    return folder / "layers.npz"


def photographs(count, rng, folder):
    """JPEGs of three megapixels: soft patches of color, with a sensor's grain."""
    paths, grain = [], rng.integers(8, size=(1500, 2000, 3), dtype=np.uint8)
    for index in range(count):
        patches = Image.fromarray(rng.integers(248, size=(9, 12, 3), dtype=np.uint8))
        paths.append(folder / f"photo-{index}.jpg")
        pixels = np.asarray(patches.resize((2000, 1500), Image.Resampling.BILINEAR))
        Image.fromarray(pixels + grain).save(paths[-1])
    return paths


def in_process(spec):
    return run_here(spec).artifacts


def run() -> None:
    compiling.warm_up()
    model = json.loads(in_process({"kind": "mlp.train", "outputs": []})["model.json"])
    with TemporaryDirectory() as name:
        folder = Path(name)
        with (
            serving(folder / "data", env=KEEP_BYTECODE) as service,
            httpx.Client(base_url=service.url, trust_env=False, timeout=70) as http,
        ):
            each_interface(service.url, http, model, folder)
            tenfold = specs(SIZES["tenfold"], model, folder)
            cost_of_http(http, tenfold["mlp.predict"])
        beside_the_first_release(tenfold["hopfield.sweep"], folder)
        start_up(folder)
    longer_animations(model)


def each_interface(url, http, model, folder):
    def upload(path, _):
        return http.post("/v1/uploads", files={"file": (path.name, path.read_bytes())}).json()["id"]

    def command_line(spec, **settings):
        with TemporaryDirectory(dir=folder) as out:
            attached = replace_uploads(spec, lambda path, _: f"@{path}")
            Path(out, "spec.json").write_text(json.dumps(attached))
            arguments = "run", "spec.json", "--out", "out"
            neuroreel(*arguments, cwd=out, env=KEEP_BYTECODE, **settings).check_returncode()

    with Client(url) as client:
        interfaces = {
            "neuroreel.run": in_process,
            "HTTP": lambda spec: over_http(http, replace_uploads(spec, upload)),
            "client": lambda spec: client.download(client.run(spec), folder / "downloads"),
            "command line": partial(command_line, url=url),
            "with no service": command_line,
        }
        for size, scale in SIZES.items():
            for title, spec in specs(scale, model, folder).items():
                times = {name: typical_seconds(call, spec) for name, call in interfaces.items()}
                text = "; ".join(f"{name} {time * 1000:,.0f} ms" for name, time in times.items())
                report(f"{title}, {size}", text)


def typical_seconds(call, spec):
    """Return the median of the calls that start within half a second. A slow job runs once."""
    times = []
    while sum(times) < 0.5:
        start = perf_counter()
        call(spec)
        times.append(perf_counter() - start)
    return median(times)


def cost_of_http(http, spec):
    tasks = {
        "engine": lambda: kinds.run(SPEC.validate_python(spec)),
        "HTTP": partial(over_http, http, spec),
        "JSON": partial(json.dumps, spec),
    }
    with threadpool_limits(1):
        engine, whole, writing = (1000 * time for time in medians(tasks, rounds=9).values())
    report(
        "the tenfold mlp.predict, HTTP beside the engine",
        f"{whole:.0f} ÷ {engine:.0f} ms = {whole / engine:.1f}×; the caller writes JSON for "
        f"{writing:.0f} ms of it",
        f"at most 2×{', MISSED' if whole > 2 * engine else ''}",
    )


SWEEP = """
import json, sys, time
from neuroreel_engine.kinds import run
from neuroreel_engine.specs import SPEC

spec = json.loads(sys.argv[1])
run(SPEC.validate_python(spec | {"trials": 1}))  # Compiles or loads the kernels.
start = time.perf_counter()
run(SPEC.validate_python(spec))
print(time.perf_counter() - start)
"""


def beside_the_first_release(spec, folder):
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "engine"], cwd=root)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)

    def seconds(checkout, cache):
        env = {
            "PYTHONPATH": str(checkout / "engine"),
            "NUMBA_CACHE_DIR": str(cache),
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [sys.executable, "-c", SWEEP, json.dumps(spec)]
        return float(subprocess.check_output(command, env=environment(env), cwd=folder))

    now, then = seconds(root, compiling.make_cache_folder()), seconds(folder, folder / "cache")
    report(
        f"the tenfold hopfield.sweep, beside {FIRST_RELEASE}",
        f"{now:.1f} s; {FIRST_RELEASE} {then:.1f} s = {then / now:.1f}×",
        f"4×{', MISSED' if then < 4 * now else ''}",
    )


def start_up(folder):
    command = [Path(sys.executable).with_name("neuroreel"), "--help"]
    ask = partial(subprocess.run, command, capture_output=True, check=True)
    report("neuroreel --help", f"{medians({'help': ask}, rounds=7)['help']:.2f} s", "0.3 s")

    def ready_after(env):
        # A new data folder each time. In a used one, the last worker still counts as ready.
        start = perf_counter()
        with TemporaryDirectory() as data, serving(data, env=KEEP_BYTECODE | env, workers=2):
            return f"{perf_counter() - start:.1f} s"

    report("a second serve, until it is ready", ready_after({}), "4 s")
    report("a first serve, which compiles", ready_after({"NUMBA_CACHE_DIR": str(folder / "new")}))


def longer_animations(model):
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
