"""Every stage of a warp, side by side."""

from dataclasses import replace

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

CAPTION_EMS = 9  # A tile this wide has room for a caption of two lines.
FIGURE_EMS = 5.2  # And this wide, for the separation alone as the second line.
ASPECTS = (1, 1.2, 1.4, 1.6, 0.85)


def draw_stages(format: str, page: Page, warp: Warp, progress: Progress = no_progress) -> bytes:
    def paint(surface: Surface) -> None:
        body = paint_heading(surface, page, None, [warp])
        paint_stages(surface, page, body, warp, progress)

    return page.figure(format, paint, warp.dots.colors, warp.tints)


def paint_stages(
    surface: Surface, page: Page, box: Box, warp: Warp, progress: Progress = no_progress
) -> None:
    """Where room is short, show one stage for each layer, and then shorten the captions."""
    theme, has_captions = page.theme, page.view.captions is True
    title_line, detail_line = page.line_height(page.small), page.line_height(page.tiny)
    if has_captions and (summary := _summary(warp)):
        box = page.caption(surface, box, summary).inset(top=page.gap / 3)

    def tiles_for(n_stages: int, caption_height: float) -> list[Box]:
        """A toy set keeps square tiles, like its grid. Any others take what room there is."""
        aspects = ASPECTS[: 1 if warp.activations.has_few_features else None]
        layouts = (box.tiles(n_stages, aspect, page.gap, caption_height) for aspect in aspects)
        return max(layouts, key=lambda tiles: tiles[0].width * (tiles[0].height - caption_height))

    def has_room(n_stages: int, ems: float) -> bool:
        return tiles_for(n_stages, title_line + detail_line)[0].width >= ems * page.small

    if not has_room(len(warp.stages), CAPTION_EMS):
        warp = _without_inner_stages(warp)
    has_titles = has_room(len(warp.stages), CAPTION_EMS)
    has_figures = warp.tells_separation and has_room(len(warp.stages), FIGURE_EMS)
    two_lines = has_captions and (has_titles or has_figures)
    one_line = (page.view.captions is not False) * 1.1 * title_line
    caption_height = one_line + two_lines * detail_line
    tiles = tiles_for(len(warp.stages), caption_height)
    plots = [Plot(page, tile.inset(top=caption_height), warp.dots) for tile in tiles]
    framed = FramedWarp.of(warp, plots[0])
    for index, (stage, tile, plot) in enumerate(zip(framed.stages, tiles, plots, strict=True)):
        progress(index / len(tiles))
        if caption_height:
            title = stage.caption.title if has_titles else stage.caption.name
            below = page.label(surface, tile, title, theme.ink, page.small, bold=True)
            if two_lines:
                detail = stage.caption.fitting_detail(page.tiny, tile.width, short=True)
                page.label(surface, below, detail, theme.muted, page.tiny)
        page.outline(surface, plot.box)
        positions = framed.best_view(stage)
        plot.paint(surface, positions, framed.grid, stage.regions)
        plot.paint_marks(surface, positions, stage.marks)


def _summary(warp: Warp) -> str:
    """Say what no tile has room for: a score that is long or has no scene, and the method."""
    has_closing_scene = warp.activations.output and not warp.by_neighbors
    needs_room = warp.score and (warp.score.test is not None or not has_closing_scene)
    score = [warp.score.words()] if warp.score and needs_room else []
    by_neighbors = any(stage.method == "neighbors" for stage in warp.stages)
    return ". ".join(score + ["Rows are placed by their neighbors"] * by_neighbors)


def _without_inner_stages(warp: Warp) -> Warp:
    kept = [index for index, stage in enumerate(warp.stages) if not stage.is_within_layer]
    captions = warp.own_captions and [warp.own_captions[index] for index in kept]
    return replace(warp, stages=[warp.stages[index] for index in kept], own_captions=captions)
