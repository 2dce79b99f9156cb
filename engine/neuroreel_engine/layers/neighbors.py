"""Each row's nearest other rows in a layer of any width, found exactly."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.progress import Progress, no_progress

NEIGHBORS = 10
SPARE = 4  # More candidates are kept than are needed, since rounding may put them out of order.
# Where rounding moves a distance by less than this share, only a tie can outlast the spare ones.
TIED = 1e-3
BLOCK_ROWS = 512  # The products of two blocks stay in the processor's cache.
# Values are scaled to span 2⁴⁸. Their squares then fit float32, even beside a far outlier.
SPAN_EXPONENT = 48

Singles = NDArray[np.float32]


def nearest_rows(
    values: Floats, count: int = NEIGHBORS, progress: Progress = no_progress
) -> Indices:
    """Return the `count` nearest other rows, nearest first. Of two as near, the earlier row wins.

    Matrix products in float32 find the candidates, and true differences put them in order.
    """
    n_rows = len(values)
    count, kept = min(count, n_rows - 1), min(count + SPARE, n_rows - 1)
    if not count:
        return np.empty((n_rows, 0), np.intp)
    points = normalized(values)
    norms = np.einsum("nd,nd->n", points, points)
    # A candidate is one integer: the bits of its squared distance, and then its row. Such integers
    # sort as the distances do.
    farthest = np.full(n_rows, np.inf, np.float32)
    candidates = np.repeat(farthest.view(np.int32).astype(np.int64)[:, None] << 32, kept, axis=1)
    for first in range(0, n_rows, BLOCK_ROWS):
        progress((first / n_rows) ** 2)
        block = points[first : first + BLOCK_ROWS]
        for second in range(0, first + 1, BLOCK_ROWS):  # Each pair of blocks is needed only once.
            products = block @ points[second : second + BLOCK_ROWS].T
            _keep_nearest(products, first, second, norms, candidates, farthest)

    # Rounding errors grow with the rows' lengths. Where a row that was not kept might be among
    # the nearest, as in a tight cluster far from the center, search again with true differences.
    nearest, reach = _in_true_order(points, candidates & 0xFFFFFFFF, count)
    errors = 8 * np.finfo(np.float32).eps * (points.shape[1] + 4) ** 0.5 * (norms + reach)
    (unsure,) = np.nonzero((reach > farthest - errors) & (errors > TIED * reach))
    for start in range(0, len(unsure), BLOCK_ROWS):
        progress(1)
        some = unsure[start : start + BLOCK_ROWS]
        bounds = (reach[some] + errors[some]).astype(np.float64)
        _search_again(points, some, points[some] @ points.T, norms, bounds, nearest)
    return nearest


def normalized(values: Floats) -> Singles:
    """Return the columns that vary, centered and scaled so that float32 holds their squares."""
    low, high = values.min(axis=0), values.max(axis=0)
    (varying,) = np.nonzero(high > low)
    # The median is a center that outliers do not move, and subtracting it keeps whole numbers.
    sample = np.sort(values[:: len(values) // 64 + 1], axis=0)
    center = sample[len(sample) // 2, varying].astype(np.float64)
    exponent = np.frexp((high.astype(np.float64) - low).max())[1]
    scale = 2.0 ** min(SPAN_EXPONENT - exponent, 1000)
    points = np.empty((len(values), len(varying)), np.float32)
    for start in range(0, len(values), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        points[rows] = (values[rows].take(varying, axis=1) - center) * scale
    return points


@njit(cache=True, nogil=True, inline="always")
def insert(distances: Floats, rows: Indices, distance: float, row: int) -> None:
    """Put a row in its place in a list that is sorted by distance and then by row, if it fits."""
    place = len(rows)
    while place and (
        distance < distances[place - 1]
        or (distance == distances[place - 1] and row < rows[place - 1])
    ):
        place -= 1
        if place + 1 < len(rows):
            distances[place + 1], rows[place + 1] = distances[place], rows[place]
    if place < len(rows):
        distances[place], rows[place] = distance, row


@njit(cache=True, nogil=True)
def _keep_nearest(
    products: Singles,
    first: int,
    second: int,
    norms: Singles,
    candidates: NDArray[np.int64],
    farthest: Singles,
) -> None:
    """Offer each pair of two blocks to both its rows. The blocks start at `first` and `second`."""
    marks, squares = np.zeros(BLOCK_ROWS, np.uint8), np.zeros(BLOCK_ROWS, np.float32)
    words, bits, farthest_bits = (
        marks.view(np.uint64),
        squares.view(np.int32),
        farthest.view(np.int32),
    )
    other_norms, other_farthest = norms[second:], farthest[second:]
    for row in range(first, first + len(products)):
        count = min(products.shape[1], row - second)
        own_products, own_norm, own_farthest = products[row - first], norms[row], farthest[row]
        # Few pairs matter. Mark them in a loop without branches, and skip eight at a time.
        for column in range(count):
            square = own_norm + other_norms[column] - np.float32(2) * own_products[column]
            squares[column] = square = abs(square)
            marks[column] = (square < own_farthest) | (square < other_farthest[column])
        for word in range((count + 7) // 8):
            if not words[word]:
                continue
            for column in range(8 * word, min(8 * word + 8, count)):
                if not marks[column]:
                    continue
                for one, other in (row, second + column), (second + column, row):
                    if squares[column] < farthest[one]:
                        # Insert without branches, which the processor would guess wrongly.
                        moving = np.int64(bits[column]) << 32 | other
                        for place in range(candidates.shape[1]):
                            there = candidates[one, place]
                            candidates[one, place], moving = min(there, moving), max(there, moving)
                        farthest_bits[one] = candidates[one, -1] >> 32


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _squared_distance(one: Singles, other: Singles) -> Any:
    total = np.float32(0)
    for column in range(len(one)):
        total += (one[column] - other[column]) ** 2
    return total


@njit(cache=True, nogil=True)
def _in_true_order(points: Singles, candidates: Indices, count: int) -> tuple[Indices, Singles]:
    """Return each row's `count` nearest candidates, and the squared distance to the last."""
    rows = np.zeros((len(points), count), np.intp)
    distances = np.full(rows.shape, np.inf, np.float32)
    for row in range(len(points)):
        for other in candidates[row]:
            insert(distances[row], rows[row], _squared_distance(points[row], points[other]), other)
    return rows, distances[:, -1].copy()


@njit(cache=True, nogil=True)
def _search_again(
    points: Singles, some: Indices, products: Singles, norms: Singles, bounds: Floats, rows: Indices
) -> None:
    """Try every row that the products put within the bound of each of `some` rows."""
    for index, row in enumerate(some):
        distances = np.full(rows.shape[1], np.inf, np.float32)
        for other in range(len(points)):
            rough = norms[row] + norms[other] - 2 * products[index, other]
            if other != row and rough <= bounds[index]:
                insert(distances, rows[row], _squared_distance(points[row], points[other]), other)
                if not distances[-1]:
                    break
