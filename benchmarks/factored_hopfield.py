"""The fastest NumPy that we can write for Hebb's rule: float32, no N × N matrix, all cues at once.

These peers do less than a job does: they work out no energies and name no outcomes.
"""

import numpy as np

from benchmarks.dense_hopfield import MAX_STEPS


def random_patterns(count, units, rng):
    return rng.integers(2, size=(count, units), dtype=np.int8).astype(np.float32) * 2 - 1


def factored_formula(count, units, per_pattern):
    """Draw patterns, add 10% noise, and update the cues that still change."""
    rng = np.random.default_rng(0)
    patterns = random_patterns(count, units, rng)
    states = np.tile(patterns, (per_pattern, 1))
    states *= 1 - 2 * (rng.random(states.shape, np.float32) < 0.1).view(np.int8)
    active, current, before = np.arange(len(states)), states.copy(), states.copy()
    for _ in range(MAX_STEPS):
        updated = np.sign(current @ patterns.T @ patterns - count * current - 0.5)
        states[active] = updated
        going = (updated != current).any(axis=1) & (updated != before).any(axis=1)
        active, before, current = active[going], current[going], updated[going]
        if not len(active):
            break
    return states


def phase_diagram(units, loads, temperatures, cues, steps, trials):
    """Return the mean last overlaps under `async`, shape (load, temperature).

    The trials, temperatures and cues of a load advance together, in one order of visits. Units go
    in blocks, so that nearly all the work is in large products.
    """
    rng, block, rows = np.random.default_rng(0), 25, []
    scales = np.repeat(temperatures, cues).astype(np.float32) * units / 2
    for load in loads:
        count = max(round(load * units), 1)
        columns = random_patterns(trials * units, count, rng).reshape(trials, units, count)
        sources = columns[:, :, np.arange(len(scales)) % cues % count]
        states, overlaps = sources.copy(), columns.mT @ sources
        for _ in range(steps):
            draws = rng.random(states.shape, np.float32) + np.float32(2**-26)
            noise = np.log(draws / (np.float32(1 + 2**-23) - draws)) * scales
            for visited in np.array_split(rng.permutation(units), units // block):
                own, old = columns[:, visited], states[:, visited]
                fields = own @ overlaps - count * old - noise[:, visited]
                weights, changes = own @ own.mT, np.zeros_like(old)
                for place in range(len(visited)):
                    field = fields[:, place] + (weights[:, place, None] @ changes)[:, 0]
                    np.subtract(np.copysign(1, field), old[:, place], out=changes[:, place])
                states[:, visited] = old + changes
                overlaps += own.mT @ changes
        rows.append((states * sources).mean(axis=(0, 1)).reshape(-1, cues).mean(axis=1))
    return np.array(rows)
