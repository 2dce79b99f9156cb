"""The compiled loops of the continuous rule."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Row = NDArray[np.float32]
Sums = NDArray[np.float64]

SCALES = np.array([0.01, 0.05, 0.25])  # the values of b in the robust similarity
TOLERANCE = np.float32(1.001 / 255)  # a value this near to another counts as the same
NEGLIGIBLE = 28  # a weight below e⁻²⁸ of the largest counts as 0

# A value's likelihood is ½ (1 + e^(−|d|/b) / 2b). The loops leave the ½ out, and multiply CHUNK
# factors before they take one logarithm. Dividing each by MIDDLE keeps the product in range.
_CHUNK = 256
_BEST_LOGS = np.log1p(1 / (2 * SCALES))
_MIDDLE = 7.0
_FLOOR = np.float32(1 / _MIDDLE)
_PEAKS = (1 / (2 * SCALES * _MIDDLE)).astype(np.float32)
# (e^(−d) − 1) / d on [0, 1] as a polynomial, since a call to exp would not vectorize.
_SLOPE = (
    np.polynomial.Chebyshev.interpolate(lambda d: np.expm1(-d) / d, 4, (0, 1))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)
_PARTS = 32
_REORDER = {"reassoc", "contract", "nsz"}  # all that vectorizing needs; NaN keeps its meaning


@njit(cache=True, nogil=True)
def robust_similarities(state: Row, stored: Row, beta: float) -> Sums:
    """Return the mean log-likelihood of the state's visible values, under each stored picture.

    The values are summed in parts, each spread over the whole picture. A picture gets −∞ as soon
    as its weight would be negligible even if all its remaining values matched.
    """
    run = _CHUNK * max(len(state) // (_CHUNK * _PARTS * 8), 1)
    n_parts = min(_PARTS, -(-len(state) // run))
    visible = np.zeros(n_parts)
    for index, start in enumerate(range(0, len(state), run)):
        visible[index % n_parts] += _count_visible(state[start : start + run])
    if not visible.any():
        return np.zeros(len(stored))
    parts, n_visible = np.flatnonzero(visible), visible.sum()
    sums, leads = np.zeros((len(stored), len(SCALES))), np.empty(len(stored))
    for picture in range(len(stored)):
        _add_part(state, stored[picture], parts[0], run, sums[picture])
        leads[picture] = sums[picture].max()
    totals, best, margin = np.full(len(stored), -np.inf), 0.0, NEGLIGIBLE * n_visible / beta
    for picture in np.argsort(-leads):
        own, remaining = sums[picture], n_visible - visible[parts[0]]
        for part in parts[1:]:
            if _highest_possible(own, remaining) < best - margin:
                break
            _add_part(state, stored[picture], part, run, own)
            remaining -= visible[part]
        if not remaining:
            totals[picture] = own.max()
            best = max(best, totals[picture])
    similarities: Sums = totals / n_visible - math.log(2)
    return similarities


@njit(cache=True, nogil=True)
def _highest_possible(sums: Sums, remaining: float) -> float:
    highest = 0.0
    for scale in range(len(SCALES)):
        highest = max(highest, sums[scale] + remaining * _BEST_LOGS[scale])
    return highest


@njit(cache=True, nogil=True)
def _count_visible(values: Row) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] == values[i]
    return count


@njit(cache=True, nogil=True, fastmath=_REORDER)
def _add_part(state: Row, picture: Row, part: int, run: int, sums: Sums) -> None:
    for first in range(part * run, len(state), _PARTS * run):
        for start in range(first, min(first + run, len(state)), _CHUNK):
            seen, kept = state[start : start + _CHUNK], picture[start : start + _CHUNK]
            narrow = medium = wide = 1.0
            for i in range(len(seen)):
                d = abs(seen[i] - kept[i])
                slope = (((_SLOPE[4] * d + _SLOPE[3]) * d + _SLOPE[2]) * d + _SLOPE[1]) * d
                e = (slope + _SLOPE[0]) * d + np.float32(1)
                e = e if d == d else np.float32(0)  # a hidden value's factor is 1
                e = (e * e) * (e * e)  # e^(−d / 0.25). Each narrower b is a fifth power of this.
                wide *= _PEAKS[2] * e + _FLOOR
                e = (e * e) * (e * e) * e
                medium *= _PEAKS[1] * e + _FLOOR
                e = e if e > np.float32(0.01) else np.float32(0)  # tiny floats are slow
                narrow *= _PEAKS[0] * ((e * e) * (e * e) * e) + _FLOOR
            restored = -len(seen) * math.log(np.float64(_FLOOR))
            sums[0] += math.log(narrow) + restored
            sums[1] += math.log(medium) + restored
            sums[2] += math.log(wide) + restored


@njit(cache=True, nogil=True, fastmath=_REORDER)
def compare(state: Row, picture: Row) -> tuple[int, float, float]:
    """Return how many visible values are wrong, their Σ|d|, and the correlation of the two."""
    totals, zero, one = np.zeros(8), np.float32(0), np.float32(1)
    origin = picture[0]  # Sums of squares about a near value keep their precision.
    for start in range(0, len(state), 4 * _CHUNK):
        seen, kept = state[start : start + 4 * _CHUNK], picture[start : start + 4 * _CHUNK]
        count = wrong = distance = x = y = xx = yy = xy = zero
        for i in range(len(seen)):
            shown = seen[i] == seen[i]
            a, b = seen[i] - origin if shown else zero, kept[i] - origin if shown else zero
            count += one if shown else zero
            wrong += one if abs(a - b) > TOLERANCE else zero
            distance += abs(a - b)
            x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
        for place, value in enumerate((count, wrong, distance, x, y, xx, yy, xy)):
            totals[place] += value
    n, n_wrong, total_distance, sx, sy, sxx, syy, sxy = totals
    spreads = (n * sxx - sx * sx) * (n * syy - sy * sy)
    # A blank picture has no correlation. It gets 1 where the two are the same.
    is_same = 1 if n and not n_wrong else 0
    overlap = (n * sxy - sx * sy) / math.sqrt(spreads) if spreads > 0 else float(is_same)
    return int(n_wrong), total_distance, min(max(overlap, -1.0), 1.0)


@njit(cache=True, nogil=True, fastmath=_REORDER)
def distances(state: Row, stored: Row) -> Sums:
    """Return Σ|d| from the state to each stored picture."""
    totals = np.zeros(len(stored))
    for picture in range(len(stored)):
        total = 0.0
        for i in range(len(state)):
            total += abs(state[i] - stored[picture, i])
        totals[picture] = total
    return totals
