"""The compiled loops of the updates, and their random numbers.

A random number is a hash of a cue's key, the step and the unit. So a cue runs the same way alone
or in any batch, and any run can be repeated later to see its steps.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices, Singles
from neuroreel_engine.hopfield.states import Keys, Orders, States

_ORDER, _THERMAL_NOISE = 0, 1


@njit(cache=True, nogil=True)
def _random_bits(key: np.uint64, step: int, purpose: int, unit: int) -> np.uint64:
    """Return 32 random bits, by SplitMix64 (Steele, Lea and Flood 2014)."""
    z = key + np.uint64(((2 * step + purpose) << 32) + unit) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z >> np.uint64(32)


@njit(cache=True, nogil=True)
def visiting_orders(keys: Keys, step: int, n_units: int) -> Orders:
    """Return a shuffle of the units for each cue, shape (n_cues, n_units)."""
    orders = np.zeros((len(keys), n_units), np.uint32)
    for cue in range(len(keys)):
        for unit in range(n_units):
            bits = _random_bits(keys[cue], step, _ORDER, unit)
            place = (bits * np.uint64(unit + 1)) >> np.uint64(32)
            orders[cue, unit] = orders[cue, place]
            orders[cue, place] = unit
    return orders


@njit(cache=True, nogil=True)
def noise_seeds(keys: Keys, step: int) -> NDArray[np.uint32]:
    """Return the seed of each cue's thermal noise in this step."""
    seeds = np.empty(len(keys), np.uint32)
    for cue in range(len(keys)):
        seeds[cue] = _random_bits(keys[cue], step, _THERMAL_NOISE, 0)
    return seeds


@njit(inline="always", error_model="numpy")
def logistic_noise(seed: np.uint32, unit: int) -> np.float32:
    """Return log(u / (1 − u)) for a uniform u, in 32-bit arithmetic that vectorizes."""
    u32, f32 = np.uint32, np.float32
    bits = u32(seed + u32(unit) * u32(0x9E3779B9))
    bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x85EBCA6B))  # MurmurHash3's finalizer
    bits = u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))
    draw = f32(np.int32(bits >> u32(9))) + f32(0.5)
    # log(2ᵉ · f) = e log 2 + 2 artanh z, with z = (f − 1) / (f + 1), to within 1e-6.
    odds = f32(draw / (f32(2**23) - draw)).view(np.int32)
    exponent = f32(np.int32((odds >> 23) - 127))
    fraction = np.int32(odds & 0x7FFFFF | 0x3F800000).view(np.float32)
    z = (fraction - f32(1)) / (fraction + f32(1))
    w = z * z
    series = f32(2) + w * (f32(2 / 3) + w * (f32(2 / 5) + w * (f32(2 / 7) + w * f32(2 / 9))))
    return exponent * f32(np.log(2)) + z * series


@njit(cache=True, nogil=True, error_model="numpy")
def thermal_noise(keys: Keys, step: int, scales: Singles, n_units: int) -> Singles:
    """Return logistic noise at each cue's scale, shape (n_cues, n_units)."""
    noise = np.empty((len(keys), n_units), np.float32)
    for cue, seed in enumerate(noise_seeds(keys, step)):
        scale, row = scales[cue], noise[cue]
        for unit in range(n_units):
            row[unit] = scale * logistic_noise(seed, unit)
    return noise


@njit(cache=True, nogil=True)
def count_agreement(states: States, patterns: States, chosen: Indices) -> Indices:
    """Return the dot product of each state with its chosen pattern."""
    sums = np.empty(len(states), np.intp)
    for cue in range(len(states)):
        state, pattern, total = states[cue], patterns[chosen[cue]], np.int32(0)
        for unit in range(len(state)):
            total = np.int32(total + np.int32(state[unit]) * np.int32(pattern[unit]))
        sums[cue] = total
    return sums


class Thresholds(NamedTuple):
    """A unit turns on when its field is above its cue's threshold plus its own thermal noise."""

    per_cue: Floats  # (n_cues,)
    thermal_noise: Singles  # (n_cues, n_units), or empty at temperature 0


@njit(inline="always")
def _next_state(field: float, threshold: float, noise: Singles, unit: int) -> int:
    return 1 if field > threshold + (noise[unit] if len(noise) else 0.0) else -1


@njit(inline="always")
def sign_unless_close(gap: np.float32, margin: np.float32) -> np.int8:
    return np.int8(np.int8(gap > margin) - np.int8(gap < -margin))


@njit(cache=True, nogil=True)
def update_strip(
    inputs: Floats,
    start: int,
    diagonal: Floats,
    states: States,
    thresholds: Thresholds,
    updated: States,
) -> None:
    """Update a strip of units from `start` on, whose `inputs` still include the diagonal."""
    per_cue, thermal_noise = thresholds
    units = slice(start, start + inputs.shape[1])
    self_weights = diagonal[units]
    for cue in range(len(states)):
        given, old, new = inputs[cue], states[cue, units], updated[cue, units]
        threshold, noise = per_cue[cue], thermal_noise[cue, units]
        for unit in range(len(given)):
            field = given[unit] - self_weights[unit] * old[unit]
            new[unit] = _next_state(field, threshold, noise, unit)


