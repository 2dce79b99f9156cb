"""The runs' predictions side by side: at the end of training, and as it goes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Indices, evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import first_that_fits, text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.estimates.mlp import MAX_CHECKPOINTS
from neuroreel_engine.figures.comparison.tiles import Tiles
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.split_score import SplitScore, Wording, figures_key, score_words
from neuroreel_engine.figures.training.animation import CHART_EMS, beats, step_words
from neuroreel_engine.figures.training.curves import Curve, CurveChart
from neuroreel_engine.figures.training.panel import Panel, colors_of
from neuroreel_engine.progress import Progress, no_progress

TICKS_EMS = 19  # A picture this large has room for its axes' numbers and names.
CHART_SHARE = 1 / 3  # Of the height or the width.
SMALLEST_SIDE = 45  # On a page of the default size. The loss chart gives way to keep this.


@dataclass(frozen=True, eq=False)
class RunPanel:
    name: str
    panel: Panel
    scores: Sequence[SplitScore]  # At each of the panel's checkpoints.
    curves: Sequence[Curve] = ()  # Of the training rows, then of any test rows.
    diverged_at: int | None = None

    def checkpoint(self, step: int) -> int | None:
        """Return the one that shows at this step, or None if the run has diverged by then."""
        if self.diverged_at and step >= self.diverged_at:
            return None
        return int(self.curves[0].steps.searchsorted(step, "right")) - 1


def draw_boundaries(
    format: str, page: Page, runs: Sequence[RunPanel], progress: Progress = no_progress
) -> bytes:
    """Each panel shows its one checkpoint."""
    panels = [run.panel for run in runs]
    title = _shared(panel.title for panel in panels) or "What each net predicts"

    def paint(surface: Surface) -> None:
        body = paint_heading(surface, page, title, panels)
        below = body.inset(top=page.line_height(page.small) + page.gap / 3)
        tiles = _tiles(page, below, runs)
        ticks = min(tiles.boxes[0].width, tiles.boxes[0].height) >= TICKS_EMS * page.tiny
        caption = _caption(runs, tiles, body, page.view.title or title, ticks)
        if page.has_captions and caption:
            page.label(surface, body, caption, page.theme.muted, page.small)
        else:
            tiles = _tiles(page, body, runs)
        wording = _wording(runs, tiles)
        for index, (run, box) in enumerate(zip(runs, tiles.boxes, strict=True)):
            progress(index / len(runs))
            _paint_name(surface, tiles, runs, index, None)
            if run.diverged_at:
                tiles.paint_diverged(surface, index, run.diverged_at)
            else:
                tiles.paint_detail(surface, index, wording(run.scores[0]))
                run.panel.place(surface, box, ticks)(surface, 0)

    return page.figure(format, paint, *colors_of(panels, page.theme.alarm))


def draw_trainings(
    format: str,
    page: Page,
    runs: Sequence[RunPanel],
    legend: Legend = (),
    progress: Progress = no_progress,
) -> bytes:
    """Every frame shows all the runs at one step. A run that has ended keeps its last picture."""
    theme, steps, panels = page.theme, _shared_steps(runs), [run.panel for run in runs]
    inks, fills = colors_of(panels, theme.alarm, *(run.curves[0].color for run in runs))
    base = page.canvas(inks, fills, shades=5, format=format)
    top = paint_heading(base, page, None, panels, legend)
    body = top.inset(top=(page.line_height(page.normal) + page.gap / 4) * page.has_captions)
    tiles, chart = _paint_layout(base, page, body, runs)
    if page.has_captions:
        right = top.inset(left=text_width(step_words(steps[-1]), page.normal, True) + page.gap)
        right = right.inset(top=(page.line_height(page.normal) - page.line_height(page.small)) / 2)
        page.label(base, right, _caption(runs, tiles, right), theme.muted, page.small, "right")
    wording, painters = _wording(runs, tiles), []
    for index, (run, box) in enumerate(zip(runs, tiles.boxes, strict=True)):
        _paint_name(base, tiles, runs, index, run.curves[0].color if chart else None)
        painters.append(run.panel.place(base, box, False))

    def paint_run(canvas: Surface, index: int, step: int) -> None:
        run, last_step = runs[index], runs[index].curves[0].steps[-1]
        if (checkpoint := run.checkpoint(step)) is None:
            tiles.paint_diverged(canvas, index, run.diverged_at or step)
            return
        painters[index](canvas, checkpoint)
        detail = wording(run.scores[checkpoint])
        if step > last_step and not run.diverged_at:
            ended = f"{detail}, at step {last_step:,}", f"{detail}, ended"
            detail = first_that_fits(ended, tiles.size, tiles.boxes[index].width)
        tiles.paint_detail(canvas, index, detail)

    def frames() -> Iterator[Frame]:
        for number, step in enumerate(steps):
            canvas = base.copy()
            for index in range(len(runs)):
                progress((number + index / len(runs)) / len(steps))
                paint_run(canvas, index, step)
            if chart:
                chart.paint(canvas, step)
            if page.has_captions:
                page.label(canvas, top, step_words(step), theme.ink, page.normal, bold=True)
            yield Frame(canvas.pixels, beats(number, len(steps)))

    return page.animation(format, base.palette, frames())


def _shared_steps(runs: Sequence[RunPanel]) -> Indices:
    """Return the step of each frame: of all the runs' checkpoints, as many as one run may have."""
    steps = np.unique(np.concatenate([run.curves[0].steps for run in runs]))
    steps = np.union1d(steps, [max(steps[-1], *(run.diverged_at or 0 for run in runs))])
    return steps.take(evenly_spaced(len(steps), MAX_CHECKPOINTS))


