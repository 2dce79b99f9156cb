"""The panel of the last hidden layer at each checkpoint, as the output layer sees it."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.camera import Camera
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.grid import NO_GRID, grid_over
from neuroreel_engine.figures.warp.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.jobs.mlp.pictures.planes import FAITHFUL_SHARE
from neuroreel_engine.layers.activations import OutputLayer
from neuroreel_engine.layers.projections import Projection, deciding_directions, rows_to_fit
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.specs.warp_view import WarpView

FEW_FEATURES = 3
FARTHEST = 1e6  # Pixels. Positions further out are moved in to here.


def last_layer_panel(
    page: Page, view: WarpView, models: Sequence[Model], inputs: Floats, dots: Dots
) -> Panel | None:
    """`inputs` are standardized. Return nothing if a flat picture of a real net would mislead."""
    last, is_toy = models[-1], inputs.shape[1] <= FEW_FEATURES
    is_exact = deciding_directions(last.layers[-1].weights).shape[1] <= 2
    if not (is_toy or is_exact or _is_faithful(last, inputs[rows_to_fit(len(inputs))])):
        return None
    grid = grid_over(inputs, view.grid) if is_toy else NO_GRID

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        page.outline(surface, box)
        plot, earlier = Plot(page, box, dots), None

        def paint(surface: Surface, checkpoint: int) -> None:
            nonlocal earlier
            model = models[checkpoint]
            values = _last_layer(model, inputs)
            projection = _projection(model, values, earlier)
            earlier = projection(values)

            def positions(points: Floats) -> Floats:
                return projection(_last_layer(model, points)) if len(points) else np.empty((0, 2))

            camera = Camera.fixed(np.full(2, plot.half_size.min()))
            if view.camera == "fit":
                camera = Camera.fit(earlier, positions(grid.points[::3]), plot.room)
            fine, (lines,) = grid.refined(
                lambda points: camera(positions(points)).clip(-FARTHEST, FARTHEST)[None],
                reach=float(np.hypot(*plot.half_size)),
            )
            pixels = camera(earlier).clip(-FARTHEST, FARTHEST)
            regions = _regions(model, values, projection, camera, pixels) if dots.classes else None
            plot.paint(surface, np.concatenate([pixels, lines]), fine, regions)

        return paint

    subject = "last hidden layer" if last.hidden else "no hidden layer"
    return Panel(
        place,
        lambda surface, title, more: dots.heading(surface, page, title, more),
        dots.colors,
        dots.tints if dots.classes else (),
        subject if is_exact else "last layer, rough lines",
    )


def _last_layer(model: Model, inputs: Floats) -> Floats:
    values = model.expand(inputs)
    for layer in model.hidden:
        values = layer.activate(layer.affine(values))
    return values


def _projection(model: Model, values: Floats, earlier: Floats | None = None) -> Projection:
    """Keep what the output layer decides by, and turn it to look like the `earlier` positions."""
    if values.shape[1] <= 2:
        return Projection.first_units(values.shape[1], 2)
    rows = rows_to_fit(len(values))
    sample = values[rows]
    projection = Projection.principal(sample, 2, deciding_directions(model.layers[-1].weights))
    return projection if earlier is None else projection.aligned(sample, earlier[rows])


def _regions(
    model: Model, values: Floats, projection: Projection, camera: Camera, pixels: Floats
) -> Regions:
    layer = model.layers[-1]
    output = OutputLayer(layer.weights, layer.bias, model.decide(layer.affine(values)))
    return Regions.of(output, projection, camera, pixels)


def _is_faithful(model: Model, inputs: Floats) -> bool:
    """Tell whether, in the flat picture, the rows lie in the regions of their own predictions."""
    values = _last_layer(model, inputs)
    projection = _projection(model, values)
    camera = Camera.fit(projection(values), np.empty(0), np.full(2, 200))
    pixels = camera(projection(values))
    regions = _regions(model, values, projection, camera, pixels)
    shown = (pixels @ regions.slopes + regions.offsets).argmax(axis=1)
    return bool(np.mean(shown == model.decide(model.layers[-1].affine(values))) >= FAITHFUL_SHARE)