@njit(cache=True, nogil=True)
def update_from_estimates(
    estimates: Floats,
    margins: Floats,
    diagonal: Floats,
    thresholds: Floats,
    states: States,
    updated: States,
) -> None:
    """Update all units, but set to 0 those whose field is within its cue's margin of θ."""
    for cue in range(len(states)):
        given, old, new = estimates[cue], states[cue], updated[cue]
        level, margin = np.float32(thresholds[cue]), np.float32(margins[cue])
        for unit in range(len(given)):
            gap = given[unit] - diagonal[unit] * np.float32(old[unit]) - level
            new[unit] = sign_unless_close(gap, margin)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def resolve_doubts(
    amounts: Floats,
    columns: Floats | States,
    diagonal: Floats,
    thresholds: Floats,
    states: States,
    updated: States,
) -> None:
    """Work out in full the field of each unit that is 0 in `updated`."""
    for cue in range(len(states)):
        own = amounts[cue]
        for start in range(0, len(diagonal), 128):  # most runs of units have none, and are skipped
            new, sure = updated[cue, start : start + 128], np.int8(1)
            for place in range(len(new)):
                sure = np.int8(sure & new[place])
            for place in range(0 if sure else len(new)):
                if not new[place]:
                    unit = start + place
                    column, field = columns[unit], -diagonal[unit] * states[cue, unit]
                    for k in range(len(own)):
                        field += column[k] * own[k]
                    new[place] = 1 if field > thresholds[cue] else -1


@njit(cache=True, nogil=True, fastmath={"contract"})
def carry_changes(overlaps: Floats, before: States, after: States, columns: Floats) -> None:
    """Bring the overlaps up to date, at a cost of O(rank) for each unit that changed."""
    changed = np.empty(before.shape[1] + 1, np.uint32)
    for cue in range(len(overlaps)):
        overlap, old, new, count = overlaps[cue], before[cue], after[cue], np.uint32(0)
        for unit in range(len(old)):  # with no branch to guess wrong
            changed[count] = unit
            count = np.uint32(count + (old[unit] != new[unit]))
        for unit in changed[:count]:
            change, column = np.float32(new[unit] - old[unit]), columns[unit]
            for k in range(len(overlap)):
                overlap[k] += change * column[k]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def visit_factored(
    states: States,
    orders: Orders,
    thresholds: Thresholds,
    columns: Floats,
    gains: Floats,
    diagonal: Floats,
    overlaps: Floats,
) -> None:
    """Update units in order. With `overlaps` = gains · (F s) kept current, a visit is O(rank)."""
    per_cue, thermal_noise = thresholds
    for cue in range(len(states)):
        overlap, threshold, noise = overlaps[cue], per_cue[cue], thermal_noise[cue]
        for unit in orders[cue]:
            column = columns[unit]
            field = -diagonal[unit] * states[cue, unit]
            for k in range(len(overlap)):
                field += column[k] * overlap[k]
            new = _next_state(field, threshold, noise, unit)
            change = new - states[cue, unit]
            if change:
                states[cue, unit] = new
                for k in range(len(overlap)):
                    overlap[k] += change * gains[k] * column[k]


@njit(cache=True, nogil=True)
def visit_full(
    states: States, orders: Orders, thresholds: Thresholds, matrix: Floats, fields: Floats
) -> None:
    """Update units in order. With every field kept current, only a flip is O(n_units)."""
    per_cue, thermal_noise = thresholds
    for cue in range(len(states)):
        field, threshold, noise = fields[cue], per_cue[cue], thermal_noise[cue]
        for unit in orders[cue]:
            new = _next_state(field[unit], threshold, noise, unit)
            change = new - states[cue, unit]
            if change:
                states[cue, unit] = new
                row = matrix[unit]
                for other in range(len(field)):
                    field[other] += change * row[other]


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def visit_by_energy(
    states: States,
    orders: Orders,
    columns: States,
    overlaps: Indices,
    energy_changes: Floats,
    relative: bool,
    tolerance: float,
) -> None:
    """Give each unit the sign with the lower energy, where E falls as Σ f(overlap) rises.

    `energy_changes` is a table of f(r + 1) − f(r − 1), for an overlap r without the unit. Its
    middle entry is for r = 0 or, if `relative`, for the largest overlap.
    """
    for cue in range(len(states)):
        overlap = overlaps[cue]
        origin = len(energy_changes) // 2 - (overlap.max() if relative else 0)
        for unit in orders[cue]:
            column, old = columns[unit], np.int64(states[cue, unit])
            vote = size = 0.0
            for k in range(len(overlap)):
                energy_change = energy_changes[np.uint64(origin + overlap[k] - column[k] * old)]
                vote += column[k] * energy_change
                size += abs(energy_change)
            new = 1 if vote > tolerance * size else -1
            if new != old:
                states[cue, unit] = new
                for k in range(len(overlap)):
                    overlap[k] += (new - old) * column[k]
                origin = len(energy_changes) // 2 - (overlap.max() if relative else 0)
