"""Each row's nearest other rows in a layer of any width, found exactly.

Matrix products give a lower bound of every distance. Only the few pairs whose bound is small
enough are then measured, by their true differences.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Floats, Indices, Singles, spread_rows
from neuroreel_engine.progress import Progress, no_progress

NEIGHBORS = 10
BLOCK_ROWS = 256  # The products of two blocks stay in the processor's cache.
# Values are scaled to span 2⁴⁸. Their squares then fit float32, even beside a far outlier.
SPAN_EXPONENT = 48
# A fill value such as 3e38 would still round all other distances to 0. So a value is moved in if
# it is this many times further from the center than the middle values are, and than 1.
FARTHEST = 2.0**72
# For so many rows, it pays to take the bounds from a few axes of the layer.
MANY_ROWS, UNITS_PER_AXIS, FEWEST_AXES, MOST_AXES = 2000, 7, 10, 256
MEASURING_COST = 30  # Of one pair's true distance, in products of one pair.


def nearest_rows(
    values: Floats, count: int = NEIGHBORS, progress: Progress = no_progress
) -> Indices:
    """Return the `count` nearest other rows, nearest first. Of two as near, the earlier wins."""
    n_rows = len(values)
    if not (count := min(count, n_rows - 1)):
        return np.empty((n_rows, 0), np.intp)
    points = _normalized(values)
    narrow = _narrowed(points)
    # Near rows are put side by side and compared first. What they find rules out most other pairs.
    rows = _rough_squares(narrow, spread_rows(n_rows, 64)).argmin(axis=0).argsort(kind="stable")
    narrow, starts = narrow[rows], range(0, n_rows, BLOCK_ROWS)
    blocks = [(first, first - gap) for gap in starts for first in starts if first >= gap]
    # Rounding errors grow with the rows' lengths. With these norms, no bound is too high.
    rounding = np.float32(8 * np.finfo(np.float32).eps * (points.shape[1] + 4) ** 0.5)
    norms = _norms(narrow) - rounding * _norms(points)[rows]

    # A key is one integer: the bits of a neighbor's squared distance, and then its row. Keys sort
    # as the distances do. `reach` is the squared distance in each row's last key.
    reach = np.full(n_rows, np.inf, np.float32)
    keys = np.repeat(reach.view(np.int32).astype(np.int64)[:, None] << 32, count, axis=1)
    bounds, marks = np.zeros(BLOCK_ROWS, np.float32), np.zeros(BLOCK_ROWS, np.uint8)
    for number, (first, second) in enumerate(blocks):
        if not number % len(starts):
            progress(number / len(blocks))
        products = narrow[first : first + BLOCK_ROWS] @ narrow[second : second + BLOCK_ROWS].T
        _keep_nearest(products, first, second, points, rows, norms, keys, reach, bounds, marks)
    nearest: Indices = keys[rows.argsort()] & 0xFFFFFFFF
    return nearest


def _normalized(values: Floats) -> Singles:
    """Return the columns that vary, centered and scaled so that float32 holds their squares."""
    low, high = values.min(axis=0), values.max(axis=0)
    (varying,) = np.nonzero(high > low)
    # The median is a center that outliers do not move, and subtracting it keeps whole numbers.
    sample = np.sort(values[:: len(values) // 64 + 1, varying], axis=0)
    center = sample[len(sample) // 2].astype(np.float64)
    offsets = np.abs(sample - center).max(axis=1, initial=0)
    usual = offsets[offsets > 0].min(initial=np.inf)
    span = min((high.astype(np.float64) - low).max(), FARTHEST * max(usual, 1))
    scale, edge = 2.0 ** min(SPAN_EXPONENT - np.frexp(span)[1], 1000), 2.0**SPAN_EXPONENT
    points = np.empty((len(values), len(varying)), np.float32)
    for start in range(0, len(values), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        scaled = (values[rows].take(varying, axis=1) - center) * scale
        scaled.clip(-edge, edge, out=points[rows])
    return points


def _narrowed(points: Singles) -> Singles:
    """Project the rows on axes along which they vary much, if that still rules out most pairs.

    No distance grows in a projection.
    """
    n_rows, width = points.shape
    n_axes = min(max(width // UNITS_PER_AXIS, FEWEST_AXES), MOST_AXES)
    if n_rows < MANY_ROWS or width < 3 * n_axes:
        return points
    sample = points[spread_rows(n_rows, 1000)] * np.float32(2.0**-SPAN_EXPONENT)
    directions = sample.T @ (sample @ sample[spread_rows(len(sample), n_axes)].T)
    narrow: Singles = points @ np.linalg.qr(directions)[0]
    true, bounds = (_rough_squares(each, spread_rows(n_rows, 16)) for each in (points, narrow))
    share_left = np.mean(bounds <= np.partition(true, NEIGHBORS)[:, NEIGHBORS, None])
    return narrow if share_left * MEASURING_COST < 1 else points


def _norms(points: Singles) -> Singles:
    norms: Singles = np.einsum("nd,nd->n", points, points)
    return norms


def _rough_squares(points: Singles, some: Indices) -> Singles:
    """Return the squared distances from `some` rows to all, with the errors of rounding."""
    norms = _norms(points)
    return norms[some, None] + norms - 2 * points[some] @ points.T


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _keep_nearest(
    products: Singles,
    first: int,
    second: int,
    points: Singles,  # By row. The other arrays are by place.
    rows: Indices,
    norms: Singles,
    keys: NDArray[np.int64],
    reach: Singles,
    bounds: Singles,
    marks: Bytes,
) -> None:
    """Offer each pair of two blocks to both its rows. The blocks start at `first` and `second`."""
    other_norms, other_reach = norms[second:], reach[second:]
    reach_bits, words = reach.view(np.int32), marks.view(np.uint64)
    for place in range(first, first + len(products)):
        count = min(products.shape[1], place - second)
        own_products, own_norm, own_reach = products[place - first], norms[place], reach[place]
        # Few pairs matter. Mark them in a loop without branches, and skip eight at a time.
        for column in range(count):
            bound = own_norm + other_norms[column] - np.float32(2) * own_products[column]
            bounds[column] = bound
            marks[column] = (bound <= own_reach) | (bound <= other_reach[column])
        for word in range((count - 1) // 8, -1, -1):
            if not words[word]:
                continue
            for column in range(min(8 * word + 8, count) - 1, 8 * word - 1, -1):
                other = second + column
                if not marks[column] or bounds[column] > max(reach[place], reach[other]):
                    continue
                if keys[place, -1] < rows[other] and keys[other, -1] < rows[place]:
                    continue  # Each has enough earlier rows at a distance of 0.
                square, one, two = np.float32(0), np.uint64(rows[place]), np.uint64(rows[other])
                for unit in range(points.shape[1]):
                    square += (points[one, unit] - points[two, unit]) ** 2
                bits = np.int64(np.float32(square).view(np.int32)) << 32
                for taker, key in (place, bits | rows[other]), (other, bits | rows[place]):
                    if key < keys[taker, -1]:
                        # Insert without branches, which the processor would guess wrongly.
                        for rank in range(keys.shape[1]):
                            there = keys[taker, rank]
                            keys[taker, rank], key = min(there, key), max(there, key)
                        reach_bits[taker] = keys[taker, -1] >> 32
