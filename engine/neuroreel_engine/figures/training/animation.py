"""The animation of training: the last hidden layer, the predictions and the loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.split_score import SplitScore, score_words, worded_size
from neuroreel_engine.figures.training.curves import Curve, CurveChart
from neuroreel_engine.figures.training.panel import Panel, colors_of
from neuroreel_engine.progress import Progress, no_progress

BEATS, OPENING_BEATS, CLOSING_BEATS = 2, 12, 60  # How long a checkpoint shows, in frames.
CHART_EMS = 7  # The least height of a loss chart that can be read.


@dataclass(frozen=True, eq=False)
class TrainingRun:
    panels: Sequence[Panel]
    scores: Sequence[SplitScore]  # At each checkpoint.
    curves: Sequence[Curve]  # Of the training rows, then of any test rows.
    legend: Legend = ()  # Of the curves.


def draw_training(
    format: str, page: Page, run: TrainingRun, progress: Progress = no_progress
) -> bytes:
    theme, steps, has_captions = page.theme, run.curves[0].steps, page.has_captions
    inks, fills = colors_of(run.panels, *(each.color for each in run.curves))
    base = page.canvas(inks, fills, shades=5, format=format)
    top = paint_heading(base, page, None, run.panels, run.legend)
    right = top.inset(left=text_width(step_words(steps[-1]), page.normal, True) + page.gap)
    score_size = worded_size(run.scores, page.normal, right.width)
    right = right.inset(top=(page.line_height(page.normal) - page.line_height(score_size)) / 2)
    wording = score_words(run.scores, score_size, right.width)
    body = top.inset(top=page.line_height(page.normal) + page.gap / 3) if has_captions else top
    caption_height = (page.line_height(page.small) + page.gap / 5) * has_captions
    for chart_page in page.shrinking_text():
        boxes, loss_box = _boxes(chart_page, body, len(run.panels), caption_height)
        if loss_box:
            break
    painters = [
        panel.place(base, box.inset(top=caption_height), False)
        for panel, box in zip(run.panels, boxes, strict=True)
    ]
    chart = CurveChart.of_loss(base, chart_page, loss_box, run.curves) if loss_box else None
    if chart:
        chart.paint_ahead(base)
    for panel, box in zip(run.panels, boxes, strict=True):
        if has_captions and not panel.caveat:
            page.caption(base, box, panel.subject)

    def frames() -> Iterator[Frame]:
        for index, step in enumerate(steps):
            progress(index / len(steps))
            canvas = base.copy()
            for paint in painters:
                paint(canvas, index)
            if chart:
                chart.paint(canvas, step)
            if has_captions:
                for panel, box in zip(run.panels, boxes, strict=True):
                    if panel.caveat:
                        page.caption(canvas, box, panel.caption(index))
                score = wording(run.scores[index])
                page.label(canvas, top, step_words(step), theme.ink, page.normal, bold=True)
                page.label(canvas, right, score, theme.ink, score_size, "right")
            yield Frame(canvas.pixels, beats(index, len(steps)))

    return page.animation(format, base.palette, frames())


def step_words(step: int) -> str:
    return f"Step {step:,}"


def beats(index: int, n_checkpoints: int) -> int:
    return {0: OPENING_BEATS, n_checkpoints - 1: CLOSING_BEATS}.get(index, BEATS)


def _boxes(
    page: Page, body: Box, n_panels: int, caption_height: float
) -> tuple[list[Box], Box | None]:
    """Return the panels' boxes, and the loss chart's if there is room for it."""
    equal, least = [1] * n_panels, CHART_EMS * page.tiny
    if body.width > 2.6 * body.height and body.width > 6 * least:
        *boxes, chart = body.columns(*equal, 1, gap=page.gap)
        return boxes, chart
    if body.height < 2.2 * least:
        return body.columns(*equal, gap=page.gap), None
    square = (body.width - page.gap) / 2 + caption_height
    height = min(square, body.height - least, 0.72 * body.height)
    above, below = body.rows(height, body.height - height, gap=page.gap / 2)
    return above.columns(*equal, gap=page.gap), below
