"""The rules and updates written out literally, in exact fractions, for small memories."""

from fractions import Fraction
from itertools import permutations

import numpy as np


def weights(patterns, rule):
    X = np.array(patterns).astype(object) * Fraction(1)
    count, n = X.shape
    if rule == "storkey":
        W = np.full((n, n), Fraction(0))
        for x in X:
            # h[i, j] sums w[i, k] x[k] over k ≠ i, j. The diagonal of W is 0 already.
            h = (W @ x)[:, None] - W * x
            for i, j in permutations(range(n), 2):
                W[i, j] += (x[i] * x[j] - x[i] * h[j, i] - h[i, j] * x[j]) / n
    elif rule == "projection":
        W = np.full((n, n), Fraction(0))
        for x in X:  # Gram–Schmidt
            rest = x - W @ x
            if rest.any():
                W += np.outer(rest, rest) / (rest @ rest)
    else:
        if rule == "centered_hebb" and len(set(X.flat)) > 1:
            X = X - X.sum() / X.size
        W = X.T @ X / count
    np.fill_diagonal(W, Fraction(0))
    return W


class Memory:
    def __init__(self, patterns, rule, threshold=0, power=3):
        self.X, self.rule, self.power = np.array(patterns, int), rule, power
        self.threshold = Fraction(str(threshold))
        self.W = None if rule in ("dense", "exponential") else weights(patterns, rule)

    def energy(self, state):
        if self.W is not None:
            return -(state @ self.W @ state) / 2 + self.threshold * int(state.sum())
        overlaps = (self.X @ state).tolist()
        if self.rule == "dense":
            return -sum(Fraction(m, len(state)) ** self.power for m in overlaps)
        return -np.logaddexp.reduce(sorted(overlaps))

    def sync(self, state):
        if self.W is not None:
            return np.where(self.W @ state > self.threshold, 1, -1)
        if self.rule == "dense":
            return np.array([self.visit(state, [unit])[unit] for unit in range(len(state))])
        votes = [Fraction(np.e) ** m for m in (self.X @ state).tolist()]
        return np.where(np.array(votes, object) @ self.X > 0, 1, -1)

    def visit(self, state, order):
        state = state.copy()
        for unit in order:
            if self.W is not None:
                state[unit] = 1 if self.W[unit] @ state > self.threshold else -1
            else:
                on, off = state.copy(), state.copy()
                on[unit], off[unit] = 1, -1
                state[unit] = 1 if self.energy(on) < self.energy(off) else -1
        return state
