"""Linear maps from a layer of any width to two or three axes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, spread_rows

MOST_ROWS_FITTED = 1500
EXACT_WIDTH = 32  # Principal axes are exact for a layer up to this wide.
BLOCK_ROWS = 256
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Projection:
    """Shows values (n, width) as positions (n, dimensions) along orthonormal or zero axes."""

    center: Floats
    axes: Floats  # (width, dimensions)

    def __call__(self, values: Floats) -> Floats:
        is_large = len(values) > BLOCK_ROWS and len(self.axes) > EXACT_WIDTH
        if is_large and values.dtype != self.axes.dtype:
            # NumPy would convert all the values at once, which takes longer than the product.
            starts = range(0, len(values), BLOCK_ROWS)
            return np.concatenate([self(values[start : start + BLOCK_ROWS]) for start in starts])
        return values @ self.axes - self.center @ self.axes

    @classmethod
    def first_units(cls, width: int, dimensions: int) -> Self:
        return cls(np.zeros(width), np.eye(width, dimensions))

    @classmethod
    def principal(cls, values: Floats, dimensions: int, leading: Floats | None = None) -> Self:
        """Take the axes of most variance, first from within the `leading` directions."""
        center = values.mean(axis=0)
        centered, axes = values - center, np.empty((len(center), 0))
        if leading is not None and leading.size:
            axes = leading @ _principal_axes(centered @ leading)[:, :dimensions]
            centered = centered - centered @ axes @ axes.T
        # QR keeps the axes at right angles even where the data has no variance left to show.
        candidates = np.hstack([axes, _principal_axes(centered), np.eye(len(center), dimensions)])
        return cls(center, np.linalg.qr(candidates[:, :dimensions])[0])

    @classmethod
    def deciding(cls, weights: Floats, values: Floats) -> Self:
        """Flatten the last layer, and keep what an output layer of these weights decides by."""
        if values.shape[1] <= 2:
            return cls.first_units(values.shape[1], 2)
        return cls.principal(values, 2, leading=deciding_directions(weights))

    def aligned(self, values: Floats, earlier: Floats) -> Self:
        """Turn or mirror the axes to match the `earlier` positions (orthogonal Procrustes)."""
        left, _, right = np.linalg.svd(self(values).T @ (earlier - earlier.mean(axis=0)))
        return replace(self, axes=self.axes @ left @ right)

    def swapped(self) -> Self:
        """Exchange the first two axes, which mirrors the picture."""
        return replace(self, axes=self.axes[:, [1, 0, *range(2, self.axes.shape[1])]])

    def variance_shown(self, values: Floats) -> float:
        total = values.var(axis=0).sum()
        return float(min(self(values).var(axis=0).sum() / total, 1)) if total > 0 else 1


def rows_to_fit(n_rows: int) -> Indices:
    """Return enough of the rows to choose a projection by."""
    return spread_rows(n_rows, MOST_ROWS_FITTED)


def deciding_directions(weights: Floats) -> Floats:
    """Return a basis (width, rank) of the directions along which the prediction can change."""
    contrasts = weights if weights.shape[1] == 1 else weights[:, 1:] - weights[:, :1]
    basis, singular_values, _ = np.linalg.svd(contrasts, full_matrices=False)
    return basis[:, singular_values > NEGLIGIBLE * singular_values[0]]


def _principal_axes(centered: Floats) -> Floats:
    width = centered.shape[1]
    if width == 1:
        return np.ones((1, 1))
    scale = max(centered.max(), -centered.min()) or 1  # It keeps the squares within range.
    if width <= EXACT_WIDTH:
        ascending: Floats = np.linalg.eigh(centered.T @ (centered / scale) / scale)[1]
        return ascending[:, ::-1]
    # Subspace iteration costs O(n · width), where the full covariance would cost its square.
    basis = np.random.default_rng(0).standard_normal((width, EXACT_WIDTH))
    for _ in range(2):
        basis = np.linalg.qr(centered.T @ (centered @ basis / scale))[0]
    return basis @ _principal_axes(centered @ basis)
