"""A symmetric weight matrix with a zero diagonal, held as thin factors or in full.

Either form first multiplies a batch of states by its matrix. Those `products` are the costly
part, and they serve both the energies and the next update.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroreel_engine.arrays import Bytes, Floats, Indices
from neuroreel_engine.hopfield import bits, kernels
from neuroreel_engine.hopfield.kernels import Thresholds
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import Orders, States, dot_products, strips

WORTH_COPYING = range(2**14, 2**21)  # sizes of the factors at which a copy in another form pays
MOST_LOOKED_UP = 512  # patterns; with more, rounding to 16 bits leaves too many fields in doubt


@dataclass(frozen=True)
class Factored:
    """W = Fᵀ · diag(gains) · F − diag(diagonal), which is never formed."""

    factors: Floats  # F, (rank, n_units)
    gains: Floats  # (rank,)
    diagonal: Floats  # (n_units,), the diagonal of that product, in float64

    @classmethod
    def of(cls, factors: Floats, gains: Floats | None = None) -> "Factored":
        if gains is None:
            ones = np.ones(len(factors), factors.dtype)
            return cls(factors, ones, np.einsum("ki,ki->i", factors, factors).astype(np.float64))
        return cls(factors, gains, gains @ factors**2)

    def fields(self, values: Floats) -> Floats:
        """Return each unit's input, shape (n_cues, n_units)."""
        return (values @ self.factors.T * self.gains) @ self.factors - self.diagonal * values

    def products(self, states: States) -> Floats:
        """Return the overlaps with the factors, F s, shape (n_cues, rank)."""
        return dot_products(states, self.factors)

    def products_after(self, products: Floats, before: States, after: States) -> Floats:
        """Return the products of `after`, given those of `before`. Late steps change few units."""
        if (
            self.factors.size not in WORTH_COPYING
            or 6 * np.count_nonzero(before != after) > after.size
        ):
            return self.products(after)
        kernels.carry_changes(products := products.copy(), before, after, self._own_columns)
        return products

    def quadratic(self, states: States, products: Floats) -> Floats:
        """Return sᵀ (W + diag(diagonal)) s, shape (n_cues,)."""
        squares: Floats = np.square(products, dtype=np.float64) @ self.gains
        return squares

    def update_all(self, states: States, products: Floats, thresholds: Thresholds) -> States:
        """Update all units at once, in O(rank · n_units) a cue."""
        updated, scaled = np.empty_like(states), products * self.gains
        is_cold, is_double = not thresholds.thermal_noise.size, self.factors.dtype == np.float64
        if is_cold and is_double and self.factors.size in WORTH_COPYING:
            return self._update_from_estimates(states, scaled, thresholds.per_cue)
        for units in strips(*states.shape):
            inputs = scaled @ self.factors[:, units]
            kernels.update_strip(inputs, units.start, self.diagonal, states, thresholds, updated)
        return updated

    def _update_from_estimates(self, states: States, scaled: Floats, thresholds: Floats) -> States:
        """Multiply in float32, which is twice as fast, and bound the error of that."""
        factors, longest_column = self._in_single
        sizes = np.linalg.norm(scaled, axis=1) * longest_column + np.abs(thresholds)
        margins = (len(factors) + 8) * 2.0**-24 * (sizes + np.abs(self.diagonal).max())
        estimates, updated = scaled.astype(np.float32) @ factors, np.empty_like(states)
        diagonal = self.diagonal.astype(np.float32)
        kernels.update_from_estimates(estimates, margins, diagonal, thresholds, states, updated)
        kernels.resolve_doubts(scaled, self._columns, self.diagonal, thresholds, states, updated)
        return updated

    def update_in_order(
        self, states: States, products: Floats, orders: Orders, thresholds: Thresholds
    ) -> None:
        """Update the units in place, one at a time."""
        gains = self.gains.astype(np.float64)
        kernels.visit_factored(
            states, orders, thresholds, self._columns, gains, self.diagonal, products * gains
        )

    def block_sums(self, starts: Indices) -> Floats:
        """Sum the weights between the blocks of units that begin at `starts`."""
        pooled = np.add.reduceat(self.factors, starts, axis=1, dtype=np.float64)
        cleared = np.add.reduceat(self.diagonal, starts)
        sums: Floats = (pooled.T * self.gains) @ pooled - np.diag(cleared)
        return sums

    def grown(self, growth: float, added: "Factored") -> "Factored":
        """Return growth · W + added."""
        return Factored(
            np.concatenate([self.factors, added.factors]),
            np.concatenate([growth * self.gains, added.gains]),
            growth * self.diagonal + added.diagonal,
        )

    def matrix(self) -> Floats:
        # An array times its own transpose takes half the work.
        scaled = self.factors if (self.gains == 1).all() else self.factors * self.gains[:, None]
        matrix: Floats = scaled.T @ self.factors
        np.fill_diagonal(matrix, 0)
        return matrix

    def cheapest(self) -> "Weights":
        """Form W once two thin products would cost more than one square one."""
        rank, n_units = self.factors.shape
        return Full(self.matrix()) if 2 * rank > n_units else self

    @cached_property
    def _in_single(self) -> tuple[Floats, float]:
        return self.factors.astype(np.float32), float(np.linalg.norm(self.factors, axis=0).max())

    @cached_property
    def _own_columns(self) -> Floats:
        return np.ascontiguousarray(self.factors.T)

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.factors.T, np.float64)


