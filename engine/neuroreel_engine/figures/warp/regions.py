"""The output layer's straight boundaries, in a flat projection of the last hidden layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Flags, Floats, Indices
from neuroreel_engine.figures.warp.camera import Camera
from neuroreel_engine.layers.activations import OutputLayer
from neuroreel_engine.layers.projections import Projection, deciding_directions


def fit_in_a_plane(weights: Floats) -> bool:
    """Tell whether one plane can show all the boundaries of an output layer with these weights."""
    return bool(deciding_directions(weights).shape[1] <= 2)


@dataclass(frozen=True)
class Regions:
    """A pixel p belongs to the class with the highest score, p · slopes + offsets."""

    slopes: Floats  # (2, n_classes)
    offsets: Floats
    exact: bool = True

    @classmethod
    def of(
        cls, output: OutputLayer, projection: Projection, camera: Camera, pixels: Floats
    ) -> Self:
        """`pixels` (n_rows, 2) are where this projection and this camera show the rows."""
        if output.predictions is not None and not fit_in_a_plane(output.weights):
            return cls._fitted(pixels, output.predictions, len(output.bias))
        slopes = (np.linalg.solve(camera.matrix, projection.axes.T) @ output.weights)[:2]
        center = projection.center + projection.axes @ camera.center
        offsets = (center[None] @ output.weights + output.bias)[0]
        if len(offsets) == 1:
            return cls(np.c_[[0, 0], slopes], np.r_[0, offsets])
        return cls(slopes, offsets)

    @classmethod
    def _fitted(cls, pixels: Floats, predictions: Indices, n_classes: int) -> Self:
        """No plane keeps every boundary of four or more classes, so fit straight ones (LDA)."""
        counts = np.bincount(predictions, minlength=n_classes)
        centers = np.eye(n_classes)[predictions].T @ pixels / counts.clip(1)[:, None]
        spread = pixels - centers[predictions]
        slopes = np.linalg.solve(spread.T @ spread / len(pixels) + np.eye(2), centers.T)
        offsets = -(centers.T * slopes).sum(axis=0) / 2
        return cls(slopes, np.where(counts, offsets, -1e12), exact=False)

    def polygons(self, half: Floats) -> list[Floats]:
        """Return each class's region within ± `half`; it has no corners if it is empty."""
        regions = []
        for own in range(len(self.offsets)):
            corners: Floats = half * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
            for rival in (*range(own), *range(own + 1, len(self.offsets))):
                margin = corners @ (self.slopes[:, own] - self.slopes[:, rival])
                margin += self.offsets[own] - self.offsets[rival]
                # A tie goes to the earlier class, as in the model's prediction.
                corners = _clip(corners, margin, inside=margin >= 0 if own <= rival else margin > 0)
            regions.append(corners)
        return regions


def _clip(corners: Floats, margin: Floats, inside: Flags) -> Floats:
    """Keep the part of a convex polygon on one side of a line (Sutherland and Hodgman)."""
    # There are only a few corners, so plain numbers are quicker than arrays.
    kept, points, margins, is_inside = [], corners.tolist(), margin.tolist(), inside.tolist()
    for index, (x, y) in enumerate(points):
        if is_inside[index] != is_inside[index - 1]:
            share = margins[index - 1] / (margins[index - 1] - margins[index])
            x0, y0 = points[index - 1]
            kept.append((x0 + share * (x - x0), y0 + share * (y - y0)))
        if is_inside[index]:
            kept.append((x, y))
    return np.array(kept).reshape(-1, 2)
