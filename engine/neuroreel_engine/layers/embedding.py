"""Places each row near its nearest rows, on two axes. It never sees the labels.

The forces are those of t-SNE (van der Maaten and Hinton 2008): neighbors pull, and all rows push.
The push is estimated from a sample of the rows, a new one in each round.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices, Singles
from neuroreel_engine.layers.neighbors import NEIGHBORS

# Few rows can afford more of everything, which steadies their picture. Each of these is a budget
# for all rows together, and then the fewest and the most for one row.
ROUNDS = 750_000, 150, 300
SAMPLES = 640_000, 128, 512  # How many rows push each row in one of the last rounds.
LINKS = 9000, NEIGHBORS, 15
FIRST_SAMPLES = 0.15  # The first rounds only gather clusters, so this share is enough.
# Neighbors beyond the ten that vote pull less. Where a picture cannot keep all ten, they fill the
# places with rows that were nearly as close.
FAR_WEIGHT = 0.4
# Rows that share many neighbors pull harder. A lone link between two clusters hardly pulls.
SHARED_POWER = 0.7
# A row follows its own neighbors more than the rows that follow it, as its vote does. With equal
# forces, a picture can part the classes better than its layer.
PULL_BACK = 0.8
MOMENTUM = 0.85
# A stronger pull gathers clusters, and a weaker one keeps more of each row's neighbors. So it
# starts strong: most of all in the first layer, where no earlier picture has gathered them.
FIRST_PULL, LATER_PULL, LAST_PULL = 12, 3.5, 1.6
GATHERING_ROUNDS = 90
# Of many rows, the first layer takes more rounds, or a large cluster would stay in two parts.
MANY_ROWS, ROWS_PER_EXTRA_ROUND = 1000, 25
# Where nearly all neighbors are mutual, as in rows made from templates, that pull would crush each
# group into a speck. So the last pull weakens between these shares of mutual neighbors.
MUTUAL_SHARES, WEAKEST_PULL = (0.7, 0.8), 0.5
# A tie holds a row near its earlier place, so that only what a layer changes moves. It holds only
# a row whose neighbors lay near it there, or the picture would keep clusters that the layer lost.
TIE, TIE_POWER, NEAR = 0.01, 6, 0.5  # `NEAR` is a share of the picture's radius.
# Forces fade beyond a distance of 1. Rows that are already gathered may start further apart.
START_RADIUS, START_SPACING = 6, 0.2
WIDEST_GAP = 0.4  # Of an empty ring around the center, as a share of the median radius.


class Links(NamedTuple):
    """What pulls each row: first every row's first link, then every second link, and so on.

    The rows with the most links come first, so each of those runs is for rows 0, 1, 2 and so on.
    The compiler can then handle many rows at once.
    """

    lengths: Indices  # Of the runs.
    others: NDArray[np.uint32]
    weights: Singles


def neighbors_needed(n_rows: int) -> int:
    """Return how many nearest rows `embed` wants for each row. They must be a small share."""
    return min(_afforded(LINKS, n_rows), max(n_rows // 15, NEIGHBORS))


def embed(neighbors: Indices, start: Floats, is_tied: bool) -> Floats:
    """Move the rows from their `start` (n, 2). If they are tied to it, move them little."""
    n_rows, generator = len(start), np.random.default_rng(0)
    # If nearly every row pulled every other, they would all end on one spot.
    neighbors = np.ascontiguousarray(neighbors[:, : max(n_rows // 4, 1)])
    links, places, masses = _links(neighbors, generator)
    start = start - start.mean(axis=0)
    start = start / (np.sqrt(np.square(start).sum() / n_rows) or 1)
    is_tied = is_tied and bool(start.any())

    mutual_share = 2 - len(links.others) / neighbors.size
    pulls, rates, n_samples = _schedule(n_rows, mutual_share, is_tied)
    # Each row pushes the row so many places further on. No pair meets twice before all have met.
    shifts = np.resize(generator.permutation(n_rows - 1) + 1, n_samples.sum())

    order = places.argsort()
    anchors = np.ascontiguousarray(start[order].T, np.float32)
    ties = (is_tied * TIE * _agreement(start, neighbors)[order] ** TIE_POWER).astype(np.float32)
    # Noise parts the rows that start on one spot or one line.
    noise = generator.normal(0, 1e-3, anchors.shape)
    radius = max(START_RADIUS, is_tied * START_SPACING * np.sqrt(n_rows))
    positions = (radius * anchors + noise).astype(np.float32)
    speeds, pulled, pushed = np.zeros((3, 2, n_rows), np.float32)
    scratch = tuple(np.empty((2, 2 * n_rows), np.float32))
    for pull, rate, count, end in zip(pulls, rates, n_samples, n_samples.cumsum(), strict=True):
        _pull(positions, *links, pulled, *scratch)
        push = 1 / _push(positions, shifts[end - count : end], pushed, *scratch)
        _move(positions, speeds, pulled, pull, pushed, push, anchors, ties, masses, rate)
    return _without_wide_gaps(positions.T[places].astype(np.float64))


def _schedule(n_rows: int, mutual_share: float, is_tied: bool) -> tuple[Floats, Floats, Indices]:
    """Return for each round the pull, the size of the step, and how many rows push."""
    n_rounds = _afforded(ROUNDS, n_rows)
    n_extra = 0 if is_tied else max(n_rows - MANY_ROWS, 0) // ROWS_PER_EXTRA_ROUND
    rounds, first_pull = np.arange(-n_extra, n_rounds), LATER_PULL if is_tied else FIRST_PULL
    last_pull = np.interp(mutual_share, MUTUAL_SHARES, [LAST_PULL, WEAKEST_PULL])
    pulls = np.interp(rounds, [0, GATHERING_ROUNDS], [first_pull, last_pull])
    rates = np.interp(rounds / n_rounds, [0.5, 1], [1, 0.05]) / pulls.clip(1)
    shares = FIRST_SAMPLES ** np.interp(rounds / n_rounds, [0, 0.8], [1, 0])
    return pulls, rates, 2 * (shares * _afforded(SAMPLES, n_rows) // 2).astype(np.intp)


def _afforded(budget: tuple[int, int, int], n_rows: int) -> int:
    total, fewest, most = budget
    return min(max(total // n_rows, fewest), most)


def _links(neighbors: Indices, generator: np.random.Generator) -> tuple[Links, Indices, Singles]:
    """Return the links, each row's place among them, and the weight that pulls at each place."""
    n_rows, count = neighbors.shape
    shared, back = np.zeros((2, n_rows, count), np.intp)
    _compare_neighbors(neighbors, np.full(n_rows, -1), shared, back)
    own = ((1 + np.arange(count) * NEIGHBORS / count) ** SHARED_POWER)[shared]
    own[:, NEIGHBORS:] *= FAR_WEIGHT
    own *= n_rows / own.sum() / (1 + PULL_BACK)
    # Two rows that are each other's neighbors need no further link for the pull back.
    is_one_way = back == 0
    both = own + PULL_BACK * np.where(is_one_way, 0, own[neighbors, back - 1])
    followed, followers = neighbors[is_one_way], np.nonzero(is_one_way)[0]
    rows = np.r_[np.arange(n_rows).repeat(count), followed]
    weights = np.r_[both.ravel(), PULL_BACK * own[is_one_way]]

    ranks, n_links = np.empty_like(rows), np.zeros(n_rows, np.intp)
    _count_off(rows, n_links, ranks)
    # Rows push at fixed distances in this order, which is fair if equals are shuffled.
    places = np.argsort(generator.random(n_rows) - n_links).argsort()
    lengths = np.bincount(ranks)
    slots = (lengths.cumsum() - lengths)[ranks] + places[rows]
    links = Links(lengths, np.empty(len(rows), np.uint32), np.empty(len(rows), np.float32))
    links.others[slots], links.weights[slots] = places[np.r_[neighbors.ravel(), followers]], weights
    return links, places, np.bincount(places[rows], weights).astype(np.float32)


