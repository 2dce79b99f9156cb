"""The loss and the accuracy against the step of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color

LOWEST_LOSS = 1e-9  # A logarithmic axis has no place for zero.
TEST_COLOR = (160, 94, 240)


@dataclass(frozen=True, eq=False)
class Scores:
    """How well a network did on one set of rows at each checkpoint, and the curves' color."""

    steps: Indices
    loss: Floats
    accuracy: Floats
    color: Color


class Curve(NamedTuple):
    pixels: Floats  # (n_checkpoints, 2)
    color: Color


def draw_loss(format: str, page: Page, training: Scores, test: Scores | None = None) -> bytes:
    def paint(surface: Surface) -> None:
        legend = [("training rows", training.color), ("test rows", test.color)] if test else []
        body = page.heading(surface, "Training", legend)
        paint_scores(surface, page, body, [training, test] if test else [training])

    return page.figure(format, paint, [test.color if test else TEST_COLOR])


def paint_scores(surface: Surface, page: Page, box: Box, scores: Sequence[Scores]) -> None:
    """Paint all the losses in one chart, and all the accuracies below or beside it."""
    tall = box.height > 20 * page.small
    first, second = box.rows(1, 1, gap=page.gap / 2) if tall else box.columns(1, 1, gap=page.gap)
    accuracies = paint_accuracy_axes(surface, page, second, scores)
    for pixels, color in [*paint_loss_axes(surface, page, first, scores), *accuracies]:
        surface.lines(pixels, color, page.stroke(2))


def paint_loss_axes(
    surface: Surface, page: Page, box: Box, scores: Sequence[Scores]
) -> list[Curve]:
    """Paint only the axes, and return the curves that belong on them."""
    losses = [each.loss.clip(LOWEST_LOSS) for each in scores]
    axis = Axis.around(np.concatenate(losses), "loss", margin=0.05, log=True)
    chart = Chart.paint(surface, page, box, _step_axis(scores), axis)
    return [
        Curve(chart.place(each.steps, loss), each.color)
        for each, loss in zip(scores, losses, strict=True)
    ]


def paint_accuracy_axes(
    surface: Surface, page: Page, box: Box, scores: Sequence[Scores]
) -> list[Curve]:
    """Paint only the axes, and return the curves that belong on them."""
    lowest = min(0.9, *(each.accuracy.min() for each in scores))
    axis = Axis(lowest - 0.02, 1.02, "accuracy", percent=True)
    chart = Chart.paint(surface, page, box, _step_axis(scores), axis)
    return [Curve(chart.place(each.steps, each.accuracy), each.color) for each in scores]


def paint_curves_until(surface: Surface, page: Page, curves: Sequence[Curve], index: int) -> None:
    """Paint each curve as far as one checkpoint, and mark that with a dot."""
    for pixels, color in curves:
        surface.lines(pixels[: index + 1], color, page.stroke(2))
        surface.dots(pixels[index], [color], page.stroke(3.5))


def _step_axis(scores: Sequence[Scores]) -> Axis:
    return Axis(0, max(1, *(int(each.steps[-1]) for each in scores)), "step", whole=True)
