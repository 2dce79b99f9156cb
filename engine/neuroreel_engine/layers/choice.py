"""Chooses how a network's layers are shown, and measures how true each picture is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, group_numbers
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.embedding import embed, neighbors_needed
from neuroreel_engine.layers.neighbors import NEIGHBORS, nearest_rows
from neuroreel_engine.layers.projections import Projection
from neuroreel_engine.layers.separation import Leaves, purities, separation, voted_share
from neuroreel_engine.layers.stages import Method, Stage, Step, linear_stages
from neuroreel_engine.phrases import counted, percent
from neuroreel_engine.progress import Progress, no_progress, progress_between

# `auto` keeps the principal axes while they lose no more separation than this at any stage.
# Without classes, they must show this share of the variance.
MOST_SEPARATION_LOST, LEAST_VARIANCE_SHOWN = 0.05, 0.9
# A rare class hardly counts in the separation, so each class is also judged on its own.
MOST_PURITY_LOST = 0.25
DOMINANT_SHARE = 0.75  # Of the rows. Such a class wins nearly every vote where classes are mixed.
MOST_COPIES = 0.25  # Of the rows.
WIDEST_FOR_LEAVES = 64  # Of a recorded layer, which may have nothing to do with its input.


def choose_stages(
    activations: Activations,
    labels: Indices | None = None,
    method: Method | Literal["auto"] = "aligned",
    smooth: bool = True,
    progress: Progress = no_progress,
) -> list[Stage]:
    """Place the rows at each stage. The `labels` judge the pictures, and never shape one."""
    has_rivals = labels is not None and labels.min() < labels.max()
    meter = _Meter(activations, labels if has_rivals else None, progress)
    if method == "neighbors":
        first, _ = next(linear_stages(activations))
        return list(_neighbor_stages(activations, first.positions, meter))
    may_switch, stages = method == "auto" and not activations.has_few_features, []
    for stage, values in linear_stages(
        activations, "aligned" if method == "auto" else method, smooth
    ):
        stages.append(meter.measured(stage, values))
        if may_switch and meter.misleads(stages[-1], values):
            return list(_neighbor_stages(activations, stages[0].positions, meter))
    return stages


def is_true_picture(stage: Stage) -> bool:
    """Tell whether the picture parts the classes about as well as the layer: no more, no less."""
    return abs(stage.separation_lost) <= MOST_SEPARATION_LOST


def separation_notes(labels: Indices) -> list[str]:
    """Say where the sizes of the classes, and not the network, decide the separation."""
    sizes, fewest, notes = np.bincount(labels), NEIGHBORS // 2 + 1, []
    if (largest := sizes.max() / len(labels)) >= DOMINANT_SHARE:
        notes.append(
            f"One class has {percent(largest)} of the drawn rows, so the separation is about that "
            "high even where the classes are mixed."
        )
    if (small := sizes[sizes < fewest].sum() / len(labels)) > MOST_SEPARATION_LOST:
        notes.append(
            f"{percent(small)} of the drawn rows are in classes of fewer than {fewest} rows, which "
            "are easily outvoted. So the separation is low even where they lie apart."
        )
    return notes


def copies_notes(inputs: Floats) -> list[str]:
    """Say where many rows are alike, as in a table of a few categories."""
    n_rows, n_distinct = len(inputs), int(group_numbers(inputs).max()) + 1
    if n_distinct > (1 - MOST_COPIES) * n_rows:
        return []
    return [
        f"The {n_rows:,} drawn rows have only {counted(n_distinct, 'distinct input')}. Copies hide "
        "each other in the picture, and vote for each other in the separation."
    ]


def _neighbor_stages(activations: Activations, start: Floats, meter: "_Meter") -> Iterator[Stage]:
    """Go from the input forward. The other way would carry later clusters into the input."""
    positions = start
    for step, index, values in _whole_layers(activations):
        width, key = values.shape[1], index + (step == "output")
        if width <= 2:  # It fits in the picture as it is.
            whole = Projection.first_units(width, 2)
            if key and width == 2:
                whole = whole.aligned(values, positions)
            positions = whole(values)
        elif (values != values[0]).any():
            positions = _embedded(values, meter.neighbors(key, values), positions, is_tied=key > 0)
        else:
            positions = np.zeros_like(positions)
        method: Method = "neighbors" if width > 2 else "aligned"
        yield meter.measured(Stage(step, index, positions, None, 1, method, width), values, key)


def _embedded(values: Floats, neighbors: Indices, start: Floats, is_tied: bool) -> Floats:
    """Place many copies of a row as one. They would make a ring, and squeeze the other rows."""
    # A row has that many copies if its last neighbor is one. A few columns rule out most rows.
    lasts, some = neighbors[:, -1], values[:, :: values.shape[1] // 32 + 1]
    (rows,) = np.nonzero((some == some[lasts]).all(axis=1))
    if not (values[rows] == values[lasts[rows]]).all(axis=1).any():
        return embed(neighbors, start, is_tied)
    groups = group_numbers(values)
    _, rows = np.unique(groups, return_index=True)
    neighbors = nearest_rows(values[rows], neighbors_needed(len(rows)))
    return embed(neighbors, start[rows], is_tied)[groups]


def _whole_layers(activations: Activations) -> Iterator[tuple[Step, int, Floats]]:
    """Yield the values after each activation function, and then any logits."""
    for index, values in enumerate(activations.of_rows(slice(None))):
        if (step := activations.layers[index].step) != "affine":
            yield step, index, values
    if (output := activations.output) and output.predictions is not None:
        yield "output", index, values @ output.weights + output.bias


@dataclass
class _Meter:
    """Measures separation, and searches no layer twice. A layer's key is its index."""

    activations: Activations
    labels: Indices | None
    progress: Progress
    _neighbors: dict[int, Indices] = field(default_factory=dict)
    _separations: dict[int, float] = field(default_factory=dict)
    _last: Stage | None = None

    def neighbors(self, key: int, values: Floats) -> Indices:
        if key not in self._neighbors:
            count = neighbors_needed(len(values))
            self._neighbors[key] = nearest_rows(values, count, self._progress_of(key))
        return self._neighbors[key]

    def measured(self, stage: Stage, values: Floats, key: int | None = None) -> Stage:
        key, labels, last = stage.layer if key is None else key, self.labels, self._last
        if labels is None:
            self._progress_of(key)(1)
            return stage
        if key not in self._separations:
            self._separations[key] = self._in_layer(key, values, labels)
        shown: float | None
        if values.shape[1] <= (2 if stage.step == "output" else stage.positions.shape[1]):
            shown = self._separations[key]  # The picture is the layer itself.
        elif last and stage.projection and stage.projection is last.projection:
            is_same = np.array_equal(stage.positions, last.positions)
            shown = last.separation_shown if is_same else self._in_picture(stage, labels)
        else:
            shown = self._in_picture(stage, labels)
        self._last = replace(stage, separation=self._separations[key], separation_shown=shown)
        self._progress_of(key)(1)
        return self._last

    def misleads(self, stage: Stage, values: Floats) -> bool:
        """Tell whether the linear picture of a measured stage hides too much."""
        if self.labels is None:
            return stage.variance < LEAST_VARIANCE_SHOWN
        if stage.separation_lost > MOST_SEPARATION_LOST:
            return True
        true = purities(self.neighbors(stage.layer, values), self.labels)
        shown = purities(nearest_rows(stage.positions), self.labels)
        return bool((true - shown).max() > MOST_PURITY_LOST)

    def _in_layer(self, key: int, values: Floats, labels: Indices) -> float:
        follows_input = self.activations.output or values.shape[1] <= WIDEST_FOR_LEAVES
        if key not in self._neighbors and follows_input and self._leaves:
            return self._leaves.separation(values)
        return voted_share(self.neighbors(key, values), labels)

    def _in_picture(self, stage: Stage, labels: Indices) -> float:
        if self._leaves and stage.projection:
            return self._leaves.separation(stage.positions)
        return separation(stage.positions, labels)

    @cached_property
    def _leaves(self) -> Leaves | None:
        if self.labels is None or not self.activations.has_few_features:
            return None
        return Leaves.of(self.activations.inputs, self.labels)

    def _progress_of(self, key: int) -> Progress:
        count = len(self.activations.layers) + 1
        return progress_between(self.progress, key / count, (key + 1) / count)
