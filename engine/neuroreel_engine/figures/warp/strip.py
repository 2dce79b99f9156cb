"""Every stage side by side."""

from dataclasses import replace

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.journey import Journey
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.stages import Stage, stages_of
from neuroreel_engine.figures.warp.subject import Subject

ROOMY_WIDTH = 12  # in ems of small type: a panel this wide has space for a full caption


def draw_stages(format: str, subject: Subject, context: Context) -> bytes:
    page, theme = subject.page, subject.page.theme
    line = page.line_height(page.small)

    def paint(surface: Surface) -> None:
        body, stages = page.heading(surface, legend=subject.legend), stages_of(subject)
        tiles = body.tiles(len(stages), gap=page.gap, label=2.1 * line)
        roomy = tiles[0].width >= ROOMY_WIDTH * page.small
        if not roomy:
            stages = _one_per_layer(stages)
            tiles = body.tiles(len(stages), gap=page.gap, label=2.1 * line)
            roomy = tiles[0].width >= ROOMY_WIDTH * page.small
        if not roomy:
            tiles = body.tiles(len(stages), gap=page.gap, label=1.1 * line)
        boxes = [tile.inset(top=(2.1 if roomy else 1.1) * line) for tile in tiles]
        journey = Journey.through(stages, Plot(subject, boxes[0]))
        for index, (stage, tile, box) in enumerate(zip(stages, tiles, boxes, strict=True)):
            context.progress("drawing", index / len(stages))
            title, detail = journey.caption(index, brief=True)
            below = page.label(
                surface,
                tile,
                title if roomy else title.partition(":")[0],
                theme.ink,
                page.small,
                bold=True,
            )
            if roomy:
                page.label(surface, below, detail, theme.muted, page.small)
            page.outline(surface, box)
            regions = journey.regions if stage.step == "output" else None
            plot = replace(journey.plot, box=box)
            plot.paint(surface, journey.portrait(index), journey.grid, regions)

    return page.figure(format, paint, subject.colors, subject.tints)


def _one_per_layer(stages: list[Stage]) -> list[Stage]:
    return [stage for stage in stages if stage.step in ("input", "activation", "output")]
