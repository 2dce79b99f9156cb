"""The runs' predictions side by side: at the end of training, and as it goes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.estimates.mlp import MAX_CHECKPOINTS
from neuroreel_engine.figures.comparison.tiles import Tiles
from neuroreel_engine.figures.training.animation import CHART_EMS, beats, step_words
from neuroreel_engine.figures.training.curves import Curve, CurveChart
from neuroreel_engine.figures.training.panel import Panel, colors_of, figures_key, score_words
from neuroreel_engine.figures.warp.warp import Score
from neuroreel_engine.progress import Progress, no_progress

TICKS_EMS = 19  # A picture this large has room for its axes' numbers and names.
SMALLEST_SIDE = 45  # On a page of the default size. The loss chart gives way to keep this.


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    panel: Panel
    scores: Sequence[Score]  # At each of the panel's checkpoints.
    curves: Sequence[Curve] = ()  # Of the training rows, then of any test rows.
    diverged_at: int | None = None


def draw_boundaries(
    format: str,
    page: Page,
    title: str,
    runs: Sequence[Run],
    legend: Legend = (),
    progress: Progress = no_progress,
) -> bytes:
    """Each panel shows its one checkpoint."""

    def paint(surface: Surface) -> None:
        body = runs[0].panel.heading(surface, title, legend)
        has_captions = page.view.captions is not False
        names = [run.name for run in runs]
        tiles = Tiles.of(page, body, names, has_captions)
        if has_captions and _shared_caption(runs, tiles):
            below = body.inset(top=page.line_height(page.small) + page.gap / 3)
            tiles = Tiles.of(page, below, names, has_captions)
            page.label(surface, body, _shared_caption(runs, tiles), page.theme.muted, page.small)
        wording = _wording(runs, tiles)
        ticks = min(tiles.boxes[0].width, tiles.boxes[0].height) >= TICKS_EMS * page.tiny
        for index, (run, box) in enumerate(zip(runs, tiles.boxes, strict=True)):
            progress(index / len(runs))
            tiles.paint_name(surface, index, run.name, None)
            if run.diverged_at:
                tiles.paint_diverged(surface, index, run.diverged_at)
            else:
                tiles.paint_detail(surface, index, wording(run.scores[0]))
                run.panel.place(surface, box, ticks)(surface, 0)

    return page.figure(format, paint, *colors_of([run.panel for run in runs], page.theme.alarm))


def draw_trainings(
    format: str,
    page: Page,
    runs: Sequence[Run],
    legend: Legend = (),
    progress: Progress = no_progress,
) -> bytes:
    """Every frame shows all the runs at one step. A run that has ended keeps its last picture."""
    theme, steps, has_captions = page.theme, _shared_steps(runs), page.view.captions is not False
    inks, fills = colors_of(
        [run.panel for run in runs], theme.alarm, *(run.curves[0].color for run in runs)
    )
    base = page.canvas(inks, fills, shades=5, format=format)
    body = top = runs[0].panel.heading(base, None, legend)
    if has_captions:
        body = top.inset(top=page.line_height(page.normal) + page.gap / 4)
    tiles, loss_box = _layout(page, body, [run.name for run in runs], has_captions)
    if has_captions:
        right = top.inset(left=text_width(step_words(steps[-1]), page.normal, True) + page.gap)
        right = right.inset(top=(page.line_height(page.normal) - page.line_height(page.small)) / 2)
        page.label(base, right, _shared_caption(runs, tiles), theme.muted, page.small, "right")
    wording, curves = _wording(runs, tiles), [each for run in runs for each in run.curves]
    chart = CurveChart.of_loss(base, page, loss_box, curves) if loss_box else None
    painters = []
    for index, (run, box) in enumerate(zip(runs, tiles.boxes, strict=True)):
        tiles.paint_name(base, index, run.name, run.curves[0].color if chart else None)
        painters.append(run.panel.place(base, box, False))

    def paint_run(canvas: Surface, index: int, step: int) -> None:
        run, own_steps = runs[index], runs[index].curves[0].steps
        if run.diverged_at and step >= run.diverged_at:
            tiles.paint_diverged(canvas, index, run.diverged_at)
            return
        checkpoint = int(np.searchsorted(own_steps, step, "right")) - 1
        painters[index](canvas, checkpoint)
        detail = wording(run.scores[checkpoint])
        if step > own_steps[-1] and not run.diverged_at:
            ended = f"{detail}, at step {own_steps[-1]:,}"
            fits = text_width(ended, tiles.size) <= tiles.boxes[index].width
            detail = ended if fits else f"{detail}, ended"
        tiles.paint_detail(canvas, index, detail)

    def frames() -> Iterator[Frame]:
        for number, step in enumerate(steps):
            canvas = base.copy()
            for index in range(len(runs)):
                progress((number + index / len(runs)) / len(steps))
                paint_run(canvas, index, step)
            if chart:
                chart.paint(canvas, step)
            if has_captions:
                page.label(canvas, top, step_words(step), theme.ink, page.normal, bold=True)
            yield Frame(canvas.pixels, beats(number, len(steps)))

    return page.animation(format, base.palette, frames())


def _shared_steps(runs: Sequence[Run]) -> Indices:
    """Return the step of each frame: of all the runs' checkpoints, as many as one run may have."""
    steps = np.unique(np.concatenate([run.curves[0].steps for run in runs]))
    steps = np.union1d(steps, [max(steps[-1], *(run.diverged_at or 0 for run in runs))])
    return steps.take(np.linspace(0, len(steps) - 1, min(len(steps), MAX_CHECKPOINTS)).astype(int))


def _shared_caption(runs: Sequence[Run], tiles: Tiles) -> str:
    key = figures_key([run.scores[-1] for run in runs], _wording(runs, tiles))
    return "; ".join(dict.fromkeys(filter(None, [key, *(run.panel.subject for run in runs)])))


def _wording(runs: Sequence[Run], tiles: Tiles) -> Callable[[Score], str]:
    scores = [score for run in runs for score in run.scores]
    return score_words(scores, tiles.size, tiles.boxes[0].width)


def _layout(
    page: Page, body: Box, names: Sequence[str], has_captions: bool
) -> tuple[Tiles, Box | None]:
    """Put the loss chart below the tiles or beside them, whichever leaves them larger."""
    least, choices = CHART_EMS * page.tiny, []
    if (height := max(least, body.height / 3)) < body.height / 2:
        above, below = body.rows(body.height - height, height, gap=page.gap / 2)
        tiles = Tiles.of(page, above, names, has_captions)
        # Any height that the tiles leave goes to the chart.
        spare = above.bottom - tiles.boxes[-1].bottom
        tiles = Tiles.of(page, above.inset(bottom=2 * spare), names, has_captions)
        choices.append((tiles, below.inset(top=-2 * spare)))
    if (width := max(2.2 * least, body.width / 3)) < body.width / 2:
        left, right = body.columns(body.width - width, width, gap=page.gap)
        choices.append((Tiles.of(page, left, names, has_captions), right))
    roomy = [choice for choice in choices if choice[0].side >= SMALLEST_SIDE * page.scale]
    if not roomy:
        return Tiles.of(page, body, names, has_captions), None
    return max(roomy, key=lambda choice: choice[0].side)