@dataclass(frozen=True)
class Spanned(Factored):
    """The factors are sums of the patterns, F = mixing · X, so both products can work on bits."""

    patterns: PatternSet
    mixing: Floats | None  # (rank, n_patterns), or None if the factors are the patterns

    @classmethod
    def by(cls, patterns: PatternSet, factors: Floats, mixing: Floats | None = None) -> "Spanned":
        return cls(**vars(Factored.of(factors)), patterns=patterns, mixing=mixing)

    def products(self, states: States) -> Floats:
        overlaps = self.patterns.overlaps(states)
        return overlaps if self.mixing is None else overlaps @ self.mixing.T

    def products_after(self, products: Floats, before: States, after: States) -> Floats:
        return self.products(after)

    def update_all(self, states: States, products: Floats, thresholds: Thresholds) -> States:
        if thresholds.thermal_noise.size or self.patterns.count > MOST_LOOKED_UP:
            return super().update_all(states, products, thresholds)
        amounts = products.astype(np.float64) if self.mixing is None else products @ self.mixing
        given = self.diagonal, thresholds.per_cue
        updated = bits.update_by_look_up(states, amounts, self._codes, *given)
        if not updated.all():
            kernels.resolve_doubts(amounts, self.patterns.columns, *given, states, updated)
        return updated

    @cached_property
    def _codes(self) -> Bytes:
        return bits.as_codes(self.patterns.states)


@dataclass(frozen=True)
class Full:
    """W itself."""

    weights: Floats  # (n_units, n_units)

    @property
    def diagonal(self) -> Floats:
        return np.zeros(len(self.weights))

    def fields(self, values: Floats) -> Floats:
        return values @ self.weights

    def products(self, states: States) -> Floats:
        """Return the fields themselves."""
        return self.fields(states.astype(self.weights.dtype))

    def products_after(self, products: Floats, before: States, after: States) -> Floats:
        return self.products(after)

    def quadratic(self, states: States, products: Floats) -> Floats:
        sums: Floats = np.einsum("ci,ci->c", states, products, dtype=np.float64)
        return sums

    def update_all(self, states: States, products: Floats, thresholds: Thresholds) -> States:
        kernels.update_strip(
            products, 0, self.diagonal, states, thresholds, updated := np.empty_like(states)
        )
        return updated

    def update_in_order(
        self, states: States, products: Floats, orders: Orders, thresholds: Thresholds
    ) -> None:
        kernels.visit_full(states, orders, thresholds, self._in_double, products.astype(np.float64))

    def block_sums(self, starts: Indices) -> Floats:
        rows = np.add.reduceat(self.weights, starts, axis=1, dtype=np.float64)
        return np.add.reduceat(rows, starts, axis=0)

    def grown(self, growth: float, added: Factored) -> "Full":
        weights = added.matrix()
        weights += growth * self.weights
        # Storkey's rule would magnify any asymmetry that rounding leaves.
        return Full((weights + weights.T) / 2)

    def matrix(self) -> Floats:
        return self.weights.copy()

    def cheapest(self) -> "Full":
        return self

    @cached_property
    def _in_double(self) -> Floats:
        return np.ascontiguousarray(self.weights, np.float64)


Weights = Factored | Full
