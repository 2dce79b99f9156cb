"""A framed area that shows the data and the grid at one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.raster import Points
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.grid import Grid
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.model import Floats

NEARNESS = (0.8, 0.93, 1.07, 1.2)  # in depth, dots grow towards the viewer by these steps


@dataclass(frozen=True)
class Plot:
    """Its poses are pixels from the box's center, y upwards: the data first, then the grid."""

    subject: Subject
    box: Box

    @cached_property
    def zoom(self) -> float:
        """How large this is beside a plot that fills the page."""
        page = self.subject.page.box
        return min(1.3 * min(self.box.width / page.width, self.box.height / page.height), 1)

    @cached_property
    def half(self) -> Floats:
        return np.array([self.box.width / 2, self.box.height / 2])

    @cached_property
    def room(self) -> Floats:
        """Half the size of the space in which a dot is whole, and clear of the frame."""
        margin = self.subject.radius(self.zoom) * max(NEARNESS) + 0.05 * self.half.min()
        return np.array([max(half - margin, half * 0.9) for half in self.half])

    def paint(self, surface: Surface, pose: Floats, grid: Grid, regions: Regions | None) -> None:
        subject, page, n_points = self.subject, self.subject.page, len(self.subject.points)
        surface, pixels = surface.clipped(self.box), self._on_page(pose)
        # The regions reach past the box, so that only their shared edges are seen.
        polygons = regions.polygons(self.half + 4 * page.stroke(1)) if regions else []
        outlines = [self._on_page(polygon) for polygon in polygons]
        if regions:
            surface.fill(self.box, subject.tints[0])
        for outline, tint in zip(outlines[1:], subject.tints[1:], strict=False):
            if len(outline):
                surface.polygon(outline, tint)

        marks, thinner = pixels[n_points:], self.zoom**0.4
        if grid.dotted:
            surface.dots(marks, [page.theme.grid], page.stroke(1.4) * thinner)
        else:
            surface.lines(grid.lines(marks), page.theme.grid, page.stroke(1) * thinner)

        if pose.shape[1] == 2:
            subject.paint_points(surface, pixels[:n_points], self.zoom)
        else:
            self._paint_in_depth(surface, pixels[:n_points], pose[:n_points, 2])
        for outline in outlines[1:]:
            surface.lines(np.r_[outline, outline[:1]], page.theme.ink, page.stroke(1.6) * thinner)

    def _paint_in_depth(self, surface: Surface, pixels: Points, depths: Floats) -> None:
        subject, order = self.subject, depths.argsort(kind="stable")
        edges = np.searchsorted(depths[order], np.array([-0.4, 0.01, 0.4]) * self.room.min())
        for rows, size in zip(np.split(order, edges), NEARNESS, strict=True):
            radius = subject.radius(self.zoom) * size
            surface.dots(pixels[rows], subject.colors, radius, subject.labels[rows])

    def _on_page(self, pose: Floats) -> Points:
        pixels, (x, y) = np.empty((len(pose), 2), np.float32), self.box.center
        np.add(x, pose[:, 0], out=pixels[:, 0])
        np.subtract(y, pose[:, 1], out=pixels[:, 1])
        return pixels
