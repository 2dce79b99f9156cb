"""The panel of the last hidden layer at each checkpoint, as the output layer sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, spread_rows
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.warp.camera import Camera, held_at_edge
from neuroreel_engine.figures.warp.dots import MOST_IN_LEGEND, Dots
from neuroreel_engine.figures.warp.grid import NO_GRID, grid_over
from neuroreel_engine.figures.warp.marks import Marks
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions, fit_in_a_plane
from neuroreel_engine.jobs.mlp.pictures.activations import forward
from neuroreel_engine.jobs.mlp.pictures.planes import Faithfulness
from neuroreel_engine.layers.activations import FEW_FEATURES, OutputLayer
from neuroreel_engine.layers.projections import Projection
from neuroreel_engine.mlp.compiled.forward import QuickLayers
from neuroreel_engine.mlp.model import Layer, Model
from neuroreel_engine.specs.warp_view import WarpView

ROWS_PER_PLANE = 300  # Enough to choose a plane that shows for one frame.


@dataclass(frozen=True, eq=False)
class FlatLayer:
    """One checkpoint's last hidden layer, on a plane that keeps what its output decides by."""

    model: Model
    inputs: Floats  # The drawn rows, standardized.
    projection: Projection
    flatten: QuickLayers  # From the first layer's inputs to positions on the plane.

    @classmethod
    def of(cls, model: Model, inputs: Floats, rows: Indices, earlier: Floats | None = None) -> Self:
        """The plane is fitted to some `rows`, and turned to look like the `earlier` positions."""
        *_, values = forward(model, inputs.take(rows, axis=0))
        projection = Projection.deciding(model.layers[-1].weights, values)
        if earlier is not None and values.shape[1] > 2:
            projection = projection.aligned(values, earlier.take(rows, axis=0))
        onto_plane = Layer(projection.axes, -projection.center @ projection.axes, "linear")
        return cls(model, inputs, projection, QuickLayers([*model.hidden, onto_plane], True))

    def place(self, inputs: Floats) -> Floats:
        if not len(inputs):
            return np.empty((0, 2))
        return self.flatten(self.model.expand(inputs)).astype(float, "F")

    def predictions(self) -> Indices:
        model = self.model
        return model.decide(QuickLayers(model.layers, to_logits=True)(model.expand(self.inputs)))

    def regions(self, camera: Camera, pixels: Floats) -> Regions:
        """Up to three classes have exact regions. Those of more are fitted to the predictions."""
        layer = self.model.layers[-1]
        predictions = self.predictions() if len(layer.bias) > 3 else None
        output = OutputLayer(layer.weights, layer.bias, predictions)
        return Regions.of(output, self.projection, camera, pixels)

    def is_faithful(self) -> bool:
        """Tell whether the rows lie in the regions of their own predictions."""
        positions = self.place(self.inputs)
        camera = Camera.fit(positions, np.empty(0), np.full(2, 200))
        regions = self.regions(camera, pixels := camera(positions))
        shown = (pixels @ regions.slopes + regions.offsets).argmax(axis=1)
        return Faithfulness.of(shown, self.predictions()).is_enough


def last_layer_panel(
    page: Page, view: WarpView, models: Sequence[Model], inputs: Floats, dots: Dots
) -> Panel | None:
    """`inputs` are standardized. Return nothing if a flat picture of a real net would mislead."""
    last, is_toy = models[-1], inputs.shape[1] <= FEW_FEATURES
    is_exact = fit_in_a_plane(last.layers[-1].weights)
    rows = spread_rows(len(inputs), ROWS_PER_PLANE)
    if not (is_toy or is_exact or FlatLayer.of(last, inputs, rows).is_faithful()):
        return None
    has_regions = 0 < len(dots.classes) <= MOST_IN_LEGEND  # Of more, the lines hide the rows.
    grid = grid_over(inputs, view.grid) if is_toy else NO_GRID
    framed = np.concatenate([inputs, grid.points]) if len(grid.points) else inputs

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        page.outline(surface, box)
        plot, positions = Plot(page, box, dots), None

        def paint(surface: Surface, checkpoint: int) -> None:
            nonlocal positions
            layer = FlatLayer.of(models[checkpoint], inputs, rows, positions)
            placed = layer.place(framed)
            positions, nodes = placed[: len(inputs)], placed[len(inputs) :]
            if view.camera == "fit":
                camera = Camera.fit(positions, nodes[::3], plot.room)
            else:
                camera = Camera.fixed(np.full(2, plot.half_size.min()))
            shown = camera.pixels(placed)
            pixels, nodes = shown[: len(inputs)], shown[len(inputs) :]
            fine, (lines,) = grid.refined(
                lambda points: camera.pixels(layer.place(points))[None], plot.reach, nodes[None]
            )
            regions = layer.regions(camera, pixels) if has_regions else None
            outliers = held_at_edge(pixels, plot.room) if view.camera == "fit" else ()
            plot.paint(surface, np.concatenate([pixels, lines]), fine, regions)
            if len(outliers):
                plot.paint_marks(surface, pixels, Marks(outliers=np.asarray(outliers)))

        return paint

    subject = "last hidden layer" if last.hidden else "no hidden layer"
    return Panel(
        place,
        "The last hidden layer",
        dots.legend,
        dots.scale,
        dots.colors,
        dots.tints if has_regions else (),
        subject if is_exact or not has_regions else "last layer, rough lines",
    )
