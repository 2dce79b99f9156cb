"""A flat slice of the input space, and the model's decisions on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import Any, Self

import numpy as np
from contourpy import LineType, contour_generator
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.grid import window
from neuroreel_engine.figures.warp.projection import Lens, deciding_directions, fitted
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.evaluation import percent
from neuroreel_engine.mlp.model import Floats, Layer, Model

SAMPLES_A_SIDE = 200
MOST_WORK = 2**36  # weights × samples: only a net of millions of weights gets fewer samples


@dataclass(frozen=True)
class Plane:
    subject: Subject
    lens: Lens
    low: Floats
    high: Floats

    @classmethod
    def under(cls, subject: Subject, box: Box) -> Self:
        """Cover the data. Features in the same units keep their proportions in the box."""
        lens, scales = _lens(subject), subject.model.input_scale
        low, high = window(lens(subject.points))
        extent, size = (high - low) * 1.06, np.array([box.width, box.height])
        if len(scales) == 2 and scales[0] == scales[1] and extent.max() < 4 * extent.min():
            extent = size * (extent / size).max()
        margin = (extent - (high - low)) / 2
        return cls(subject, lens, low - margin, high + margin)

    def samples(self, side: int) -> Floats:
        """Return the centers of side × side cells, in rows from the top, for a `sliced` model."""
        shares = (np.arange(side) + 0.5) / side
        flat: Floats = np.stack(np.meshgrid(shares, shares[::-1]), axis=-1).reshape(-1, 2)
        return self.low + flat * (self.high - self.low)

    def axes(self) -> tuple[Axis, Axis]:
        """Return axes in the user's own units, where the plane is that of the features."""
        model, width = self.subject.model, len(self.lens.center)
        if width > 2:
            across = Axis(self.low[0], self.high[0], "standardized units")
            return across, Axis(self.low[1], self.high[1])
        axes = [Axis(0, 1, bare=True)] * 2
        for index in range(width):
            ends = np.array([self.low[index], self.high[index]])
            low, high = model.input_mean[index] + model.input_scale[index] * ends
            name = model.features[index] if model.features else ""
            # Around a huge constant, both ends round to the same number.
            axes[index] = Axis(low, high, name) if low != high else Axis(0, 1, name, bare=True)
        return axes[0], axes[1]

    def paint_decisions(
        self, surface: Surface, box: Box, model: Model, side: int, zoom: float = 1
    ) -> None:
        """Tint each class's region, and draw the data and the boundaries over it."""
        subject, page = self.subject, self.subject.page
        side = min(side, isqrt(MOST_WORK // model.n_weights))
        leads = _leads(sliced(model, self.lens).logits(self.samples(side))).reshape(-1, side, side)
        regions = _enlarged(leads.argmax(axis=0).astype(np.uint8), box, Image.Resampling.NEAREST)
        outlines = []
        # The first class's boundaries are all shared with the others.
        for label in np.flatnonzero(leads.max(axis=(1, 2)) > 0):
            if label or len(leads) > 2:
                regions[_enlarged(leads[label], box, Image.Resampling.BILINEAR) > 0] = label
            if label:
                tracer = contour_generator(
                    z=np.pad(leads[label], 1, "reflect", reflect_type="odd"),
                    line_type=LineType.ChunkCombinedNan,
                )
                outlines += [line for line in tracer.lines(0)[0] if line is not None]
        surface = surface.clipped(box)
        surface.image(box, regions, subject.tints)
        size, corner = np.array([box.width, box.height]), np.array([box.left, box.top])
        subject.paint_points(surface, corner + self._shares * size, zoom)
        for outline in outlines:
            surface.lines(
                corner + (outline - 0.5) / side * size, page.theme.ink, page.stroke(1.6) * zoom**0.4
            )

    @cached_property
    def _shares(self) -> Floats:
        """Where the data lies, from 0 to 1 across and down."""
        shares = (self.lens(self.subject.points) - self.low) / (self.high - self.low)
        return np.column_stack([shares[:, 0], 1 - shares[:, 1]])


def draw_boundary(format: str, subject: Subject, context: Context) -> bytes:
    page, width = subject.page, subject.points.shape[1]

    def paint(surface: Surface) -> None:
        body = page.heading(surface, "Decision regions", subject.legend)
        if width > 2:
            share = percent(_faithfulness(subject, _lens(subject)))
            caption = f"A slice of {width:,} features, true to the model for {share} of the points"
            body = page.label(surface, body, caption, page.theme.muted, page.small)
        area = body.inset(left=3 * page.small, bottom=3 * page.small)  # about what the axes leave
        plane, aspect = Plane.under(subject, area), 3 if width == 1 else area.width / area.height
        box = Chart.paint(surface, page, body, *plane.axes(), aspect=aspect, ruled=False).box
        plane.paint_decisions(surface, box, subject.model, SAMPLES_A_SIDE)

    return page.figure(format, paint, subject.colors, subject.tints)


def sliced(model: Model, lens: Lens) -> Model:
    """Return the same net with two inputs: the coordinates in the lens's plane."""
    first = model.layers[0]
    folded = Layer(lens.axes.T @ first.weights, first.affine(lens.center), first.activation)
    layers = (folded, *model.layers[1:])
    return replace(model, input_mean=np.zeros(2), input_scale=np.ones(2), layers=layers)


def _lens(subject: Subject) -> Lens:
    """Choose the features' own axes or, beyond two, the slice that is truest to the model.

    The principal plane may miss a whole class. One through the classes' centers seldom does.
    """
    points, labels = subject.points, subject.labels
    if points.shape[1] <= 2:
        return Lens.first_units(points.shape[1], 2)
    centers = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    between = deciding_directions(centers.T)
    lenses = (Lens.principal(fitted(points), 2, leading) for leading in (None, between))
    return max(lenses, key=lambda lens: _faithfulness(subject, lens))


def _faithfulness(subject: Subject, lens: Lens) -> float:
    """Return the share of the points that are drawn in the region of their own prediction."""
    regions = sliced(subject.model, lens).predict(lens(subject.points))
    return float(np.mean(regions == subject.predictions))


def _leads(logits: Floats) -> NDArray[np.float32]:
    """Return by how much each class's score beats all others', shape (n_classes, n)."""
    logits = logits.T / (np.abs(logits).max() or 1)  # so that float32 holds them
    if len(logits) <= 2:
        lead = logits[-1] - logits[:-1].sum(axis=0)
        return np.array([-lead, lead], np.float32)
    second, best = np.sort(logits, axis=0)[-2:]
    return np.array(logits - np.where(logits == best, second, best), np.float32)


def _enlarged(cells: NDArray[Any], box: Box, smoothing: Image.Resampling) -> NDArray[Any]:
    return np.array(Image.fromarray(cells).resize((box.width, box.height), smoothing))
