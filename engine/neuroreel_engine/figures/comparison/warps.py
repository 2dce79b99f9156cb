"""The runs' warps side by side. They take each layer together, and reach the output together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from neuroreel_engine.drawing.formats.animation import Frame, Pixels
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.text import first_that_fits
from neuroreel_engine.estimates.warp import FINAL_PAUSE
from neuroreel_engine.figures.comparison.tiles import Tiles
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.split_score import SplitScore, figures_key, score_words
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import fit_in_a_plane
from neuroreel_engine.figures.warp.timeline import Moment, Timeline
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

OUTPUT_DEPTH = 10**6  # After every hidden layer of any run.


@dataclass(frozen=True, eq=False)
class WarpRun:
    name: str
    warp: Warp | None  # None if the run diverged.
    score: SplitScore
    diverged_at: int | None = None


def draw_warps(
    format: str, page: Page, runs: Sequence[WarpRun], progress: Progress = no_progress
) -> bytes:
    warps = {index: run.warp for index, run in enumerate(runs) if run.warp}
    inks = dict.fromkeys(color for warp in warps.values() for color in warp.dots.colors)
    tints = dict.fromkeys(tint for warp in warps.values() for tint in warp.dots.tints)
    base = page.canvas([*inks, page.theme.alarm], [*tints], shades=5, format=format)
    body = paint_heading(base, page, None, [warp.dots for warp in warps.values()])
    names, scores = [run.name for run in runs], [run.score for run in runs]
    tiles = Tiles.of(page, body, names, n_details=1)
    wording = score_words(scores, tiles.size, tiles.boxes[0].width)
    remarks = [figures_key(scores, wording), *{*map(_caveat, warps.values())}]
    if caption := "; ".join(filter(None, remarks)) * page.has_captions:
        tiles = Tiles.of(page, body.inset(top=page.line_height(page.small)), names, n_details=1)
    for index, run in enumerate(runs):
        tiles.paint_name(base, index, run.name, None)
        page.outline(base, tiles.boxes[index])
        if run.diverged_at:
            tiles.paint_diverged(base, index, run.diverged_at)
    plots, timelines, final_beats = {}, {}, 1
    for index, warp in warps.items():
        plots[index] = plot = Plot(page, tiles.boxes[index], warp.dots)
        per_move, smooth = warp.view.frames_per_move, warp.view.motion == "smooth"
        timelines[index] = Timeline.of(FramedWarp.of(warp, plot), per_move, smooth)
        final_beats = round(FINAL_PAUSE * per_move)
    plan = in_step([_by_depth(warps[index], timelines[index]) for index in warps])

    def frames() -> Iterator[Frame]:
        players = {index: timeline.play() for index, timeline in timelines.items()}
        moments, shown = {}, dict.fromkeys(players, -1)
        for done, (numbers, beats) in enumerate(plan):
            progress(done / len(plan))
            for index, number in zip(players, numbers, strict=True):
                if number != shown[index]:
                    moments[index], shown[index] = next(players[index]), number
            yield Frame(picture(moments, is_result=False), beats)
        yield Frame(picture(moments, is_result=True), final_beats)

    def picture(moments: Mapping[int, Moment], is_result: bool) -> Pixels:
        canvas = base.copy()
        for index, (keyframe, positions, _) in moments.items():
            framed, result = timelines[index].warp, wording(runs[index].score)
            stage = framed.stages[-1 if is_result else keyframe.stage]
            plots[index].paint(canvas, positions, framed.grid, stage.regions if is_result else None)
            titles = stage.caption.title, stage.caption.name
            words = first_that_fits(titles, tiles.size, tiles.boxes[index].width)
            tiles.paint_detail(canvas, index, result if is_result else words)
        if is_result:
            page.label(canvas, body, caption, page.theme.muted, page.small)
        return canvas.pixels

    return page.animation(format, base.palette, frames())


def _caveat(warp: Warp) -> str:
    output = warp.activations.output
    is_rough = warp.has_regions and output and not fit_in_a_plane(output.weights)
    return "the lines only approximate the boundaries" if is_rough else ""


def in_step(runs: Sequence[Mapping[int, Sequence[int]]]) -> list[tuple[tuple[int, ...], int]]:
    """Return the number of each run's keyframe in each picture, and how many frames that lasts.

    A run has, by depth, the keyframe of each frame. It waits while others finish a depth.
    """
    plan: list[tuple[int, ...]] = []
    for depth in sorted({depth for run in runs for depth in run}):
        parts = [run.get(depth) or [plan[-1][index]] for index, run in enumerate(runs)]
        for frame in range(max(map(len, parts))):
            plan.append(tuple(part[min(frame, len(part) - 1)] for part in parts))
    return [(numbers, len([*same])) for numbers, same in groupby(plan)]


def _by_depth(warp: Warp, timeline: Timeline) -> dict[int, list[int]]:
    frames: dict[int, list[int]] = {}
    for number, keyframe in enumerate(timeline.keyframes):
        stage = warp.stages[keyframe.stage]
        layer = warp.activations.layers[stage.layer]
        depth = OUTPUT_DEPTH if stage.step == "output" else layer.depth
        frames.setdefault(depth, []).extend([number] * keyframe.beats)
    return frames
