"""Chooses the panels that show a regression, and runs its models for them."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.regression.curve import curve_panel, shares_panel
from neuroreel_engine.figures.regression.predicted import predicted_panel
from neuroreel_engine.figures.regression.surface import surface_panel
from neuroreel_engine.figures.training.panel import Panel
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.jobs.mlp.pictures.planes import InputPlane
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model

CURVE_POINTS = 600
TARGET_MARGIN = 0.12  # Room above and below the targets, for a fit that overshoots them.


def regression_panels(
    page: Page,
    models: Sequence[Model],
    data: Dataset,
    dots: Dots,
    plane: InputPlane,
    target_range: tuple[float, float],
    dimensions: int | None,
    still: bool,
) -> list[Panel]:
    """Return the main panel, and perhaps one to stand beside it.

    `models` are the checkpoints, and `data` the drawn rows in the order of `dots`.
    An input of 1 `dimensions` gives a curve, and of 2 a surface.
    """
    assert data.targets is not None
    axis = Axis.around(target_range, data.target or "target", TARGET_MARGIN)
    plain = Dots.of(page.theme, data.labels, (), data.test)
    if dimensions == 1:
        return _curve_panels(page, models, data, plain, plane, axis, still)
    dots = plain if still and dimensions != 2 else dots
    predicted = predicted_panel(
        page, axis, data.targets, dots, lambda index: models[index].values(data.points)
    )
    if dimensions != 2:
        return [predicted]

    def predict(index: int, positions: Floats) -> Floats:
        return _values(models[index], plane, positions, still)

    return [surface_panel(page, plane.plane, dots, predict, still), predicted]


def _curve_panels(
    page: Page,
    models: Sequence[Model],
    data: Dataset,
    dots: Dots,
    plane: InputPlane,
    y: Axis,
    still: bool,
) -> list[Panel]:
    assert data.targets is not None
    window = plane.plane.window(page.box)
    x, positions = plane.plane.axes(window)[0], window.lattice(1, CURVE_POINTS)
    along = (plane.plane.positions[:, 0] - window.low[0]) / (window.high[0] - window.low[0])
    rows = np.column_stack([x.low + along * (x.high - x.low), data.targets])
    curve = curve_panel(
        page, (x, y), rows, dots, lambda index: _values(models[index], plane, positions, still)
    )
    final = models[-1]
    if not final.hidden and not final.extra_inputs:
        return [curve]

    def shares_at(index: int) -> Floats:
        model = models[index]
        assert model.target
        *_, units, _ = plane.inputs(model, positions), *plane.values(model, positions)
        return units * model.layers[-1].weights[:, 0] * model.target.scale

    noun = "unit" if final.hidden else "input"
    return [curve, shares_panel(page, x, shares_at, len(models) - 1, noun)]


def _values(model: Model, plane: InputPlane, positions: Floats, still: bool) -> Floats:
    assert model.target
    return model.target.restore(plane.logits(model, positions, still)[:, 0].astype(float))
