"""A flat slice through a memory's states, with the energy and the basin of each place.

Some patterns sit on the corners of a polygon. The state of a place copies a share of its units
from each of them, and the most from the nearest. So every place is a real state.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import isqrt

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics, random_keys
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.outcomes import Outcomes
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.recall import Recalls, recall_cues
from neuroreel_engine.hopfield.states import RandomStream, States, batches
from neuroreel_engine.hopfield.trajectories import Trajectories
from neuroreel_engine.progress import Progress, no_progress, progress_between

MOST_CORNERS = 8
CORNER_RADIUS = 0.64  # places run from −1 to 1 on both axes
MOST_SIDE, LEAST_SIDE = 111, 25  # places on a side
PATH_PARTS = 24  # about how many places an `async` path passes through, if it has few steps
WORK = 2**29  # multiplications in one step of all places, above which there are fewer places


@dataclass(frozen=True)
class Slice:
    """Which state lies at each place."""

    corners: PatternSet  # stored patterns and, where those are too few for a polygon, negatives
    stored: list[int]  # the position of each corner's pattern, for those that are not negatives
    ranks: Indices  # (n_units,), the order in which units are shared out among the corners

    @classmethod
    def through(cls, patterns: PatternSet, stored: Sequence[int], seed: int) -> "Slice":
        states, labels = patterns.states[list(stored)], [patterns.labels[each] for each in stored]
        if len(stored) < 3:
            states, labels = np.vstack([states, -states]), labels + [f"−{name}" for name in labels]
        ranks = RandomStream.LANDSCAPE.generator(seed).permutation(patterns.n_units)
        return cls(PatternSet(states, patterns.shape, labels), list(stored), ranks)

    @cached_property
    def wells(self) -> Floats:
        """Return the corners' places, clockwise from the top, with y downwards."""
        angles = np.linspace(0, 2 * np.pi, self.corners.count, endpoint=False)
        wells: Floats = CORNER_RADIUS * np.column_stack([np.sin(angles), -np.cos(angles)])
        return wells

    def shares(self, places: Floats) -> Floats:
        """Return each corner's share of the units, by inverse squared distance."""
        nearness = 1 / (np.square(places[:, None] - self.wells).sum(axis=2) + 1e-12)
        shares: Floats = nearness / nearness.sum(axis=1, keepdims=True)
        return shares

    def states(self, places: Floats) -> States:
        ends = (self.shares(places).cumsum(axis=1) * self.corners.n_units).round().astype(np.intp)
        states = np.tile(self.corners.states[0], (len(places), 1))
        for start, corner in zip(ends.T, self.corners.states[1:], strict=False):
            np.copyto(states, corner, where=self.ranks >= start[:, None])
        return states

    def locate(self, states: States) -> Floats:
        """Place states from outside the slice, by their overlaps with the corners.

        Each is fitted as a sum of the corners. What that leaves unexplained, such as noise, is
        shared out evenly, and so draws the state toward the middle.
        """
        from scipy.optimize import nnls  # slow to load

        gram = self.corners.likeness()
        fits = np.array([nnls(gram, row)[0] for row in self.corners.overlaps(states)])
        total = fits.sum(axis=1, keepdims=True)
        shares = fits / np.maximum(total, 1) + np.maximum(1 - total, 0) / self.corners.count
        places: Floats = shares @ self.wells
        return places


@dataclass(frozen=True)
class Landscape:
    slice: Slice
    side: int
    energies: Floats  # (side²,), in the order of `grid(side)`
    outcomes: Outcomes  # of a recall at temperature 0 from each place, and then from each well


def grid(side: int) -> Floats:
    """Return the x and y of each place, row by row."""
    line = np.linspace(-1, 1, side)
    return np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)


def survey(
    memory: Memory,
    corners: Sequence[int],
    dynamics: Dynamics,
    seed: int,
    progress: Progress = no_progress,
) -> Landscape:
    """Recall from every place, as a job with that one cue and this seed would."""
    patterns, sheet = memory.patterns, Slice.through(memory.patterns, corners, seed)
    work = patterns.n_units * max(patterns.count, 32)
    side = min(max(isqrt(WORK // work), LEAST_SIDE), MOST_SIDE)
    places = np.vstack([grid(side), sheet.wells])
    cold, key = replace(dynamics, temperature=0), random_keys(1, seed)
    energies, parts = [], []
    for rows in batches(len(places), patterns.count, patterns.n_units):
        part = progress_between(progress, rows.start / len(places), rows.stop / len(places))
        cues = CueSet(sheet.states(places[rows]))
        recalls = recall_cues(memory, cues, Conditions.of(cold, key.repeat(len(cues))), part)
        energies.append(recalls.runs.energies[0].copy())
        parts.append(vars(recalls.outcomes).values())
    outcomes = Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
    return Landscape(sheet, side, np.concatenate(energies)[: side**2], outcomes)


def choose_corners(recalls: Recalls, most_cues: int) -> tuple[list[int], Indices]:
    """Return the patterns to show, and some cues that both aim at those and end nearest to them."""
    outcomes, count = recalls.outcomes, recalls.memory.patterns.count
    ends = np.column_stack([outcomes.targets, outcomes.nearest])
    wanted = dict.fromkeys([*ends[:100].ravel().tolist(), *range(min(count, MOST_CORNERS))])
    corners = sorted(list(wanted)[:MOST_CORNERS])
    return corners, np.flatnonzero(np.isin(ends, corners).all(axis=1))[:most_cues]


def paths(sheet: Slice, shown: Trajectories) -> tuple[Floats, Floats]:
    """Return some times, in steps, and each cue's place then: shape (n_cues, n_times, 2)."""
    times, places, last = [0.0], [sheet.locate(shown.cues)], max(int(shown.steps.max()), 1)
    in_order = shown.recalls.conditions.dynamics.update == "async"
    parts = max(PATH_PARTS // last, 1) if in_order else 1
    for step, (before, after) in enumerate(pairwise(shown.states()), 1):
        places += [sheet.locate(each) for each, _ in shown.within_step(step, before, after, parts)]
        places.append(sheet.locate(after))
        times += [step - 1 + part / parts for part in range(1, parts + 1)]
    return np.array(times), np.stack(places, axis=1)