def _agreement(positions: Floats, neighbors: Indices) -> Floats:
    """Return how near each row's neighbors lie to it, from 0 to 1."""
    x, y = positions.T / NEAR
    squares = np.square(x[neighbors] - x[:, None]) + np.square(y[neighbors] - y[:, None])
    agreement: Floats = (1 / (1 + squares[:, :NEIGHBORS])).mean(axis=1)
    return agreement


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


@njit(cache=True, nogil=True)
def _compare_neighbors(neighbors: Indices, marks: Indices, shared: Indices, back: Indices) -> None:
    """For each neighbor: how many neighbors it shares with the row, and where it ranks the row.

    Those ranks count from 1, and 0 stands for none.
    """
    n_rows, count = neighbors.shape
    for row in range(n_rows):
        for rank in range(count):
            marks[neighbors[row, rank]] = row
        for rank in range(count):
            other, n_shared, rank_back = np.uint64(neighbors[row, rank]), 0, 0
            for place in range(count):
                third = neighbors[other, place]
                n_shared += marks[np.uint64(third)] == row
                rank_back += (place + 1) * (third == row)
            shared[row, rank], back[row, rank] = n_shared, rank_back


@njit(cache=True, nogil=True)
def _count_off(rows: Indices, counts: Indices, ranks: Indices) -> None:
    for index, row in enumerate(rows):
        ranks[index] = counts[row]
        counts[row] += 1


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _pull(
    positions: Singles,
    lengths: Indices,
    others: NDArray[np.uint32],
    weights: Singles,
    forces: Singles,
    pairs: Singles,
    found: Singles,
) -> None:
    """Find the pull on each row: Σ weight · q · way, with q = 1 / (1 + |way|²)."""
    x, y, force_x, force_y = positions[0], positions[1], forces[0], forces[1]
    for row in range(len(x)):
        pairs[2 * row], pairs[2 * row + 1] = x[row], y[row]
        force_x[row] = force_y[row] = 0
    # Side by side, both coordinates are fetched as one number.
    whole_pairs, whole_found, start = pairs.view(np.int64), found.view(np.int64), 0
    for length in lengths:
        run_others, run_weights = others[start:], weights[start:]
        for row in range(length):
            whole_found[row] = whole_pairs[run_others[row]]
        for row in range(length):
            dx, dy = found[2 * row] - x[row], found[2 * row + 1] - y[row]
            strength = run_weights[row] / (np.float32(1) + dx * dx + dy * dy)
            force_x[row] += strength * dx
            force_y[row] += strength * dy
        start += length


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _push(positions: Singles, shifts: Indices, forces: Singles, x: Singles, y: Singles) -> float:
    """Find the push on each row, Σ q² · way. Return the mean Σ q, by which it is divided."""
    n_rows, force_x, force_y, closeness = positions.shape[1], forces[0], forces[1], np.float32(0)
    again_x, again_y = x[n_rows:], y[n_rows:]  # All rows twice, so that a shift wraps around.
    for row in range(n_rows):
        x[row] = again_x[row] = positions[0, row]
        y[row] = again_y[row] = positions[1, row]
        force_x[row] = force_y[row] = 0
    for index in range(0, len(shifts), 2):  # Two at a time, to write the forces half as often.
        one, two = shifts[index], shifts[index + 1]
        x1, y1, x2, y2 = x[one:], y[one:], x[two:], y[two:]
        for row in range(n_rows):
            dx1, dy1 = x[row] - x1[row], y[row] - y1[row]
            dx2, dy2 = x[row] - x2[row], y[row] - y2[row]
            q1 = np.float32(1) / (np.float32(1) + dx1 * dx1 + dy1 * dy1)
            q2 = np.float32(1) / (np.float32(1) + dx2 * dx2 + dy2 * dy2)
            closeness += q1 + q2
            force_x[row] += q1 * q1 * dx1 + q2 * q2 * dx2
            force_y[row] += q1 * q1 * dy1 + q2 * q2 * dy2
    return float(closeness / n_rows)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _move(
    positions: Singles,
    speeds: Singles,
    pulled: Singles,
    pull: float,
    pushed: Singles,
    push: float,
    anchors: Singles,  # At a radius of 1.
    ties: Singles,
    masses: Singles,  # A row that many pull would otherwise overshoot.
    rate: float,
) -> None:
    n_rows, squares = len(masses), np.float32(0)
    for row in range(n_rows):
        squares += positions[0, row] ** 2 + positions[1, row] ** 2
    radius = np.float32(np.sqrt(squares / n_rows))
    for axis in range(2):
        for row in range(n_rows):
            force = np.float32(pull) * pulled[axis, row] + np.float32(push) * pushed[axis, row]
            force += ties[row] * (radius * anchors[axis, row] - positions[axis, row])
            speed = np.float32(MOMENTUM) * speeds[axis, row]
            speeds[axis, row] = speed = speed + np.float32(rate) * force / masses[row]
            positions[axis, row] += speed
