"""Separation: the share of the rows whose ten nearest other rows vote for their class.

Distances are Euclidean. The class with the most votes wins, and of two with as many, the earlier.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.layers.activations import FEW_FEATURES
from neuroreel_engine.layers.neighbors import NEIGHBORS, nearest_rows

LEAF_ROWS = 64  # The most rows in a leaf.
NO_NANS = {"nnan", "nsz"}  # With this promise, min and max compile to one instruction.


def separation(values: Floats, labels: Indices) -> float:
    """Measure rows (n, width) of any width."""
    if values.shape[1] <= FEW_FEATURES:
        # A few strays of one class would make a leaf that overlaps all others.
        return Leaves.of(values, labels, longest_side=float(np.ptp(values)) / 10).separation(values)
    return voted_share(nearest_rows(values), labels)


def voted_share(neighbors: Indices, labels: Indices) -> float:
    """Measure rows whose nearest rows are already known."""
    return _count_voted(labels[neighbors[:, :NEIGHBORS]], labels) / len(labels)


def purities(neighbors: Indices, labels: Indices) -> Floats:
    """Return for each class the share of its rows' nearest rows that are of that class.

    Unlike a vote, this is fair to a small class: only as many rows are asked as it has others.
    """
    sizes, neighbors = np.bincount(labels), neighbors[:, :NEIGHBORS]
    is_asked = np.arange(neighbors.shape[1]) < sizes[labels, None] - 1
    is_own = (labels[neighbors] == labels[:, None]) & is_asked
    own, asked = (np.bincount(labels, flags.sum(axis=1)) for flags in (is_own, is_asked))
    shares: Floats = own / asked.clip(1)
    return shares


@dataclass(frozen=True, eq=False)
class Leaves:
    """The rows in small groups, each of one class and close together: the leaves of k-d trees.

    A network keeps close rows close, so leaves cut in a narrow input serve for every layer.
    Poor leaves only make the search slower. The figure is always exact.
    """

    rows: Indices  # Leaf by leaf.
    starts: Indices  # (n_leaves + 1,), places in `rows`
    labels: Indices

    @classmethod
    def of(cls, values: Floats, labels: Indices, longest_side: float = np.inf) -> Self:
        rows = np.argsort(labels, kind="stable")
        class_ends = np.bincount(labels).cumsum()
        return cls(rows, _split(_doubles(values), rows, class_ends, longest_side), labels)

    def separation(self, values: Floats) -> float:
        return _count_separated(_doubles(values), self.rows, self.starts, self.labels) / len(values)


def _doubles(values: Floats) -> Floats:
    return np.require(values, np.float64, ["C", "W"])  # One type, so one compiled kernel.


@njit(cache=True, nogil=True, inline="always")
def _wins(votes: Indices, label: int) -> bool:
    own = 0
    for vote in votes:
        own += vote == label
    if 2 * own > len(votes):
        return True
    for rival in votes:
        count = 0
        for vote in votes:
            count += vote == rival
        if count > own or (count == own and rival < label):
            return False
    return True


@njit(cache=True, nogil=True)
def _count_voted(votes: Indices, labels: Indices) -> int:
    count = 0
    for row in range(len(labels)):
        count += _wins(votes[row], labels[row])
    return count


@njit(cache=True, nogil=True, fastmath=NO_NANS)
def _split(values: Floats, rows: Indices, class_ends: Indices, longest_side: float) -> Indices:
    """Cut each class across its longest side until the parts are small. It reorders `rows`.

    The cut is in the middle of the side, not of the rows, so a leaf seldom spans a gap.
    """
    starts, ends = [0], [int(end) for end in class_ends[::-1]]
    while ends:
        start, end = starts[-1], ends[-1]
        if end == start:
            ends.pop()
            continue
        longest, axis, middle = -1.0, 0, 0.0
        for column in range(values.shape[1]):
            low = high = values[rows[start], column]
            for row in rows[start:end]:
                low, high = min(low, values[row, column]), max(high, values[row, column])
            if high - low > longest:
                longest, axis, middle = high - low, column, (low + high) / 2
        if end - start <= LEAF_ROWS and longest <= longest_side:
            starts.append(ends.pop())
            continue
        cut = start
        for place in range(start, end):
            if values[rows[place], axis] < middle:
                rows[cut], rows[place] = rows[place], rows[cut]
                cut += 1
        ends.append(cut if start < cut < end else (start + end) // 2)  # Or all are on one spot.
    return np.array(starts)


@njit(cache=True, nogil=True, fastmath=NO_NANS)
def _count_separated(values: Floats, rows: Indices, starts: Indices, labels: Indices) -> int:
    n_leaves, count = len(starts) - 1, min(NEIGHBORS, len(rows) - 1)
    lows, highs = _boxes(values, rows, starts)
    classes, gaps, separated = labels[rows[starts[:-1]]], np.empty(n_leaves), 0
    distances, nearest = np.empty(count), np.empty(count, np.intp)
    for leaf in range(n_leaves):
        own = rows[starts[leaf] : starts[leaf + 1]]
        # Squared distances: from this leaf's box to each box, and across this box.
        gaps[:], across = 0, 0.0 if len(own) > count else np.inf
        for axis in range(len(lows)):
            low, high = lows[axis, leaf], highs[axis, leaf]
            across += (high - low) ** 2
            for other in range(n_leaves):
                gaps[other] += max(lows[axis, other] - high, low - highs[axis, other], 0.0) ** 2
        n_rivals = 0
        for other in range(n_leaves):
            n_rivals += (classes[other] != classes[leaf]) & (gaps[other] <= across)
        if not n_rivals:  # Each row has ten of its own class nearer than any other row.
            separated += len(own)
            continue

        near = np.flatnonzero(gaps <= across)
        near_lows, near_highs, row_gaps = lows[:, near], highs[:, near], np.empty(len(near))
        for row in own:
            row_gaps[:] = 0
            for axis in range(len(lows)):
                at = values[row, axis]
                for index in range(len(near)):
                    gap = max(near_lows[axis, index] - at, at - near_highs[axis, index], 0.0)
                    row_gaps[index] += gap**2
            rival_gap = np.inf
            for index in range(len(near)):
                if classes[near[index]] != classes[leaf]:
                    rival_gap = min(rival_gap, row_gaps[index])
            n_nearer = -1  # The row itself does not vote.
            for other in own:
                n_nearer += _squared_distance(values, row, other) < rival_gap
                if 2 * n_nearer > count:
                    break
            if 2 * n_nearer > count:
                separated += 1
                continue

            distances[:] = np.inf
            _offer(values, row, own, distances, nearest)
            for index, rival in enumerate(near):
                if rival != leaf and row_gaps[index] <= distances[-1]:
                    _offer(values, row, rows[starts[rival] : starts[rival + 1]], distances, nearest)
            for place in range(count):
                nearest[place] = labels[nearest[place]]
            separated += _wins(nearest, classes[leaf])
    return separated


@njit(cache=True, nogil=True, fastmath=NO_NANS)
def _boxes(values: Floats, rows: Indices, starts: Indices) -> tuple[Floats, Floats]:
    """Return the low and the high corner of each leaf, shape (width, n_leaves)."""
    lows = np.full((len(starts) - 1, values.shape[1]), np.inf)
    highs = -lows
    for leaf in range(len(lows)):
        for row in rows[starts[leaf] : starts[leaf + 1]]:
            for axis in range(values.shape[1]):
                lows[leaf, axis] = min(lows[leaf, axis], values[row, axis])
                highs[leaf, axis] = max(highs[leaf, axis], values[row, axis])
    return lows.T.copy(), highs.T.copy()


@njit(cache=True, nogil=True, inline="always")
def _squared_distance(values: Floats, row: int, other: int) -> float:
    total = 0.0
    for axis in range(values.shape[1]):
        total += (values[row, axis] - values[other, axis]) ** 2
    return total


@njit(cache=True, nogil=True, inline="always")
def _offer(values: Floats, row: int, others: Indices, distances: Floats, nearest: Indices) -> None:
    """Put rows in their places in a list that is sorted by distance and then by row."""
    for other in others:
        distance, place = _squared_distance(values, row, other), len(nearest)
        if distance > distances[-1] or other == row:
            continue
        while place and (distance, other) < (distances[place - 1], nearest[place - 1]):
            place -= 1
            if place + 1 < len(nearest):
                distances[place + 1], nearest[place + 1] = distances[place], nearest[place]
        if place < len(nearest):
            distances[place], nearest[place] = distance, other
