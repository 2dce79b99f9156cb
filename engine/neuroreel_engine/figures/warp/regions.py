"""The output layer's straight boundaries, in a flat view of the last hidden layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.figures.warp.camera import Camera
from neuroreel_engine.figures.warp.projection import Lens, deciding_directions
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.model import Floats


@dataclass(frozen=True)
class Regions:
    """A pixel p belongs to the class with the highest score, p · slopes + offsets."""

    slopes: Floats  # (2, n_classes)
    offsets: Floats
    exact: bool = True

    @classmethod
    def seen(cls, subject: Subject, lens: Lens, camera: Camera, pixels: Floats) -> Self:
        """Take the `pixels` where the view shows the subject's points."""
        output = subject.model.layers[-1]
        if deciding_directions(output.weights).shape[1] > 2:
            return cls._nearest(pixels, subject.predictions, len(subject.model.classes))
        slopes = (np.linalg.solve(camera.matrix, lens.axes.T) @ output.weights)[:2]
        offsets = output.affine((lens.center + lens.axes @ camera.center)[None])[0]
        if len(offsets) == 1:
            return cls(np.c_[[0, 0], slopes], np.r_[0, offsets])
        return cls(slopes, offsets)

    @classmethod
    def _nearest(cls, pixels: Floats, predictions: NDArray[np.intp], n_classes: int) -> Self:
        """No flat view keeps every boundary of four or more classes, so fit straight ones (LDA)."""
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
            corners = half * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
            for rival in range(len(self.offsets)):
                lead = corners @ (self.slopes[:, own] - self.slopes[:, rival])
                lead += self.offsets[own] - self.offsets[rival]
                # A tie goes to the earlier class, as in the model's prediction.
                corners = _cut(corners, lead, inside=lead >= 0 if own <= rival else lead > 0)
            regions.append(corners)
        return regions


def _cut(corners: Floats, lead: Floats, inside: NDArray[np.bool_]) -> Floats:
    """Keep the part of a convex polygon on one side of a line (Sutherland and Hodgman)."""
    if inside.all() or not inside.any():
        return corners[inside]
    kept = []
    for index in range(len(corners)):
        if inside[index] != inside[index - 1]:
            share = lead[index - 1] / (lead[index - 1] - lead[index])
            kept.append(corners[index - 1] + share * (corners[index] - corners[index - 1]))
        if inside[index]:
            kept.append(corners[index])
    return np.array(kept)
