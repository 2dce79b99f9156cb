"""The memory studio beside NumPy, matplotlib and the tuned baseline."""

import io
import json
import string
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks import dense_hopfield as dense
from benchmarks import factored_hopfield as factored
from benchmarks.timing import compare, peak_megabytes, report
from benchmarks.tuned_baseline import classic_job
from neuroreel import Client
from neuroreel_engine import kinds
from neuroreel_engine.context import Context
from neuroreel_engine.hopfield.rules import RULES
from neuroreel_engine.jobs.hopfield.patterns import load_patterns
from neuroreel_engine.specs import SPEC
from tests.service import serving

EXAMPLES = Path(__file__).parent.parent / "examples"
THRESHOLDS = json.loads((EXAMPLES / "classic-thresholds.json").read_text())
PHASE_DIAGRAM = json.loads((EXAMPLES / "memory-phase-diagram.json").read_text())


def run() -> None:
    with one_core():
        against_factored_numpy()
        phase_diagram()
        against_dense_numpy()
    with threadpool_limits(1):
        formats()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder) as service,
        Client(service.url) as client,
    ):
        glyphs = stored({"text": string.ascii_uppercase[:20], "shape": [512, 512]})
        pictures = glyphs.reshape(-1, 512, 512) < 0
        pictures_over_http("twenty 512 × 512 glyphs", pictures, client, service)
        for draw, rounds in ((grid_of_axes, 1), (one_mosaic, 5)):
            compare(
                "classic-thresholds over HTTP",
                lambda: download(client, client.run(THRESHOLDS)),
                {
                    f"matplotlib, {draw.__name__.replace('_', ' ')}": partial(
                        threshold_animation, draw
                    )
                },
                target=20,
                rounds=rounds,
            )


@contextmanager
def one_core():
    """The peers use one core, so our second thread gets none of its own."""
    process = psutil.Process()
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    with threadpool_limits(1):
        yield
    process.cpu_affinity(cores)


def against_factored_numpy():
    for units, count, per_pattern in ((4096, 100, 1), (2500, 200, 5), (400, 20, 500)):
        compare(
            f"hebb, sync: {count} × {units:,} units, {count * per_pattern:,} cues, one core",
            partial(kinds.run, recall_spec(units, count, per_pattern, "hebb", "sync")),
            {"factored formula": partial(factored.factored_formula, count, units, per_pattern)},
        )


def phase_diagram():
    spec = SPEC.validate_python(PHASE_DIAGRAM | {"outputs": []})
    sizes = spec.cues.first_patterns, spec.dynamics.max_steps, spec.trials
    theirs = partial(
        factored.phase_diagram, spec.patterns.units, spec.over.each(), spec.and_over.each(), *sizes
    )
    title, ours = "a 20 × 20 phase diagram at 1,000 units, one core", partial(kinds.run, spec)
    compare(title, ours, {"NumPy in blocks": theirs}, rounds=1)
    difference = np.abs([point.overlap for point in ours().result.curve] - theirs().ravel())
    report(f"{title}, mean gap in overlap", f"{difference.mean():.3f}")


def against_dense_numpy():
    for rule in ("hebb", "auto"):
        recall(4096, 100, 1, rule, "sync", dense.one_cue_at_a_time, target=50, rounds=2)
        recall(4096, 100, 1, rule, "async", dense.one_unit_at_a_time, target=50, rounds=1)
    for rule in RULES:
        recall(1024, 40, 1, rule, "sync", dense.all_cues_at_once)
        recall(1024, 40, 1, rule, "async", dense.one_unit_at_a_time, rounds=1)
        recall(400, 20, 500, rule, "sync", dense.all_cues_at_once)
    recall(400, 300, 1, "hebb", "sync", dense.all_cues_at_once)
    recall(400, 300, 1, "storkey", "sync", dense.all_cues_at_once)


def recall_spec(units, count, per_pattern, rule, update):
    return SPEC.validate_python(
        {
            "kind": "hopfield.recall",
            "patterns": {"name": "random", "count": count, "units": units},
            "rule": rule,
            "cues": {"per_pattern": per_pattern},
            "dynamics": {"update": update},
            "outputs": [],
        }
    )


