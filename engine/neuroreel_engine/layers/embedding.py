"""Places each row near its nearest rows, on two axes. It never sees the labels.

The forces are those of t-SNE (van der Maaten and Hinton 2008): neighbors pull, and all rows push.
The push is estimated from a sample of the rows, a new one in each round.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.layers.neighbors import NEIGHBORS, Singles, normalized
from neuroreel_engine.layers.projections import Projection, rows_to_fit

ROUNDS = 300
# How many rows push each row in one round. Few rows can afford more, which steadies their picture.
PAIRS, FEWEST_SAMPLES, MOST_SAMPLES = 320_000, 64, 256
# They can also afford neighbors beyond the ten that vote. These pull less. Where a picture cannot
# keep all ten, they fill the places with rows that were nearly as close.
LINKS, MOST_NEIGHBORS, FAR_WEIGHT = 9000, 15, 0.4
# A row follows its own neighbors more than the rows that follow it, as its vote does. With equal
# forces, a picture can part the classes better than its layer.
PULL_BACK = 0.8
MOMENTUM = 0.85
START_RADIUS = 6  # Forces fade beyond a distance of 1.
# A stronger pull gathers clusters, and a weaker one keeps more of each row's neighbors. So it
# starts strong: most of all in the first layer, where no earlier picture has gathered them.
FIRST_PULL, LATER_PULL, LAST_PULL = 12, 3.5, 1.6
# A tie holds each row near its earlier place, so that only what a layer changes moves. It is
# let go halfway, or the picture would keep clusters that only the earlier layer has.
TIE = 0.6
WIDEST_GAP = 0.4  # Of an empty ring around the center, as a share of the median radius.


def neighbors_needed(n_rows: int) -> int:
    """Return how many nearest rows `embed` wants for each row. They must be a small share."""
    return int(np.clip(min(LINKS // n_rows, n_rows // 15), NEIGHBORS, MOST_NEIGHBORS))


def embed(values: Floats, neighbors: Indices, earlier: Floats | None = None) -> Floats:
    """Return positions (n, 2) for rows (n, width), as near as they can be to `earlier` ones."""
    n_rows, generator = len(values), np.random.default_rng(0)
    if n_rows < 2 or not (values != values[0]).any():
        return np.zeros((n_rows, 2))
    # Rows push the rows a random number of places further on, which is fair once they are shuffled.
    order = generator.permutation(n_rows)
    places = order.argsort()
    is_first = earlier is None or not earlier.std(axis=0).any()
    start = _principal_positions(values) if earlier is None or is_first else earlier
    start = (start - start.mean(axis=0))[order].T
    start = start / (np.sqrt(np.square(start).sum() / n_rows) or 1)
    # Noise parts the rows that start on one spot or one line.
    positions = START_RADIUS * start + generator.normal(0, 1e-3, start.shape)

    time = np.arange(ROUNDS) / ROUNDS
    pulls = np.interp(time, [0, 0.3], [FIRST_PULL if is_first else LATER_PULL, LAST_PULL])
    ties = np.interp(time, [0.3, 0.6], [TIE, 0]) * (not is_first)
    n_samples = np.clip(PAIRS // n_rows, FEWEST_SAMPLES, MOST_SAMPLES)
    # If nearly every row pulled every other, they would all end on one spot.
    neighbors = places[neighbors[order, : max(n_rows // 4, 1)]]
    # Rows that share many neighbors pull harder. A lone link between two clusters hardly pulls.
    weights = (1 + _shared_neighbors(neighbors) * NEIGHBORS / neighbors.shape[1]) ** 0.7
    weights[:, NEIGHBORS:] *= FAR_WEIGHT
    settled = _settle(
        np.ascontiguousarray(positions, np.float32),
        np.ascontiguousarray(start, np.float32),
        ties,
        neighbors.astype(np.uint32),
        (weights * n_rows / weights.sum() / (1 + PULL_BACK)).astype(np.float32),
        generator.integers(1, n_rows, (ROUNDS, n_samples)),
        pulls.astype(np.float32),
        (np.interp(time, [0.5, 1], [1, 0.05]) / pulls).astype(np.float32),
    )
    return _without_wide_gaps(settled.T[places].astype(np.float64))


def _without_wide_gaps(positions: Floats) -> Floats:
    """Bring in the islands that nothing pulls back. They would squeeze the other rows."""
    radii = np.hypot(*(positions - positions.mean(axis=0)).T)
    centered: Floats = positions - positions[radii <= np.quantile(radii, 0.9)].mean(axis=0)
    radii = np.hypot(*centered.T)
    order = radii.argsort()
    gaps = np.diff(radii[order], prepend=radii.min())
    excess = (gaps - WIDEST_GAP * np.median(radii)).clip(0).cumsum()
    centered[order] *= (1 - excess / radii[order].clip(1e-9))[:, None]
    return centered


def _principal_positions(values: Floats) -> Floats:
    points = normalized(values)
    if points.shape[1] <= 2:
        return Projection.first_units(points.shape[1], 2)(points)
    axes = Projection.principal(points[rows_to_fit(len(points))].astype(np.float64), 2).axes
    return (points @ axes.astype(np.float32)).astype(np.float64)


@njit(cache=True, nogil=True)
def _shared_neighbors(neighbors: Indices) -> Floats:
    """Count the neighbors that each row has in common with each of its own, shape (n, k)."""
    counts, marks = np.zeros(neighbors.shape), np.full(len(neighbors), -1)
    for row, own in enumerate(neighbors):
        for other in own:
            marks[other] = row
        for rank, other in enumerate(own):
            for place in range(len(own)):
                counts[row, rank] += marks[neighbors[other, place]] == row
    return counts


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _settle(
    positions: Singles,  # (2, n)
    anchors: Singles,  # (2, n), at a radius of 1
    ties: Floats,  # (rounds,)
    neighbors: NDArray[np.uint32],  # (n, k)
    weights: Singles,  # (n, k)
    shifts: Indices,  # (rounds, samples)
    pulls: Singles,  # (rounds,)
    rates: Singles,  # (rounds,)
) -> Singles:
    n_rows = positions.shape[1]
    masses = np.zeros(n_rows, np.float32)  # A row that many pull would otherwise overshoot.
    for row in range(n_rows):
        for rank in range(weights.shape[1]):
            masses[row] += weights[row, rank]
            masses[neighbors[row, rank]] += PULL_BACK * weights[row, rank]
    speeds = np.zeros_like(positions)
    for round in range(len(shifts)):
        pulled = _pull(positions[0], positions[1], neighbors, weights)
        pushed, closeness = _push(positions[0], positions[1], shifts[round])
        radius = np.float32(np.sqrt(np.square(positions).sum() / n_rows))
        stiffness = np.float32(ties[round] / max(float(radius), 1.0) ** 2)
        pull, push, rate = pulls[round], np.float32(1) / closeness, rates[round]
        for axis in range(2):
            places, speed, anchor = positions[axis], speeds[axis], anchors[axis]
            pulled_along, pushed_along = pulled[axis], pushed[axis]
            for row in range(n_rows):
                force = pull * pulled_along[row] + push * pushed_along[row]
                force += stiffness * (radius * anchor[row] - places[row])
                speed[row] = np.float32(MOMENTUM) * speed[row] + rate * force / masses[row]
                places[row] += speed[row]
    return positions


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pull(x: Singles, y: Singles, neighbors: NDArray[np.uint32], weights: Singles) -> Singles:
    """Return the pull on each row, shape (2, n): Σ weight · q · way, with q = 1 / (1 + |way|²)."""
    forces = np.zeros((2, len(x)), np.float32)
    for row in range(len(x)):
        sum_x = sum_y = np.float32(0)
        for rank in range(weights.shape[1]):
            other = neighbors[row, rank]
            dx, dy = x[other] - x[row], y[other] - y[row]
            strength = weights[row, rank] / (np.float32(1) + dx * dx + dy * dy)
            sum_x, sum_y = sum_x + strength * dx, sum_y + strength * dy
            forces[0, other] -= np.float32(PULL_BACK) * strength * dx
            forces[1, other] -= np.float32(PULL_BACK) * strength * dy
        forces[0, row] += sum_x
        forces[1, row] += sum_y
    return forces


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _push(x: Singles, y: Singles, shifts: Indices) -> tuple[Singles, np.float32]:
    """Return the push on each row, Σ q² · way, and the mean Σ q by which it is divided."""
    forces, closeness = np.zeros((2, len(x)), np.float32), np.float32(0)
    force_x, force_y = forces[0], forces[1]
    twice_x, twice_y = np.concatenate((x, x)), np.concatenate((y, y))
    for shift in shifts:
        # Both sides are read in order, so the compiler handles many rows at once.
        other_x, other_y = twice_x[shift:], twice_y[shift:]
        for row in range(len(x)):
            dx, dy = x[row] - other_x[row], y[row] - other_y[row]
            q = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            closeness += q
            force_x[row] += q * q * dx
            force_y[row] += q * q * dy
    return forces, closeness / np.float32(len(x))
