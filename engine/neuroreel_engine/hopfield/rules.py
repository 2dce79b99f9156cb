"""The learning rules. Each turns patterns X, shape (n_patterns, n_units), into an energy."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.energy import (
    EnergyFunction,
    Interaction,
    OverlapEnergy,
    QuadraticEnergy,
)
from neuroreel_engine.hopfield.names import Rule
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States, strips
from neuroreel_engine.hopfield.weights import Factored, Spanned, Weights
from neuroreel_engine.progress import Progress

EPSILON = 2.0**-52
ROUNDING = 1e-10  # of a field of about 1
LOWEST_EXPONENT = -60.0  # e to this power is lost in the rounding of any vote


def hebb(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """W = XᵀX / p, exact: no sum exceeds p · N, and float32 holds whole numbers up to 2²⁴."""
    small = patterns.states.size <= 2**24
    factors = patterns.values if small else patterns.states.astype(np.float64)
    weights = Spanned.by(patterns, factors).cheapest()
    return QuadraticEnergy(weights, patterns.count, field_size=patterns.n_units)


def centered_hebb(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """Hebb's rule, after subtracting the mean of all entries of X."""
    if patterns.uniform:  # centering would leave nothing
        return hebb(patterns, power, progress)
    weights = Factored.of(patterns.states - patterns.states.mean()).cheapest()
    rounding = ROUNDING * patterns.states.size / 100
    return QuadraticEnergy(weights, patterns.count, rounding, field_size=patterns.n_units)


def projection(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """W = X⁺X = QᵀQ, where the rows of Q are an orthonormal basis of the patterns' span."""
    gram: Floats
    if many := patterns.count > patterns.n_units:
        lower, order = _cholesky(patterns.values.T @ patterns.values)
        # XᵀX = L Lᵀ, so the columns of L span what the patterns do, and are fewer.
        rows = lower[order.argsort()].T
        basis, mixing = _orthonormal(rows, gram := rows @ rows.T, progress)
    else:
        basis, mixing = _orthonormal(patterns.states, gram := patterns.likeness(), progress)
    skew = EPSILON * gram.max() * np.abs(mixing).sum(axis=1).max() ** 2  # what rounding may do
    if skew > ROUNDING / 100:  # nearly dependent patterns need a second pass
        weights = Factored.of(_orthonormal(basis, basis @ basis.T, lambda done: progress(1))[0])
    else:
        weights = Factored.of(basis) if many else Spanned.by(patterns, basis, mixing)
    return QuadraticEnergy(weights.cheapest(), rounding=10 * ROUNDING)


def _orthonormal(rows: States | Floats, gram: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Return an orthonormal basis of the rows' span, and the matrix that mixes them into it."""
    lower, order = _cholesky(gram)
    rank, n_units = lower.shape[1], rows.shape[1]
    inverse, _ = lapack.dtrtri(lower[:rank], lower=True)
    basis = np.empty((n_units, rank))  # unit by unit, as `async` updates read it
    for units in strips(rank, n_units):
        progress(units.start / n_units)
        np.matmul(rows[order[:rank], units].astype(np.float64).T, inverse.T, out=basis[units])
    mixing = np.zeros((rank, len(rows)))
    mixing[:, order[:rank]] = inverse
    return basis.T, mixing


def _cholesky(gram: Floats) -> tuple[Floats, Indices]:
    """Return L, shape (n, rank), and an order of the rows and columns in which gram = L Lᵀ."""
    gram = gram.astype(np.float64, order="F")
    negligible = 4 * len(gram) * EPSILON * np.linalg.norm(gram)
    lower, order, rank, _ = lapack.dpstrf(gram, negligible, lower=True, overwrite_a=True)
    return np.tril(lower[:, :rank]), order - 1


def storkey(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """Storkey's rule (1997), which adds a matrix of rank 2 for each pattern x.

    With h = Wx and u = x/2 − h, his update is W ← (1 + 2/N) W + (xuᵀ + uxᵀ) / N off the diagonal.
    Patterns go in groups, so that the weights so far are read once a group, in one product.
    """
    n_units = patterns.n_units
    growth, size = 1 + 2 / n_units, min(32, n_units)
    gains = np.array([0.5, -0.5]) / n_units  # xuᵀ + uxᵀ = ½ (x + u)(x + u)ᵀ − ½ (x − u)(x − u)ᵀ
    nothing = Factored.of(np.empty((0, n_units)))
    weights: Weights = nothing
    for start in range(0, patterns.count, size):
        group = patterns.states[start : start + size].astype(np.float64)
        earlier, added = weights.fields(group), nothing
        if np.abs(earlier).max() > 1e30:  # far past its capacity, the rule diverges
            raise InputError(
                f"Storkey's weights grow without bound after {start:,} of these patterns. "
                'Store fewer, or use the rule "auto".',
                "/rule",
            )
        for index, x in enumerate(group):
            u = x / 2 - growth**index * earlier[index] - added.fields(x[None])[0]
            added = added.grown(growth, Factored.of(np.array([x + u, x - u]), gains))
        weights = weights.grown(growth ** len(group), added).cheapest()
        progress(start / patterns.count)
    return QuadraticEnergy(weights, rounding=ROUNDING)


def dense(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """E = −Σ mⁿ, with m = Xs / N (Krotov and Hopfield 2016)."""
    n_units = patterns.n_units

    def raised(overlaps: Floats, exponent: int) -> Floats:
        # Multiplying is exact for small whole numbers, and far faster than pow.
        result: Floats = overlaps.copy()
        for _ in range(exponent - 1):
            result *= overlaps
        return result

    def energy_changes() -> Floats:
        levels = raised(np.arange(-n_units - 2.0, n_units + 3), power)
        gains: Floats = levels[2:] - levels[:-2]
        return gains

    interaction = Interaction(
        energy=lambda overlaps: -raised(overlaps, power).sum(axis=1) / float(n_units) ** power,
        energy_changes=energy_changes,
    )
    return OverlapEnergy(patterns, interaction)


def exponential(patterns: PatternSet, power: int, progress: Progress) -> EnergyFunction:
    """s ← sign(Xᵀ softmax(Xs)) and E = −logsumexp(Xs)."""

    def votes(overlaps: Floats) -> Floats:
        return _clipped_exp(overlaps - overlaps.max(axis=1, keepdims=True))

    def energy_changes() -> Floats:
        reach = 2 * patterns.n_units + 1
        return _clipped_exp(np.arange(-reach, reach + 1.0))

    def energy(overlaps: Floats) -> Floats:
        energies: Floats = -overlaps.max(axis=1) - np.log(votes(overlaps).sum(axis=1))
        return energies.round(9)

    return OverlapEnergy(patterns, Interaction(energy, energy_changes, relative=True, votes=votes))


def _clipped_exp(exponents: Floats) -> Floats:
    """Return exp of exponents up to 1, without the slow underflow of the very low ones."""
    powers: Floats = np.exp(exponents.clip(LOWEST_EXPONENT, 1))
    return powers


RULES: dict[Rule, Callable[[PatternSet, int, Progress], EnergyFunction]] = {
    "hebb": hebb,
    "centered_hebb": centered_hebb,
    "storkey": storkey,
    "projection": projection,
    "dense": dense,
    "exponential": exponential,
}