def _shared(texts: Iterable[str]) -> str | None:
    """Return the text that all the runs have, or None if they differ."""
    first, *others = set(texts)
    return None if others else first


def _tiles(page: Page, box: Box, runs: Sequence[RunPanel]) -> Tiles:
    """Runs that show different things have a line to say what."""
    differ = _shared(run.panel.subject for run in runs) is None
    return Tiles.of(page, box, [run.name for run in runs], n_details=1 + differ)


def _paint_name(
    surface: Surface, tiles: Tiles, runs: Sequence[RunPanel], index: int, color: Color | None
) -> None:
    tiles.paint_name(surface, index, runs[index].name, color)
    tiles.paint_detail(surface, index, runs[index].panel.subject, line=1)


def _caption(
    runs: Sequence[RunPanel], tiles: Tiles, box: Box, title: str = "", has_ticks: bool = False
) -> str:
    """Say what holds for all the runs, as far as it fits in the box."""
    panels, caption = [run.panel for run in runs], ""
    key = figures_key([run.scores[-1] for run in runs], _wording(runs, tiles))
    subject = _shared(each.subject for each in panels) or ""
    if subject.lower() == title.lower() or (has_ticks and panels[0].axes_tell_subject):
        subject = ""
    for part in filter(None, [key, subject, _shared(each.remark for each in panels)]):
        if not caption:
            caption = part
        elif text_width(longer := f"{caption}; {part}", tiles.page.small) <= box.width:
            caption = longer
    return caption


def _wording(runs: Sequence[RunPanel], tiles: Tiles) -> Wording:
    scores = [score for run in runs for score in run.scores]
    return score_words(scores, tiles.size, tiles.boxes[0].width)


def _paint_layout(
    surface: Surface, page: Page, body: Box, runs: Sequence[RunPanel]
) -> tuple[Tiles, CurveChart | None]:
    """Paint the loss chart's axes where they leave the tiles largest. Its text may shrink."""
    for chart_page in page.shrinking_text():
        layouts = _layouts(page, body, runs, least=CHART_EMS * chart_page.tiny)
        if roomy := [each for each in layouts if each[0].side >= SMALLEST_SIDE * page.scale]:
            tiles, box = max(roomy, key=lambda layout: layout[0].side)
            curves = [each for run in runs for each in run.curves]
            return tiles, CurveChart.of_loss(surface, chart_page, box, curves)
    return _tiles(page, body, runs), None


def _layouts(
    page: Page, body: Box, runs: Sequence[RunPanel], least: int
) -> Iterator[tuple[Tiles, Box]]:
    """Yield the tiles with a chart at least this high below them, and with one beside them."""
    if (height := max(least, body.height * CHART_SHARE)) < body.height / 2:
        above, below = body.rows(body.height - height, height, gap=page.gap / 2)
        # Any height that the tiles leave goes to the chart.
        spare = 2 * (above.bottom - _tiles(page, above, runs).boxes[-1].bottom)
        yield _tiles(page, above.inset(bottom=spare), runs), below.inset(top=-spare)
    if (width := max(2.2 * least, body.width * CHART_SHARE)) < body.width / 2:
        left, right = body.columns(body.width - width, width, gap=page.gap)
        yield _tiles(page, left, runs), right
