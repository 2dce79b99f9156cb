"""The compiled loops of the continuous rule."""

import math

import numpy as np
from numba import njit

from neuroreel_engine.arrays import Bytes, Floats, Indices, Singles

SCALES = np.array([0.01, 0.05, 0.25])  # the values of b in the robust similarity
TOLERANCE = np.float32(1.001 / 255)  # a value this near to another counts as the same

# A value's likelihood is (e^(−|d|/b) + 2b) / 4b. The loops multiply the brackets into _WIDTH
# products for each b, and take one logarithm at the end. A float32 holds _DEPTH such factors.
_WIDTH, _DEPTH = 256, 20
_FLOORS = (2 * SCALES).astype(np.float32)
_BEST_LOGS = np.log((1 + 2 * SCALES) / (4 * SCALES))
_BEST_BRACKETS = np.log((1 + _FLOORS).astype(np.float64))
# (e^(−d) − 1) / d on [0, 1] as a polynomial, since a call to exp would not vectorize.
_SLOPE = (
    np.polynomial.Chebyshev.interpolate(lambda d: np.expm1(-d) / d, 4, (0, 1))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)
# The log-likelihood is convex in |d|, so a straight line from 1 to NEAR levels of 255 lies above
# it. Rounding to bytes may add one level to a difference, and the exact sums are rounded too.
NEAR = 21
_FAR_LOGS = np.log(np.exp(-(NEAR - 1) / 255 / SCALES) / (4 * SCALES) + 0.5) + 1e-4
_STRIP = 2048  # values, few enough for their sums to fit a narrow type
_SAMPLED = 32  # One strip in so many is enough to guess the best picture.
_REORDER = {"reassoc", "contract", "nsz"}  # all that vectorizing needs; NaN keeps its meaning


@njit(cache=True, nogil=True)
def round_to_bytes(values: Singles, levels: Bytes) -> None:
    """NaN becomes 0."""
    for i in range(len(values)):
        value = values[i] if values[i] > np.float32(0) else np.float32(0)
        levels[i] = np.int32(value * np.float32(255) + np.float32(0.5))


@njit(cache=True, nogil=True)
def replace_pixels(picture: Singles, chosen: Indices, others: Bytes) -> None:
    """Both pictures have a row for each pixel."""
    for pixel in chosen:
        for channel in range(picture.shape[1]):
            picture[pixel, channel] = np.float32(others[pixel, channel]) / np.float32(255)


@njit(cache=True, nogil=True)
def robust_similarities(
    means: Floats,
    state: Singles,
    stored: Singles,
    levels: Bytes,
    reaches: Bytes,
    rounded: Bytes,
    n_visible: int,
    margin: float,
    same: int,
) -> None:
    """Fill in the mean log-likelihood of the state's visible values, under each stored picture.

    A picture gets −∞ if a quick pass shows that it is more than `margin` below the best. That pass
    reads the state's `levels` and the `rounded` pictures. `reaches` is NEAR for a visible value,
    or else 0. `same` is the position of a picture that the state is, or else −1.
    """
    work = np.empty((len(SCALES) + 1, _WIDTH), np.float32)
    first, most = same, -1
    for picture in range(len(stored) if same < 0 else 0):
        nearness = _nearness(levels, reaches, rounded[picture], 0.0, np.intp(_SAMPLED))
        if nearness > most:
            first, most = picture, nearness
    best = _mean_log(state, stored[first], n_visible, work) if same < 0 else _BEST_LOGS[0]
    means[first] = best
    for picture in range(len(stored)):
        if picture == first:
            continue
        needed = np.inf
        for scale in range(len(SCALES)):
            share = (best - margin - _FAR_LOGS[scale]) / (_BEST_LOGS[scale] - _FAR_LOGS[scale])
            needed = min(needed, share * n_visible * (NEAR - 1))
        if needed > 0 and _nearness(levels, reaches, rounded[picture], needed, np.intp(1)) < needed:
            means[picture] = -np.inf
        else:
            means[picture] = _mean_log(state, stored[picture], n_visible, work)
            best = max(best, means[picture])


