"""The animation of training: the last hidden layer, the decision regions and the loss."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.warp.curves import (
    TEST_COLOR,
    Scores,
    paint_curves_until,
    paint_loss_axes,
)
from neuroreel_engine.figures.warp.decisions import Decisions, LogitMap, paint_decisions
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plane import Plane
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.phrases import percent
from neuroreel_engine.progress import Progress, no_progress

SAMPLES_A_SIDE = 72
BEATS, OPENING_BEATS, CLOSING_BEATS = 2, 12, 60  # How long a checkpoint shows, in frames.


class Checkpoint(NamedTuple):
    warp: Warp  # With the output stage only.
    logit_map: LogitMap


@dataclass(frozen=True, eq=False)
class TrainingRun:
    checkpoints: Iterable[Checkpoint]  # Read once, so that only one has to be in memory.
    dots: Dots
    plane: Plane
    has_hidden_layer: bool
    training: Scores
    test: Scores | None = None


def draw_training(
    format: str, page: Page, run: TrainingRun, progress: Progress = no_progress
) -> bytes:
    theme, dots, test, steps = page.theme, run.dots, run.test, run.training.steps
    base = page.canvas([*dots.colors, test.color if test else TEST_COLOR], dots.tints, shades=5)
    test_legend = [("test loss", test.color)] if test else []
    body = page.heading(base, legend=[*dots.legend, *test_legend])
    *boxes, loss_box = _boxes(page, body.inset(top=page.line_height(page.normal) + page.gap / 3))
    names = (
        "last hidden layer" if run.has_hidden_layer else "no hidden layer",
        "input" if run.plane.n_features <= 2 else "a slice of the input",
    )
    hidden_box, input_box = (
        page.label(base, box, name, theme.muted, page.small).inset(top=page.gap / 5)
        for box, name in zip(boxes, names, strict=True)
    )
    for box in hidden_box, input_box:
        page.outline(base, box)
    curves = paint_loss_axes(base, page, loss_box, [run.training, test] if test else [run.training])
    for curve in curves:
        base.lines(curve.pixels, theme.grid, page.stroke(1), opacity=0.6)
    left, right = body.columns(1, 1)
    plot, window = Plot(page, hidden_box, dots), run.plane.window(input_box)
    dot_shares = window.shares(run.plane.positions)
    holds = {0: OPENING_BEATS, len(steps) - 1: CLOSING_BEATS}

    def frames() -> Iterator[Frame]:
        for index, (warp, logit_map) in enumerate(run.checkpoints):
            progress(index / len(steps))
            canvas, framed = base.copy(), FramedWarp.of(warp, plot)
            (stage,) = framed.stages
            plot.paint(canvas, stage.positions, framed.grid, stage.regions)
            decisions = Decisions(logit_map(window, SAMPLES_A_SIDE), dot_shares)
            paint_decisions(canvas, page, input_box, decisions, dots, plot.scale)
            paint_curves_until(canvas, page, curves, index)
            page.label(canvas, left, f"Step {steps[index]:,}", theme.ink, page.normal, bold=True)
            page.label(canvas, right, _accuracy(run, index), theme.ink, page.normal, "right")
            yield Frame(canvas.pixels, holds.get(index, BEATS))

    return page.animation(format, base.palette, frames())


def _accuracy(run: TrainingRun, index: int) -> str:
    text = f"{percent(run.training.accuracy[index])} right"
    return f"{text}, {percent(run.test.accuracy[index])} in test" if run.test else text


def _boxes(page: Page, body: Box) -> list[Box]:
    """Return the boxes of the hidden layer, the input and the loss."""
    if body.width > 2.2 * body.height:
        return body.columns(1, 1, 1, gap=page.gap)
    square = (body.width - page.gap) / 2 + page.line_height(page.small)
    share = min(square / body.height, 1 - 7.5 * page.small / body.height, 0.7)
    above, below = body.rows(max(share, 0.4), 1 - max(share, 0.4), gap=page.gap / 2)
    return [*above.columns(1, 1, gap=page.gap), below]