def recall(units, count, per_pattern, rule, update, peer, target=1, rounds=5):
    """Both sides draw random patterns, store them, add 10% noise and recall."""
    spec = recall_spec(units, count, per_pattern, rule, update)
    used = kinds.run(spec).result.rule

    def theirs():
        rng = np.random.default_rng(0)
        patterns = rng.integers(2, size=(count, units)) * 2.0 - 1
        return peer(patterns, noisy(np.tile(patterns, (per_pattern, 1)), rng), used)

    title = f"{rule}, {update}: {count} × {units:,} units, {count * per_pattern:,} cues"
    name = peer.__name__.replace("_", " ")
    compare(title, partial(kinds.run, spec), {name: theirs}, target, rounds)


def noisy(patterns, rng):
    return np.where(rng.random(patterns.shape) < 0.1, -patterns, patterns)


def formats():
    for width, height in ((720, 540), (1920, 1080)):
        for name in ("gif", "webp", "zip", "png", "svg", "pdf"):
            spec = {
                "kind": "hopfield.recall",
                "patterns": {"name": "mnist"},
                "dynamics": {"update": "async"},
                "outputs": [f"recall.{name}"],
                "view": {"width": width, "height": height},
            }
            job = partial(kinds.run, SPEC.validate_python(spec))
            compare(f"recall.{name}, ten digits, {width} × {height}", job, {}, rounds=1)


def pictures_over_http(name, pictures, client, service):
    """Upload and store the pictures, recall them from 30% noise, and download the artifacts."""
    files = []
    for picture in pictures:
        Image.fromarray(picture).save(file := io.BytesIO(), "png")
        files.append(file.getvalue())

    def ours():
        uploads = [client.upload(file, f"{index}.png").id for index, file in enumerate(files)]
        memory = client.run({"kind": "hopfield.train", "patterns": {"uploads": uploads}})
        job = client.run({"kind": "hopfield.recall", "memory": memory.id, "cues": {"noise": 0.3}})
        download(client, memory, job)
        assert (memory.result["units"], job.result["exact"]) == (pictures[0].size, len(pictures))

    title = f"{name} over HTTP"
    compare(title, ours, {"tuned classic job": partial(classic_job, 0)}, target=1, rounds=3)
    peak = max(map(peak_megabytes, service.family()))
    report(f"{title}, largest process", f"{peak:,.0f} MB", "under 1,000 MB")


def download(client, *jobs):
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs:
            client.download(job, folder)


def stored(patterns):
    spec = SPEC.validate_python({"kind": "hopfield.train", "patterns": patterns})
    return load_patterns(spec, Context())[0].states.astype(float)


def threshold_animation(draw):
    """Draw a new figure for each threshold. This runs one trial to our five, and has no chart."""
    patterns, frames = stored(THRESHOLDS["patterns"]), []
    cues = noisy(patterns, np.random.default_rng(0))
    matrix = dense.weights(patterns, "centered_hebb")
    for threshold in range(80):
        states = dense.settled(lambda rows: rows @ matrix, cues, threshold)
        figure = Figure((7.2, 5.4), dpi=100)
        draw(figure, np.reshape([patterns, cues, states], (3, 6, 28, 28)))
        figure.suptitle(f"θ = {threshold}")
        (canvas := FigureCanvasAgg(figure)).draw()
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("L"))
    frames[0].save(io.BytesIO(), "gif", save_all=True, append_images=frames[1:], duration=80)


def grid_of_axes(figure, images):
    """The usual way to lay out such a figure."""
    grid = figure.subplots(3, 6, subplot_kw={"xticks": [], "yticks": []})
    for place, axes in np.ndenumerate(grid):
        axes.imshow(images[place], cmap="binary", vmin=-1, vmax=1)


def one_mosaic(figure, images):
    """The cheapest way."""
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(np.block([list(row) for row in images]), cmap="binary", vmin=-1, vmax=1)
