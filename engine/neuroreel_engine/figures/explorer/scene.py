"""All that the explorer shows, as plain data. Lengths are the animation's pixels."""

from typing import Any

import numpy as np

from neuroreel_engine.arrays import Indices
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.theme import THEMES, Theme, theme_of
from neuroreel_engine.figures.explorer.keyframes import describe_timeline
from neuroreel_engine.figures.explorer.packing import packed
from neuroreel_engine.figures.explorer.rows import RowDetails, describe_rows
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.warp.animation import paint_warp_axes
from neuroreel_engine.figures.warp.camera import FIXED_WINDOW
from neuroreel_engine.figures.warp.captions import MOST_UNITS_SKETCHED
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.framing import TILT, FramedWarp
from neuroreel_engine.figures.warp.marks import Marks, name_size
from neuroreel_engine.figures.warp.plot import DEPTH_EDGES, SIZES_BY_DEPTH, Plot
from neuroreel_engine.figures.warp.timeline import Timeline
from neuroreel_engine.figures.warp.warp import Warp

COLOR_BAR_GAPS = 4


def describe_scene(page: Page, warp: Warp, numbers: Indices, details: RowDetails) -> dict[str, Any]:
    view, dots = warp.view, warp.dots
    # The animation's own layout gives the plot its size, so that both show the same places.
    surface = page.canvas(dots.colors)
    body = paint_heading(surface, page, None, [warp])
    _, plot = paint_warp_axes(surface, page, body, warp)
    framed = FramedWarp.of(warp, plot)
    timeline = Timeline.of(framed, view.frames_per_move, view.motion == "smooth")
    regions = framed.stages[-1].regions
    polygons = regions.polygons(plot.half_size * 1.1) if regions else []
    themes = {name: theme_of(view.model_copy(update={"theme": name})) for name in THEMES}
    return {
        "title": view.title,
        "theme": view.theme,
        "textScale": view.text_scale,
        "hasCaptions": view.captions is not False,
        "beatMs": view.frame_ms,
        "loops": view.loop,
        "palettes": {name: _palette(theme, dots) for name, theme in themes.items()},
        "classes": dots.classes,
        "legend": [entry[0] for entry in dots.legend[: len(dots.classes)]],
        "nameOfCrosses": warp.name_of_crosses,
        "colorBar": _color_bar(dots.scale.axis) if dots.scale else None,
        "sketch": [min(width, MOST_UNITS_SKETCHED) for width in warp.activations.widths],
        "plot": _plot(warp, plot),
        "rows": describe_rows(warp, numbers, details),
        "grid": {"joined": packed(framed.grid.joined), "dotted": framed.grid.dotted},
        "regions": [polygon.round(2).tolist() for polygon in polygons],
        "stages": [
            {"name": warp.name(stage)[0], "title": warp.title(stage), **_marks(each.marks)}
            for stage, each in zip(warp.stages, framed.stages, strict=True)
        ],
        "timeline": describe_timeline(warp, timeline),
    }


def _palette(theme: Theme, dots: Dots) -> dict[str, Any]:
    if dots.scale:
        dots = Dots.of_targets(theme, np.arange(2.0), "")
    else:
        dots = Dots.of(theme, dots.labels, dots.classes)
    roles = "background", "ink", "muted", "grid", "faint", "alarm"
    return {
        "roles": {role: getattr(theme, role) for role in roles},
        "colors": dots.colors,
        "tints": dots.tints,
    }


def _color_bar(axis: Axis) -> dict[str, Any]:
    return {"label": axis.label, "ticks": _ticks(axis, COLOR_BAR_GAPS)}


def _ticks(axis: Axis, gaps: int) -> list[tuple[float, str]]:
    """Return how far along the axis each tick lies, and its text."""
    return [(round(float(axis.shares(value)), 4), text) for value, text in axis.ticks(gaps).items()]


def _plot(warp: Warp, plot: Plot) -> dict[str, Any]:
    page = plot.page
    return {
        "box": plot.box._asdict(),
        "dimensions": warp.stages[0].positions.shape[1],
        "radius": round(warp.dots.radius(page, plot.scale), 3),
        "stroke": round(page.stroke(1) * plot.scale**0.4, 3),
        "nameSize": name_size(page, plot.box, warp.dots),
        "ticks": _ticks(Axis(-FIXED_WINDOW, FIXED_WINDOW), 4) if warp.has_scale else [],
        "tilt": round(float(TILT), 6),
        "sizesByDepth": SIZES_BY_DEPTH,
        "depthEdges": (DEPTH_EDGES * plot.room.min()).round(2).tolist(),
    }


def _marks(marks: Marks) -> dict[str, Any]:
    names = [
        name._asdict() | {"offset": name.offset.round(2).tolist(), "width": round(name.width, 2)}
        for name in marks.names
    ]
    return {"names": names, "outliers": marks.outliers.tolist(), "crossed": marks.crossed.tolist()}
