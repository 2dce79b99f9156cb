"""The places where the data rests on its way through the network, and how each is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from neuroreel_engine.figures.warp.projection import Lens, deciding_directions, fitted
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.model import Floats, Model

Step = Literal["input", "matrix", "shift", "affine", "activation", "output"]
CHUNK_VALUES = 2**17


@dataclass(frozen=True)
class Stage:
    step: Step  # what brought the data here
    layer: int  # 0 for the input
    lens: Lens
    variance: float = 1  # the share that the lens shows

    @property
    def tap(self) -> int:
        """Which of `taps` this stage shows."""
        return 2 * self.layer - (self.step in ("matrix", "shift", "affine"))

    def title(self, model: Model) -> str:
        if self.step in ("input", "output"):
            return self.step.capitalize()
        activation = model.layers[self.layer - 1].activation.replace("_", " ")
        names = {"affine": "matrix and shift", "activation": activation.replace("relu", "ReLU")}
        return f"Layer {self.layer}: {names.get(self.step, self.step)}"

    def detail(self, brief: bool) -> str:
        """Say how wide the stage is, and how much of it is seen."""
        width, dimensions = self.lens.axes.shape
        counted = f"{width} {'unit' if self.layer else 'feature'}{'s' * (width != 1)}"
        if width <= dimensions:
            return counted if self.lens.axes[0, 0] else f"{counted}, axes swapped"
        if np.array_equal(self.lens.axes, np.eye(width, dimensions)):
            return f"{counted}, the first two shown"
        return f"{counted}, {self.variance:.0%}{'' if brief else ' of the variance'} shown"


def taps(model: Model, points: Floats) -> Iterator[Floats]:
    """Yield the input, then each hidden layer's values before and after its activation."""
    yield points
    for layer in model.hidden:
        yield (sums := layer.affine(points))
        yield (points := layer.activate(sums))


def project(model: Model, stages: list[Stage], points: Floats) -> Floats:
    """Return where each stage shows the points, shape (n_stages, n, dimensions)."""
    shown = np.empty((len(stages), len(points), stages[0].lens.axes.shape[1]))
    rows = max(CHUNK_VALUES // max(model.widths), 256)
    for start in range(0, len(points), rows):
        for tap, values in enumerate(taps(model, points[start : start + rows])):
            for index, stage in enumerate(stages):
                if stage.tap == tap:
                    shown[index, start : start + rows] = stage.lens(values)
    return shown


def stages_of(subject: Subject) -> list[Stage]:
    model, view = subject.model, subject.view
    dimensions, smooth = view.dimensions, view.motion == "smooth"
    per_layer: list[Step] = ["affine", "activation"]
    steps: list[Step] = ["input", *per_layer * len(model.hidden)]
    stages: list[Stage] = []
    earlier = None
    tapped = taps(model, fitted(subject.points))
    for tap, (step, values) in enumerate(zip(steps, tapped, strict=True)):
        layer, width = (tap + 1) // 2, values.shape[1]
        lens, variance = Lens.first_units(width, dimensions), 1.0
        if width > dimensions and view.projection != "first_units":
            deciding = tap == 2 * len(model.hidden) and dimensions == 2
            lens = deciding_lens(model, values) if deciding else Lens.principal(values, dimensions)
            lens = lens if earlier is None else lens.aligned(values, earlier)
            variance = lens.variance_shown(values)
        elif step == "activation":
            lens = stages[-1].lens
        elif smooth and width <= dimensions and earlier is not None:
            lens = lens.swapped() if _mirrors(earlier, lens(values)) else lens

        if step == "affine" and smooth and width <= dimensions:
            unshifted = replace(lens, center=model.layers[layer - 1].bias)
            stages += [Stage("matrix", layer, unshifted), Stage("shift", layer, lens)]
        else:
            stages.append(Stage(step, layer, lens, variance))
        earlier = lens(values)

    if smooth:
        # The closing scene needs a flat view in which the boundary is the true one.
        if dimensions == 3 or (width > 2 and view.projection == "first_units"):
            lens = deciding_lens(model, values).aligned(values, lens(values)[:, :2])
            lens = replace(lens, axes=np.pad(lens.axes, [(0, 0), (0, dimensions - 2)]))
        stages.append(Stage("output", layer, lens))
    return stages


def deciding_lens(model: Model, values: Floats) -> Lens:
    """Return a flat view of the last hidden layer that keeps what the output layer decides by."""
    if values.shape[1] <= 2:
        return Lens.first_units(values.shape[1], 2)
    return Lens.principal(values, 2, leading=deciding_directions(model.layers[-1].weights))


def _mirrors(before: Floats, after: Floats) -> bool:
    """Tell whether the best linear map between two views turns space inside out."""
    used = before.any(axis=0) | after.any(axis=0)
    covariance = (before - before.mean(axis=0)).T @ (after - after.mean(axis=0))
    left, strengths, right = np.linalg.svd(covariance[np.ix_(used, used)])
    solid = used.sum() > 1 and strengths[-1] > 1e-12 * strengths[0]
    return bool(solid and np.linalg.det(left @ right) < 0)
