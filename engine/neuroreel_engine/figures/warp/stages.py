"""Every stage of a warp, side by side."""

from dataclasses import replace

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

CAPTION_EMS = 9  # A tile this wide has room for a caption of two lines.


def draw_stages(format: str, page: Page, warp: Warp, progress: Progress = no_progress) -> bytes:
    def paint(surface: Surface) -> None:
        body = warp.dots.heading(surface, page, more=warp.wrong_key(page), named=True)
        paint_stages(surface, page, body, warp, progress)

    return page.figure(format, paint, warp.dots.colors, warp.tints)


def paint_stages(
    surface: Surface, page: Page, box: Box, warp: Warp, progress: Progress = no_progress
) -> None:
    """Where room is short, show one stage for each layer, and then shorten the captions."""
    theme, has_captions = page.theme, page.view.captions is True
    title_line, detail_line = page.line_height(page.small), page.line_height(page.tiny)
    if has_captions and (summary := _summary(warp)):
        box = page.label(surface, box, summary, theme.muted, page.small).inset(top=page.gap / 3)

    def has_room(n_stages: int) -> bool:
        tiles = box.tiles(n_stages, gap=page.gap, label=title_line + detail_line)
        return tiles[0].width >= CAPTION_EMS * page.small

    if not has_room(len(warp.stages)):
        warp = _without_inner_stages(warp)
    two_lines = has_captions and has_room(len(warp.stages))
    caption_height = (page.view.captions is not False) * (
        1.1 * title_line + two_lines * detail_line
    )
    tiles = box.tiles(len(warp.stages), gap=page.gap, label=caption_height)
    plots = [Plot(page, tile.inset(top=caption_height), warp.dots) for tile in tiles]
    framed = FramedWarp.of(warp, plots[0])
    for index, (stage, tile, plot) in enumerate(zip(framed.stages, tiles, plots, strict=True)):
        progress(index / len(tiles))
        if caption_height:
            title = stage.caption.title if two_lines else stage.caption.name
            below = page.label(surface, tile, title, theme.ink, page.small, bold=True)
            if two_lines:
                page.label(surface, below, stage.caption.short_detail, theme.muted, page.tiny)
        page.outline(surface, plot.box)
        positions = framed.best_view(stage)
        plot.paint(surface, positions, framed.grid, stage.regions)
        plot.paint_marks(surface, positions, stage.marks)


def _summary(warp: Warp) -> str:
    """Say what no tile has room for: the score without a closing scene, and how rows are placed."""
    has_closing_scene = warp.activations.output and not warp.by_neighbors
    score = [warp.score.words()] if warp.score and not has_closing_scene else []
    by_neighbors = any(stage.method == "neighbors" for stage in warp.stages)
    return ". ".join(score + ["Rows lie near their nearest neighbors"] * by_neighbors)


def _without_inner_stages(warp: Warp) -> Warp:
    kept = [index for index, stage in enumerate(warp.stages) if not stage.is_within_layer]
    captions = warp.own_captions and [warp.own_captions[index] for index in kept]
    return replace(warp, stages=[warp.stages[index] for index in kept], own_captions=captions)
