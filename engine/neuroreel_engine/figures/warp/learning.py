"""The animation of training: the hidden space, the boundary in the input space, and the loss."""

from collections.abc import Iterator
from dataclasses import replace

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.warp.curves import TEST_COLOR, paint_loss_axes
from neuroreel_engine.figures.warp.journey import Journey
from neuroreel_engine.figures.warp.plane import Plane
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.projection import fitted
from neuroreel_engine.figures.warp.stages import Stage, deciding_lens, taps
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.evaluation import percent
from neuroreel_engine.mlp.training import History

SAMPLES_A_SIDE = 72
BEATS, OPENING_BEATS, CLOSING_BEATS = 2, 12, 60


def draw_training(format: str, subject: Subject, history: History, context: Context) -> bytes:
    page, theme = subject.page, subject.page.theme
    base = page.canvas([*subject.colors, TEST_COLOR], subject.tints, shades=5)
    test_legend = [("test loss", TEST_COLOR)] if history.test_loss is not None else []
    status = page.heading(base, legend=[*subject.legend, *test_legend])
    panels = _panels(page, status.inset(top=page.line_height(page.normal) + page.gap / 3))
    names = (
        "last hidden layer" if subject.model.hidden else "no hidden layer",
        "input" if subject.points.shape[1] <= 2 else "a slice of the input",
    )
    hidden, inputs = (
        page.label(base, panel, name, theme.muted, page.small).inset(top=page.gap / 5)
        for panel, name in zip(panels, names, strict=False)
    )
    for box in hidden, inputs:
        page.outline(base, box)
    curves = paint_loss_axes(base, page, panels[2], history)
    for curve, _ in curves:
        base.lines(curve, theme.grid, page.stroke(1), opacity=0.6)
    left, right = status.columns(1, 1)
    plane, last = Plane.under(subject, inputs), len(history.snapshots) - 1

    def frames() -> Iterator[Frame]:
        for index, journey in enumerate(hidden_spaces(subject, history, hidden)):
            context.progress("drawing", index / len(history.snapshots))
            canvas, plot = base.copy(), journey.plot
            plot.paint(canvas, journey.poses[0], journey.grid, journey.regions)
            plane.paint_decisions(canvas, inputs, plot.subject.model, SAMPLES_A_SIDE, plot.zoom)
            for curve, color in curves:
                canvas.lines(curve[: index + 1], color, page.stroke(2))
                canvas.dots(curve[index], [color], page.stroke(3.5))
            step, share = f"Step {history.steps[index]:,}", _accuracy(history, index)
            page.label(canvas, left, step, theme.ink, page.normal, bold=True)
            page.label(canvas, right, share, theme.ink, page.normal, "right")
            yield Frame(canvas.pixels, {0: OPENING_BEATS, last: CLOSING_BEATS}.get(index, BEATS))

    return page.animation(format, base.palette, frames())


def _accuracy(history: History, index: int) -> str:
    tested = history.test_accuracy
    share = f"{percent(history.accuracy[index])} right"
    return share if tested is None else f"{share}, {percent(tested[index])} in test"


def _panels(page: Page, body: Box) -> list[Box]:
    """Return the boxes of the hidden space, the input space and the loss."""
    if body.width > 2.2 * body.height:
        return body.columns(1, 1, 1, gap=page.gap)
    square = (body.width - page.gap) / 2 + page.line_height(page.small)
    share = min(square / body.height, 1 - 7.5 * page.small / body.height, 0.7)
    above, below = body.rows(max(share, 0.4), 1 - max(share, 0.4), gap=page.gap / 2)
    return [*above.columns(1, 1, gap=page.gap), below]


def hidden_spaces(subject: Subject, history: History, box: Box) -> Iterator[Journey]:
    """Yield each snapshot's closing scene, turned to look like the one before."""
    points, earlier = fitted(subject.points), None
    for model in history.snapshots:
        *_, values = taps(model, points)
        lens = deciding_lens(model, values)
        if values.shape[1] > 2 and earlier is not None:
            lens = lens.aligned(values, earlier)
        earlier = lens(values)
        stage = Stage("output", len(model.hidden), lens)
        yield Journey.through([stage], Plot(replace(subject, model=model), box))
