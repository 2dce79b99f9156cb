"""Each picture of a network, in each format, beside matplotlib drawing the same."""

from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks import matplotlib_pictures as peer
from benchmarks.timing import compare
from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.estimates.warp import FINAL_PAUSE
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.grid import grid_over
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.timeline import Timeline
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.jobs.mlp.pictures import draw
from neuroreel_engine.jobs.mlp.pictures.activations import activations_of
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.jobs.mlp.train import load_training_data, train_model
from neuroreel_engine.layers.choice import choose_stages
from neuroreel_engine.specs.mlp.jobs import MlpTrain

FIGURES = [
    f"{stem}.{format}"
    for format in ("png", "svg", "pdf")
    for stem in ("stages", "boundary", "units", "loss")
]
CASES = [
    ("default", {}, ["warp.gif", "warp.webp", "warp.mp4", "warp.zip", "training.gif", *FIGURES]),
    ("320 × 240", {"view": {"width": 320, "height": 240}}, ["warp.gif"]),
    (
        "1080p",
        {"view": {"width": 1920, "height": 1080, "frames_per_move": 8}},
        ["warp.gif", "warp.mp4"],
    ),
    (
        "10,000 points",
        {"dataset": {"name": "moons", "noise": 0.1, "points_per_class": 5000}},
        ["warp.gif", "stages.svg"],
    ),
    (
        "20 classes",
        {"dataset": {"name": "blobs", "classes": 20, "points_per_class": 100}},
        ["warp.gif"],
    ),
    (
        "3-D",
        {"dataset": {"name": "links"}, "view": {"projection": "3d", "frames_per_move": 12}},
        ["warp.gif"],
    ),
    ("256-256", {"network": {"hidden": [256, 256], "activation": "relu"}}, ["warp.gif"]),
    (
        "12 layers",
        {"network": {"hidden": [8] * 12, "activation": "gelu"}, "view": {"frames_per_move": 8}},
        ["warp.gif"],
    ),
]


def run() -> None:
    with threadpool_limits(1):
        for title, fields, names in CASES:
            time_pictures(
                title, MlpTrain.model_validate({"kind": "mlp.train", "seed": 7, **fields}), names
            )


def last_layer(pictures, model, plot):
    """Frame the last hidden layer of one checkpoint, ready for the peer to draw."""
    activations = activations_of(model, pictures.inputs, model.predict(pictures.drawn.points))
    grid = grid_over(pictures.inputs, pictures.view.grid)
    warp = Warp(activations, choose_stages(activations)[-1:], pictures.dots, pictures.view, grid)
    return FramedWarp.of(warp, plot)


def time_pictures(title, spec, names):
    context, view = Context(), spec.view
    loaded = load_training_data(spec, context)
    trained = train_model(spec.model_copy(update={"outputs": ("loss.png",)}), loaded)
    data, history = loaded.dataset, trained.history
    pictures = ModelPictures(trained.model, data, history, view)
    plot = Plot(pictures.page, Box(0, 0, view.width, view.height * 4 // 5), pictures.dots)
    framed = FramedWarp.of(pictures.warp_pictures.warp, plot)
    timeline = Timeline.of(framed, view.frames_per_move, smooth=True)
    frames = [(moment.positions, moment.keyframe.beats) for moment in timeline.play()]
    frames.append((frames[-1][0], round(FINAL_PAUSE * view.frames_per_move)))
    checkpoints = [last_layer(pictures, model, plot) for model in history.snapshots]
    peers = {
        "warp": partial(peer.warp, pictures, plot, framed.grid, frames),
        "training": partial(peer.training, pictures, plot, checkpoints),
        "stages": partial(peer.stages, pictures, plot, framed),
        "boundary": partial(peer.boundary, pictures),
        "units": partial(peer.units, pictures),
        "loss": partial(peer.loss, pictures),
    }
    for name in names:
        stem, format = name.split(".")
        ours = partial(draw, [name], trained.model, data, history, view, context)
        theirs = {"matplotlib": partial(peers[stem], format)}
        compare(f"{name}, {title}", ours, theirs, target=2 if format == "mp4" else 1, rounds=3)
