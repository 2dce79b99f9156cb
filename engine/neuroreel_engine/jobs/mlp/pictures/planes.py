"""Chooses a plane through the input space, and runs a model on it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.figures.training.decisions import Decisions
from neuroreel_engine.figures.training.plane import Plane, Window
from neuroreel_engine.figures.warp.camera import bounds
from neuroreel_engine.jobs.mlp.checks import LARGEST_VALUE
from neuroreel_engine.layers.projections import Projection, deciding_directions, rows_to_fit
from neuroreel_engine.mlp.compiled.forward import QuickLayers
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model

MOST_WORK = 2**36  # Weights × samples. Only a net with millions of weights gets fewer samples.
BLOCK_VALUES = 2**16  # Samples go through the layers in blocks that stay in the processor's cache.
QUICK_BLOCK_VALUES = 2**21  # The compiled layers make small blocks of their own.
# These shares must lie in the region of their own prediction: of all rows, and of each class's.
FAITHFUL_SHARE, FAITHFUL_CLASS_SHARE = 0.95, 0.75
MOST_SHARED_SPREADS = 1e3  # Data further from another run's than this gets axes of its own.


class Faithfulness(NamedTuple):
    is_enough: bool
    share: float  # Of the rows that lie in the region of their own prediction.

    @classmethod
    def of(cls, regions: Indices, predictions: Indices) -> Self:
        """A rare class hardly counts in the share, so each class is also judged on its own."""
        is_true = regions == predictions
        share, needed = float(is_true.mean()), FAITHFUL_CLASS_SHARE * np.bincount(predictions)
        return cls(
            share >= FAITHFUL_SHARE and all(np.bincount(predictions, is_true) >= needed), share
        )


@dataclass(frozen=True, eq=False)
class InputPlane:
    """The position p stands for the standardized input origin + axes · p of one run's models."""

    plane: Plane
    origin: Floats  # (n_features,)
    axes: Floats  # (n_features, 2)
    is_faithful: bool = True

    def values(self, model: Model, positions: Floats) -> Iterator[Floats]:
        """Yield each hidden layer's activations at these positions, and then the logits."""
        (*hidden, output), values = self._folded(model, positions)
        for layer in hidden:
            yield (values := layer.activate(layer.affine(values)))
        yield output.affine(values)

    def inputs(self, model: Model, positions: Floats) -> Floats:
        """Return what the first layer takes at these positions, extra inputs included."""
        return model.expand(self.origin + positions @ self.axes.T)

    def logits(self, model: Model, positions: Floats, still: bool = True) -> Floats:
        """Unless they are for a `still` figure, they are computed in float32 where that holds."""
        widest = max(model.widths[not model.extra_inputs :])
        block, parts = max((BLOCK_VALUES if still else QUICK_BLOCK_VALUES) // widest, 256), []
        for start in range(0, len(positions), block):
            if still:
                *_, logits = self.values(model, positions[start : start + block])
            else:
                layers, inputs = self._folded(model, positions[start : start + block])
                logits = QuickLayers(layers, to_logits=True)(inputs)
            parts.append(logits)
        return np.concatenate(parts)

    @np.errstate(all="ignore")
    def decisions(self, model: Model, positions: Floats, still: bool) -> Decisions:
        logits = self.logits(model, positions, still)
        if logits.dtype != np.float32:
            logits = np.nan_to_num(logits)
        return Decisions(logits, model.probabilities(logits).max(axis=1) if still else None)

    def unit_maps(self, model: Model, window: Window, side: int) -> Iterator[Floats]:
        """Yield each hidden layer's activations, then the logits, shape (side, side, n_units)."""
        for depth, values in enumerate(self.values(model, window.cell_centers(side)), 1):
            if depth == len(model.layers) and values.shape[1] > 1:
                values -= values.mean(axis=1, keepdims=True)  # Only their differences decide.
            yield values.reshape(side, side, -1)

    def faithfulness(self, model: Model, points: Floats) -> Faithfulness:
        rows = rows_to_fit(len(points))
        regions = model.decide(self.logits(model, self.plane.positions[rows]))
        return Faithfulness.of(regions, model.predict(points[rows]))

    def _folded(self, model: Model, positions: Floats) -> tuple[Sequence[Layer], Floats]:
        """Return layers and their inputs. If it can, the first takes the positions themselves."""
        first, *later = model.layers
        if model.extra_inputs:
            return model.layers, self.inputs(model, positions)
        weights = self.axes.T @ first.weights
        return [Layer(weights, first.affine(self.origin), first.activation), *later], positions


def choose_planes(
    runs: Sequence[tuple[Model, Dataset]], ignored: Collection[int] = ()
) -> list[InputPlane]:
    """Return a plane for each model and its drawn rows. Runs on the same features share one.

    A slice need not suit the `ignored` runs, such as those that diverged.
    """
    planes: dict[int, InputPlane] = {}
    for index, (model, _) in enumerate(runs):
        if index not in planes:
            others = [i for i in range(index + 1, len(runs)) if i not in planes]
            group = [index, *(i for i in others if _can_share(model, *runs[i]))]
            judged = [i not in ignored for i in group]
            planes.update(zip(group, _best_plane([runs[i] for i in group], judged), strict=True))
    return [planes[index] for index in range(len(runs))]


@np.errstate(all="ignore")
def _can_share(model: Model, other: Model, data: Dataset) -> bool:
    if (data.points.shape[1], data.input_names) != (model.n_features, model.input_names):
        return False
    if not (model.input_scale / other.input_scale).max() < LARGEST_VALUE:
        return False
    return bool(np.abs(model.standardize(data.points)).max() < MOST_SHARED_SPREADS)


def _best_plane(runs: Sequence[tuple[Model, Dataset]], judged: Sequence[bool]) -> list[InputPlane]:
    """Beyond two features, take the slice that is truest for the run that it suits least.

    The principal plane may miss a whole class. One through the classes' centers seldom does.
    """
    first, data = runs[0]
    if first.n_features <= 2:
        return _planes_along(Projection.first_units(first.n_features, 2), runs)
    inputs, labels = first.standardize(data.points), data.labels
    centers = np.array([inputs[labels == label].mean(axis=0) for label in np.unique(labels)])
    candidates = []
    for leading in None, deciding_directions(centers.T):
        projection = Projection.principal(inputs[rows_to_fit(len(inputs))], 2, leading)
        planes = _planes_along(projection, runs)
        each = (
            plane.faithfulness(model, data.points)
            for plane, (model, data) in compress(zip(planes, runs, strict=True), judged)
        )
        candidates.append((min(each, default=Faithfulness(True, 1)), planes))
    least, planes = max(candidates, key=lambda candidate: candidate[0])
    return [replace(plane, is_faithful=least.is_enough) for plane in planes]


def _planes_along(
    projection: Projection, runs: Sequence[tuple[Model, Dataset]]
) -> list[InputPlane]:
    """The projection takes inputs as the first run standardizes them."""
    first, _ = runs[0]
    positions = [projection(first.standardize(data.points)) for _, data in runs]
    cover = np.vstack([corner for each in positions for corner in bounds(each)])
    planes = []
    for (model, _), rows in zip(runs, positions, strict=True):
        most = MOST_WORK / model.n_weights
        plane = Plane(rows, first.input_mean, first.input_scale, first.input_names, cover, most)
        ratio = first.input_scale / model.input_scale
        origin = model.standardize(first.input_mean) + projection.center * ratio
        planes.append(InputPlane(plane, origin, projection.axes * ratio[:, None]))
    return planes
