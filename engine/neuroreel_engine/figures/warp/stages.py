"""Every stage of a warp, side by side."""

from dataclasses import replace

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

CAPTION_EMS = 12  # A tile this wide has room for a caption of two lines.


def draw_stages(format: str, page: Page, warp: Warp, progress: Progress = no_progress) -> bytes:
    def paint(surface: Surface) -> None:
        paint_stages(surface, page, page.heading(surface, legend=warp.dots.legend), warp, progress)

    return page.figure(format, paint, warp.dots.colors, warp.dots.tints)


def paint_stages(
    surface: Surface, page: Page, box: Box, warp: Warp, progress: Progress = no_progress
) -> None:
    """Where room is short, show one stage for each layer, and then shorten the captions."""
    line = page.line_height(page.small)

    def has_room(n_stages: int) -> bool:
        tiles = box.tiles(n_stages, gap=page.gap, label=2.1 * line)
        return tiles[0].width >= CAPTION_EMS * page.small

    if not has_room(len(warp.stages)):
        kept = [stage for stage in warp.stages if stage.step not in ("matrix", "shift", "affine")]
        warp = replace(warp, stages=kept)
    two_lines = has_room(len(warp.stages))
    caption_height = (2.1 if two_lines else 1.1) * line
    tiles = box.tiles(len(warp.stages), gap=page.gap, label=caption_height)
    plots = [Plot(page, tile.inset(top=caption_height), warp.dots) for tile in tiles]
    framed = FramedWarp.of(warp, plots[0])
    for index, (stage, tile, plot) in enumerate(zip(framed.stages, tiles, plots, strict=True)):
        progress(index / len(tiles))
        title = stage.caption.title if two_lines else stage.caption.name
        below = page.label(surface, tile, title, page.theme.ink, page.small, bold=True)
        if two_lines:
            page.label(surface, below, stage.caption.short_detail, page.theme.muted, page.small)
        page.outline(surface, plot.box)
        plot.paint(surface, framed.best_view(stage), framed.grid, stage.regions)
