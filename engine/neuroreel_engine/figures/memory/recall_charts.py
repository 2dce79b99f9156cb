"""The charts of a recall: energy and overlap at each step, and the histogram of errors."""

from math import ceil

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.panels.energy_chart import paint_energy_chart
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.recall_data import ReportData
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.progress import no_progress

MOST_CURVES = 10
LEAST_BARS, MOST_BARS = 10, 50


def energy_figure(data: ReportData, rendering: Rendering) -> bytes:
    shown = data.report.outcomes.sample(MOST_CURVES)
    curves = [data.report.energy_curve(cue) for cue in shown]
    return _curves_figure(data, rendering, "Energy at each step", shown, curves)


def overlap_figure(data: ReportData, rendering: Rendering) -> bytes:
    shown = data.report.outcomes.sample(MOST_CURVES)
    curves = data.report.overlap_curves(shown, no_progress)
    label = data.OVERLAP_LABEL.format("nearest" if data.report.sources is None else "stored")
    y = Axis.around(np.concatenate([*curves, [0, 1]]), label, 0.04)
    return _curves_figure(data, rendering, "Overlap at each step", shown, curves, y)


def _curves_figure(
    data: ReportData,
    rendering: Rendering,
    title: str,
    shown: Indices,
    curves: list[Floats],
    y: Axis | None = None,
) -> bytes:
    page, facts = rendering.page, data.facts(shown, rendering)
    colors = [page.theme.color(index) for index in range(len(curves))]

    def paint(surface: Surface) -> None:
        legend = list(zip(map(data.report.cue_label, shown), colors, strict=True))
        line, body = paint_heading(surface, page, title, legend, 2)
        paint_facts(surface, page, line, facts)
        paint_energy_chart(surface, page, body, curves, colors, y)

    return page.figure(rendering.format, paint, colors)


def errors_figure(data: ReportData, rendering: Rendering) -> bytes:
    """After figure 2 of Hopfield (1982): how many runs ended with how many wrong units."""
    page, facts, known = rendering.page, data.facts([], rendering), data.report.sources is not None
    wrong, retrieved = data.report.outcomes.wrong_units, data.report.outcomes.retrieved
    colors = [page.theme.color(1), page.theme.color(0)]
    width = ceil((wrong.max() + 1) / MOST_BARS)
    n_bars = max(wrong.max() // width + 1, LEAST_BARS)
    lower, whole = (
        np.bincount(each // width, minlength=n_bars) / len(wrong)
        for each in (wrong[retrieved], wrong)
    )
    edges = np.arange(n_bars + 1) * width - 0.5
    label = "Wrong units" if known else "Units from the nearest pattern"
    x = Axis(edges[0], edges[-1], label + f", {width:,} to a bar" * (width > 1), whole=True)
    y = Axis(0, 1.05 * whole.max(), "Share of cues", percent=True)
    names = ("retrieved", "not retrieved") if known else ("on or near a pattern", "elsewhere")

    def paint(surface: Surface) -> None:
        legend = list(zip(names, colors, strict=True))
        line, body = paint_heading(surface, page, "Errors at the end", legend, 2)
        paint_facts(surface, page, line, facts)
        chart = Chart.paint(surface, page, body, x, y)
        for shares, color in ((whole, colors[1]), (lower, colors[0])):
            for bar in np.flatnonzero(shares):
                corners = chart.place(edges[bar : bar + 2], [shares[bar], 0])
                left, top, right, bottom = corners.round().astype(int).ravel().tolist()
                # Even one cue in a million shows.
                top, right = min(top, bottom - page.hairline), max(right - page.hairline, left + 1)
                surface.fill(Box(left, top, right, bottom), color)

    return page.figure(rendering.format, paint, colors)
