"""The compiled loops of the continuous rule."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Row = NDArray[np.float32]
Bytes = NDArray[np.uint8]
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
# The log of a factor is convex in |d|, so a straight line from 1 to _NEAR levels of 255 lies above
# it. Rounding to bytes may add one level to a difference.
_NEAR = 21
_FAR_LOGS = np.log1p(np.exp(-(_NEAR - 1) / 255 / SCALES) / (2 * SCALES))
_REORDER = {"reassoc", "contract", "nsz"}  # all that vectorizing needs; NaN keeps its meaning


@njit(cache=True, nogil=True)
def robust_similarities(state: Row, stored: Row, rounded: Bytes, beta: float, same: int) -> Sums:
    """Return the mean log-likelihood of the state's visible values, under each stored picture.

    A quick pass over the `rounded` pictures gives each an upper bound. One whose weight must then
    be negligible gets −∞. `same` is the position of a picture that the state is, or else −1.
    """
    if same < 0:
        levels, reaches, n_visible = _as_bytes(state)
    else:
        levels, reaches, n_visible = rounded[same], np.full(len(state), _NEAR, np.uint8), len(state)
    if not n_visible:
        return np.zeros(len(stored))
    best, bounds = 0.0 if same < 0 else _BEST_LOGS[0], np.zeros(len(stored))
    slopes = (_BEST_LOGS - _FAR_LOGS) / (n_visible * (_NEAR - 1))
    starts = _FAR_LOGS + 1e-4  # the exact sums are rounded too
    needed = ((best - NEGLIGIBLE / beta - starts) / slopes).min()
    for picture in range(len(stored)):
        nearness = _nearness(levels, reaches, rounded[picture], needed)
        for scale in range(len(SCALES)):
            bounds[picture] = max(bounds[picture], starts[scale] + slopes[scale] * nearness)
    means = np.full(len(stored), -np.inf)
    for picture in np.argsort(-bounds):
        if bounds[picture] < best - NEGLIGIBLE / beta:
            break
        is_same = picture == same
        means[picture] = _BEST_LOGS[0] if is_same else _log_sum(state, stored[picture]) / n_visible
        best = max(best, means[picture])
    similarities: Sums = means - math.log(2)
    return similarities


@njit(cache=True, nogil=True)
def round_to_bytes(values: Row) -> Bytes:
    levels = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        levels[i] = np.int32(values[i] * np.float32(255) + np.float32(0.5))
    return levels


@njit(cache=True, nogil=True)
def replace_pixels(picture: Row, chosen: NDArray[np.intp], others: Bytes) -> None:
    """Both pictures have a row for each pixel."""
    for pixel in chosen:
        for channel in range(picture.shape[1]):
            picture[pixel, channel] = np.float32(others[pixel, channel]) / np.float32(255)


@njit(cache=True, nogil=True)
def _as_bytes(state: Row) -> tuple[Bytes, Bytes, int]:
    """Return the rounded values, _NEAR for each visible one or else 0, and how many show."""
    levels, reaches, count = np.empty(len(state), np.uint8), np.empty(len(state), np.uint8), 0
    for i in range(len(state)):
        shown = state[i] == state[i]
        value = state[i] if shown else np.float32(0)
        levels[i] = np.int32(value * np.float32(255) + np.float32(0.5))
        reaches[i] = _NEAR if shown else 0
        count += shown
    return levels, reaches, count


@njit(cache=True, nogil=True)
def _nearness(levels: Bytes, reaches: Bytes, picture: Bytes, needed: float) -> int:
    """Return Σ max(reach − |d|, 0), or an upper bound once that is below `needed`."""
    most = _NEAR * len(levels)
    for start in range(0, len(levels), 2048):
        if most < needed:
            break
        seen, kept = levels[start : start + 2048], picture[start : start + 2048]
        reach, part = reaches[start : start + 2048], np.uint16(0)
        for i in range(len(seen)):
            # The casts keep the vectors in bytes.
            d = np.uint8(max(seen[i], kept[i]) - min(seen[i], kept[i]))
            part = np.uint16(part + np.uint8(reach[i] - min(reach[i], d)))
        most -= _NEAR * len(seen) - int(np.int64(part))
    return most


@njit(cache=True, nogil=True, fastmath=_REORDER)
def _log_sum(state: Row, picture: Row) -> float:
    """Return Σ log(1 + e^(−|d|/b) / 2b) for the best b."""
    sums = np.full(len(SCALES), -len(state) * math.log(np.float64(_FLOOR)))
    for start in range(0, len(state), _CHUNK):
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
        sums[0] += math.log(narrow)
        sums[1] += math.log(medium)
        sums[2] += math.log(wide)
    return float(sums.max())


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
