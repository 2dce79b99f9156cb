"""The loss and the accuracy as training went on."""

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.model import Floats
from neuroreel_engine.mlp.training import History

LOWEST_LOSS = 1e-9  # a logarithmic axis has no place for zero
TEST_COLOR = (160, 94, 240)

Curves = list[tuple[Floats, Color]]


def draw_loss(format: str, subject: Subject, history: History, context: Context) -> bytes:
    page = subject.page
    tested = history.test_loss is not None

    def paint(surface: Surface) -> None:
        legend = [("training rows", page.theme.ink), ("test rows", TEST_COLOR)] if tested else []
        body = page.heading(surface, "Training", legend)
        above, below = (
            body.rows(1, 1, gap=page.gap / 2)
            if body.height > 20 * page.small
            else body.columns(1, 1, gap=page.gap)
        )
        accuracies = [a for a in (history.accuracy, history.test_accuracy) if a is not None]
        shares = Axis(min(np.min(accuracies), 0.9) - 0.02, 1.02, "accuracy", percent=True)
        chart = Chart.paint(surface, page, below, _steps(history), shares)
        for curve, color in [
            *paint_loss_axes(surface, page, above, history),
            *_placed(page, chart, history, accuracies),
        ]:
            surface.lines(curve, color, page.stroke(2))

    return page.figure(format, paint, [TEST_COLOR])


def paint_loss_axes(surface: Surface, page: Page, box: Box, history: History) -> Curves:
    """Paint the axes for the loss, and return the curves that belong on them."""
    losses = [
        np.clip(loss, LOWEST_LOSS, None)
        for loss in (history.loss, history.test_loss)
        if loss is not None
    ]
    axis = Axis.around(losses, "loss", margin=0.05, log=True)
    return _placed(page, Chart.paint(surface, page, box, _steps(history), axis), history, losses)


def _steps(history: History) -> Axis:
    return Axis(0, max(int(history.steps[-1]), 1), "step", whole=True)


def _placed(page: Page, chart: Chart, history: History, series: list[Floats]) -> Curves:
    colors = page.theme.ink, TEST_COLOR
    return [
        (chart.place(history.steps, values), color)
        for values, color in zip(series, colors, strict=False)
    ]