@njit(cache=True, nogil=True)
def _nearness(levels: Bytes, reaches: Bytes, picture: Bytes, needed: float, every: np.intp) -> int:
    """Return Σ max(reach − |d|, 0), or an upper bound once that is below `needed`.

    Only one strip in `every` is read.
    """
    most = NEAR * len(levels)
    for start in range(0, len(levels), _STRIP * every):
        if most < needed:
            break
        seen, kept = levels[start : start + _STRIP], picture[start : start + _STRIP]
        reach, part = reaches[start : start + _STRIP], np.uint16(0)
        for i in range(len(seen)):
            # The casts keep the vectors in bytes.
            d = np.uint8(max(seen[i], kept[i]) - min(seen[i], kept[i]))
            part = np.uint16(part + np.uint8(reach[i] - min(reach[i], d)))
        most -= NEAR * len(seen) - int(np.int64(part))
    return most


@njit(cache=True, nogil=True, fastmath=_REORDER)
def _mean_log(state: Singles, picture: Singles, n_visible: int, work: Singles) -> float:
    """Return the mean log-likelihood for the best b."""
    narrow, medium, wide, decay = work[0], work[1], work[2], work[3]
    for i in range(_WIDTH):
        narrow[i] = medium[i] = wide[i] = 1
    twos = 0, 0, 0
    for block in range(0, len(state), _WIDTH * _DEPTH):
        for start in range(block, min(block + _WIDTH * _DEPTH, len(state)), _WIDTH):
            seen, kept = state[start : start + _WIDTH], picture[start : start + _WIDTH]
            # In one long loop the processor would wait for each product in turn.
            for i in range(len(seen)):
                d = abs(seen[i] - kept[i])
                d = d if d > np.float32(0) else np.float32(0)  # a hidden value counts as a match
                slope = (((_SLOPE[4] * d + _SLOPE[3]) * d + _SLOPE[2]) * d + _SLOPE[1]) * d
                decay[i] = (slope + _SLOPE[0]) * d + np.float32(1)
            for i in range(len(seen)):
                e = decay[i] * decay[i]
                e *= e  # e^(−d / 0.25). Each narrower b is a fifth power of the one before.
                wide[i] *= e + _FLOORS[2]
                decay[i] = (e * e) * (e * e) * e
            for i in range(len(seen)):
                e = decay[i]
                medium[i] *= e + _FLOORS[1]
                e = e if e > np.float32(0.01) else np.float32(0.01)  # tiny floats are slow
                narrow[i] *= (e * e) * (e * e) * e + _FLOORS[0]
        twos = (
            twos[0] + _take_twos(narrow),
            twos[1] + _take_twos(medium),
            twos[2] + _take_twos(wide),
        )
    best = -np.inf
    for scale in range(len(SCALES)):
        rest = 1.0
        for i in range(_WIDTH):
            rest *= work[scale, i]
        # A match loses nothing, so the hidden values drop out.
        loss = len(state) * _BEST_BRACKETS[scale] - math.log(rest) - twos[scale] * math.log(2)
        best = max(best, _BEST_LOGS[scale] - loss / n_visible)
    return best


@njit(cache=True, nogil=True)
def _take_twos(products: Singles) -> int:
    """Bring each number into [1, 2) by clearing its exponent, and return the sum of those."""
    bits, total = products.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        total = np.int32(total + (bits[i] >> 23) - 127)
        bits[i] = bits[i] & 0x7FFFFF | 127 << 23
    return int(total)


@njit(cache=True, nogil=True, fastmath=_REORDER)
def compare(state: Singles, picture: Singles) -> tuple[int, float, float]:
    """Return how many visible values are wrong, their Σ|d|, and the correlation of the two."""
    totals, zero, one = np.zeros(8), np.float32(0), np.float32(1)
    origin = picture[0]  # Sums of squares about a near value keep their precision.
    for start in range(0, len(state), _STRIP):
        seen, kept = state[start : start + _STRIP], picture[start : start + _STRIP]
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
def distances(state: Singles, stored: Singles) -> Floats:
    """Return Σ|d| from the state to each stored picture."""
    totals = np.zeros(len(stored))
    for picture in range(len(stored)):
        total = 0.0
        for i in range(len(state)):
            total += abs(state[i] - stored[picture, i])
        totals[picture] = total
    return totals
