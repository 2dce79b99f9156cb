"""The loss and the accuracy against the step of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.marks import dashed, paint_crosses
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color

LOWEST_LOSS = 1e-9  # A logarithmic axis has no place for zero.
LEAST_LOSS_RATIO = 20  # The axis spans at least this factor, so that a stalled run looks flat.
MOST_LOSS_RATIO = 100  # A loss this many times the first leaves the chart, and flattens no other.
ROOM_TO_DIVERGE = 2
TEST_COLOR = (160, 94, 240)


@dataclass(frozen=True, eq=False)
class Curve:
    """How well a network did on one set of rows at each checkpoint, and how its curves look."""

    steps: Indices
    loss: Floats
    quality: Floats  # The accuracy, or a regression's R².
    color: Color
    dashed: bool = False
    diverged: bool = False  # Then it ends in a cross.


@dataclass(frozen=True, eq=False)
class CurveChart:
    """A chart of losses or accuracies. Its axes are painted when it is made."""

    page: Page
    box: Box
    curves: Sequence[Curve]
    pixels: Sequence[Floats]  # For each curve, (n_checkpoints, 2).

    @classmethod
    def of_loss(
        cls, surface: Surface, page: Page, box: Box, curves: Sequence[Curve], step_name: str = ""
    ) -> Self:
        losses = [each.loss.clip(LOWEST_LOSS) for each in curves]
        # A run that diverges leaves the chart, so that it does not flatten the others.
        kept = [loss for loss, each in zip(losses, curves, strict=True) if not each.diverged]
        first, every = max(loss[0] for loss in losses), np.concatenate(kept or losses)
        high = min(max(every.max(), first), first * MOST_LOSS_RATIO)
        high *= ROOM_TO_DIVERGE if len(kept) < len(losses) else 1
        low = min(every.min(), high / LEAST_LOSS_RATIO)
        axis = Axis.around([low, high], "loss", margin=0.05, log=True)
        return cls._paint(surface, page, box, curves, losses, axis, step_name)

    @classmethod
    def of_quality(
        cls, surface: Surface, page: Page, box: Box, curves: Sequence[Curve], is_r2: bool = False
    ) -> Self:
        # An R² has no lower bound, but all below 0 is worse than a constant guess.
        values = [np.nan_to_num(each.quality, nan=-1).clip(-1) for each in curves]
        lowest = np.clip(np.concatenate(values).min(), 0, 0.9)
        axis = Axis(lowest - 0.02, 1.02, "R²" if is_r2 else "accuracy", percent=not is_r2)
        return cls._paint(surface, page, box, curves, values, axis, "step")

    @classmethod
    def _paint(
        cls,
        surface: Surface,
        page: Page,
        box: Box,
        curves: Sequence[Curve],
        values: Sequence[Floats],
        axis: Axis,
        step_name: str,
    ) -> Self:
        steps = Axis(0, max(1, *(int(each.steps[-1]) for each in curves)), step_name, whole=True)
        chart = Chart.paint(surface, page, box, steps, axis)
        pixels = [chart.place(each.steps, y) for each, y in zip(curves, values, strict=True)]
        return cls(page, chart.box, curves, pixels)

    def paint_ahead(self, surface: Surface) -> None:
        """Paint faintly where the curves will go."""
        page, inside = self.page, self._clipped(surface)
        for pixels in self.pixels:
            inside.lines(pixels, page.theme.grid, page.stroke(1), opacity=0.6)

    def paint(self, surface: Surface, until: int | None = None) -> None:
        """Paint the whole curves, or else as far as one step, which a dot marks."""
        page, inside = self.page, self._clipped(surface)
        for curve, pixels in zip(self.curves, self.pixels, strict=True):
            shown = pixels if until is None else pixels[curve.steps <= until]
            line = dashed(shown, page.stroke(10)) if curve.dashed else shown
            inside.lines(line, curve.color, page.stroke(2))
            x, y = shown[-1]
            if curve.diverged and len(shown) == len(pixels):
                end = x, min(max(y, self.box.top), self.box.bottom)
                paint_crosses(surface, end, curve.color, page.stroke(5.5))
            elif (until is not None or len(pixels) == 1) and y >= self.box.top:
                surface.dots(
                    (x, y), [curve.color], page.stroke(3.5), hollow=np.array([curve.dashed])
                )

    def _clipped(self, surface: Surface) -> Surface:
        return surface.clipped(self.box.shrunk(-self.page.stroke(2)))


def draw_loss(
    format: str, page: Page, curves: Sequence[Curve], legend: Legend = (), is_r2: bool = False
) -> bytes:
    def paint(surface: Surface) -> None:
        paint_curves(surface, page, page.heading(surface, "Training", legend), curves, is_r2)

    return page.figure(format, paint, [each.color for each in curves])


def paint_curves(
    surface: Surface, page: Page, box: Box, curves: Sequence[Curve], is_r2: bool = False
) -> None:
    """Paint all the losses in one chart, and all the accuracies below or beside it."""
    tall = box.height > 17 * page.small
    first, second = box.rows(1, 1, gap=page.gap / 2) if tall else box.columns(1, 1, gap=page.gap)
    CurveChart.of_loss(surface, page, first, curves, "" if tall else "step").paint(surface)
    CurveChart.of_quality(surface, page, second, curves, is_r2).paint(surface)
