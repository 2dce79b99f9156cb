"""`sweep.png` and `overlap.png`: curves against one parameter, or maps against two."""

from collections.abc import Sequence

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.captions import number
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.sweep_chart import paint_sweep_chart
from neuroreel_engine.figures.memory.panels.sweep_map import map_colors, paint_map, paint_scale
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_data import SweepData, phases_legend, theory_legend
from neuroreel_engine.hopfield.sweeps import Score


def sweep_figure(data: SweepData, rendering: Rendering) -> bytes:
    if data.is_map:
        return _map_figure(data, "retrieved", rendering)
    second: Score = "wrong" if data.sweep.plan.has_best else "overlap"
    return _curves_figure(data, ["retrieved", second], rendering)


def sweep_overlap_figure(data: SweepData, rendering: Rendering) -> bytes:
    if data.is_map:
        return _map_figure(data, "overlap", rendering)
    return _curves_figure(data, ["overlap"], rendering)


def _curves_figure(data: SweepData, scores: Sequence[Score], rendering: Rendering) -> bytes:
    page, plan, charts = rendering.page, data.sweep.plan, [data.curves(each) for each in scores]
    names, colors = data.rule_names(), data.rule_colors(page.theme)
    for rule, index in enumerate(data.best_values()):
        names[rule] += f", best at θ = {number(plan.values[index])}"
    facts = [*data.facts(), "bands: ± one standard deviation" if plan.trials > 1 else ""]

    def paint(surface: Surface) -> None:
        legend = [*zip(names, colors, strict=True), *theory_legend(page.theme, charts)]
        line, body = paint_heading(surface, page, data.title(), legend, 2)
        paint_facts(surface, page, line, facts)
        split = body.columns if body.width >= body.height else body.rows
        for box, curves in zip(split(*[1] * len(charts), gap=page.gap * 1.5), charts, strict=True):
            paint_sweep_chart(surface, page, box, curves, colors)

    return page.figure(rendering.format, paint, colors)


def _map_figure(data: SweepData, score: Score, rendering: Rendering) -> bytes:
    page, maps = rendering.page, data.maps(score)
    rule = f"{data.rule_names()[0]} rule" if len(maps) == 1 else ""

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, data.title(), phases_legend(page.theme, maps), 2)
        paint_facts(surface, page, line, [rule, *data.facts()])
        for chart, shown in zip(
            paint_map_axes(surface, page, body, data, score), maps, strict=True
        ):
            paint_map(surface, page, chart, shown)

    return page.figure(rendering.format, paint, [page.theme.color(0)], map_colors(page.theme))


def paint_map_axes(
    surface: Surface, page: Page, box: Box, data: SweepData, score: Score
) -> list[Chart]:
    """Paint the color bar, and the axes of each rule's map."""
    box = paint_scale(surface, page, box, data.score_name(score), percent=score != "overlap")
    names, first = data.rule_names(), data.maps(score)[0]
    if len(names) == 1:
        return [Chart.paint(surface, page, box, first.x, first.y, ruled=False)]
    box, charts = box.inset(top=page.gap), []
    n_rows = 1 + (len(names) > 3 or box.width < box.height)
    n_columns = -(-len(names) // n_rows)
    rows = box.rows(*[1] * n_rows, gap=page.gap / 2)
    cells = [cell for row in rows for cell in row.columns(*[1] * n_columns, gap=page.gap / 2)]
    for name, cell in zip(names, cells, strict=False):
        below = page.label(surface, cell, name, page.theme.ink, page.small, bold=True)
        charts.append(Chart.paint(surface, page, below, first.x, first.y, ruled=False))
    return charts
