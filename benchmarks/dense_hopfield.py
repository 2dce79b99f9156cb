"""Hopfield memories as people write them with NumPy: a float64 N × N matrix.

These peers do less than a job does: they work out no energies and name no outcomes.
"""

import numpy as np

MAX_STEPS = 100


def weights(patterns, rule):
    count, units = patterns.shape
    if rule == "storkey":
        matrix = np.zeros((units, units))
        for x in patterns:
            h = matrix @ x
            matrix *= 1 + 2 / units
            matrix += np.column_stack([x - h, -x]) / units @ np.array([x, h])
            np.fill_diagonal(matrix, 0)
    elif rule == "projection":
        matrix = np.linalg.pinv(patterns) @ patterns
    else:
        centered = patterns - patterns.mean() if rule == "centered_hebb" else patterns
        matrix = centered.T @ centered / count
    np.fill_diagonal(matrix, 0)
    return matrix


def field_function(patterns, rule):
    """Return the function from states (one, or a row for each) to the units' inputs."""
    if rule == "dense":
        return lambda states: (states @ patterns.T / patterns.shape[1]) ** 2 @ patterns
    if rule == "exponential":

        def fields(states):
            overlaps = states @ patterns.T
            return np.exp(overlaps - overlaps.max(axis=-1, keepdims=True)) @ patterns

        return fields
    matrix = weights(patterns, rule)
    return lambda states: states @ matrix


def one_cue_at_a_time(patterns, cues, rule):
    fields, results = field_function(patterns, rule), []
    for state in cues:
        before = state
        for _ in range(MAX_STEPS):
            updated = np.where(fields(state) > 0, 1.0, -1.0)
            if np.array_equal(updated, state) or np.array_equal(updated, before):
                break
            before, state = state, updated
        results.append(state)
    return np.array(results)


def all_cues_at_once(patterns, cues, rule):
    return settled(field_function(patterns, rule), cues)


def settled(fields, cues, threshold=0):
    states, before, active = cues.copy(), cues, np.arange(len(cues))
    for _ in range(MAX_STEPS):
        current = states[active]
        states[active] = updated = np.where(fields(current) > threshold, 1.0, -1.0)
        going = (updated != current).any(axis=1) & (updated != before).any(axis=1)
        active, before = active[going], current[going]
        if not len(active):
            break
    return states


def one_unit_at_a_time(patterns, cues, rule):
    rng, states = np.random.default_rng(0), cues.copy()
    matrix = None if rule in ("dense", "exponential") else weights(patterns, rule)
    columns = patterns.T.copy()
    for state in states:
        overlaps = patterns @ state
        for _ in range(MAX_STEPS):
            before = state.copy()
            for unit in rng.permutation(len(state)).tolist():
                if matrix is not None:
                    state[unit] = 1.0 if matrix[unit].dot(state) > 0 else -1.0
                    continue
                rest = overlaps - columns[unit] * state[unit]
                votes = 3 * rest * rest + 1 if rule == "dense" else np.exp(rest - rest.max())
                state[unit] = 1.0 if columns[unit].dot(votes) > 0 else -1.0
                overlaps = rest + columns[unit] * state[unit]
            if np.array_equal(state, before):
                break
    return states
