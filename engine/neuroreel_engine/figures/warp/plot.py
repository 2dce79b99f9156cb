"""The panel that shows the rows, the grid and the classes' regions at one moment of a warp."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.grid import NO_GRID, Grid
from neuroreel_engine.figures.warp.marks import (
    Marks,
    name_size,
    paint_arrows,
    paint_names,
    paint_wrong,
)
from neuroreel_engine.figures.warp.regions import Regions

SIZES_BY_DEPTH = (0.8, 0.93, 1.07, 1.2)  # In 3-D, from the farthest dots to the nearest.
DEPTH_EDGES = np.array([-0.4, 0.01, 0.4])  # Where those sizes change, as shares of the room.


@dataclass(frozen=True)
class Plot:
    """Positions are pixels from the box's center, with y upwards: the rows, and then the grid."""

    page: Page
    box: Box
    dots: Dots

    @cached_property
    def scale(self) -> float:
        return self.page.mark_scale(self.box)

    @cached_property
    def half_size(self) -> Floats:
        return np.array([self.box.width / 2, self.box.height / 2])

    @cached_property
    def reach(self) -> float:
        """How far the corners lie from the center."""
        return float(np.hypot(*self.half_size))

    @cached_property
    def room(self) -> Floats:
        """Half the size of the space in which a dot is whole and does not touch the outline."""
        largest_radius = self.dots.radius(self.page, self.scale) * max(SIZES_BY_DEPTH)
        margin = largest_radius + 0.05 * self.half_size.min()
        return np.array([max(half - margin, half * 0.9) for half in self.half_size])

    def paint(
        self,
        surface: Surface,
        positions: Floats,
        grid: Grid = NO_GRID,
        regions: Regions | None = None,
    ) -> None:
        page, dots, n_rows = self.page, self.dots, len(self.dots.labels)
        surface, pixels = surface.clipped(self.box), self._on_page(positions)
        # The regions reach past the box, so that only their shared edges are seen.
        polygons = regions.polygons(self.half_size + 4 * page.stroke(1)) if regions else []
        outlines = [self._on_page(polygon) for polygon in polygons]
        if regions:
            surface.fill(self.box, dots.tints[0])
        for outline, tint in zip(outlines[1:], dots.tints[1:], strict=False):
            if len(outline):
                surface.polygon(outline, tint)

        thinner = self.scale**0.4
        if grid.dotted:
            surface.dots(pixels[n_rows:], [page.theme.grid], page.stroke(1.4) * thinner)
        else:
            surface.lines(grid.lines(pixels[n_rows:]), page.theme.grid, page.stroke(1) * thinner)

        if positions.shape[1] == 2:
            dots.paint(surface, page, pixels[:n_rows], self.scale)
        else:
            self._paint_dots_in_3d(surface, pixels[:n_rows], positions[:n_rows, 2])
        for outline in outlines[1:]:
            surface.lines(np.r_[outline, outline[:1]], page.theme.ink, page.stroke(1.6) * thinner)

    def paint_marks(self, surface: Surface, positions: Floats, marks: Marks) -> None:
        """Paint what a stage at rest points out, over its dots."""
        page, dots, surface = self.page, self.dots, surface.clipped(self.box)
        radius = dots.radius(page, self.scale)
        if len(marks.crossed):
            places = self._on_page(positions[marks.crossed])
            paint_wrong(surface, page, places, radius)
            surface.dots(places, dots.colors, radius * 0.75, dots.labels[marks.crossed])
        if len(marks.outliers):
            paint_arrows(surface, page, self.box, self._on_page(positions[marks.outliers]), radius)
        self.paint_moving_names(surface, positions, marks, marks, 1)

    def paint_moving_names(
        self, surface: Surface, positions: Floats, before: Marks, after: Marks, time: float
    ) -> None:
        """Carry the names of the nearer stage along a move from one stage to the next."""
        if not (names := (after if time > 0.5 else before).names):
            return

        def places(marks: Marks) -> Floats:
            by_label = {name.label: name for name in marks.names}
            there = [by_label.get(name.label, name) for name in names]
            return positions[[name.row for name in there], :2] + [name.offset for name in there]

        pixels = self._on_page((1 - time) * places(before) + time * places(after))
        size = name_size(self.page, self.box, self.dots)
        paint_names(surface.clipped(self.box), self.page, self.dots, names, pixels, size)

    def _paint_dots_in_3d(self, surface: Surface, pixels: Floats, depths: Floats) -> None:
        dots, order = self.dots, depths.argsort(kind="stable")
        edges = np.searchsorted(depths[order], DEPTH_EDGES * self.room.min())
        for rows, size in zip(np.split(order, edges), SIZES_BY_DEPTH, strict=True):
            radius = dots.radius(self.page, self.scale) * size
            hollow = None if dots.test is None else dots.test[rows]
            surface.dots(pixels[rows], dots.colors, radius, dots.labels[rows], hollow)

    def _on_page(self, positions: Floats) -> Floats:
        pixels, (x, y) = np.empty((len(positions), 2), np.float32, "F"), self.box.center
        np.add(x, positions[:, 0], out=pixels[:, 0])
        np.subtract(y, positions[:, 1], out=pixels[:, 1])
        return pixels
