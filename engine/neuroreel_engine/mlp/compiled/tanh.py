"""tanh in float64. Without AVX-512, NumPy's takes longer than all the rest of a small network."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats

LEVEL = 20.0  # From here on, tanh rounds to 1.
HALVINGS = 7
SERIES = tuple(1 / math.factorial(k) for k in range(12, 0, -1))  # Of eᵗ − 1, highest power first.


def tanh(z: Floats) -> Floats:
    """Agrees with `np.tanh` to 15 digits."""
    y = np.empty(z.shape)
    _fill(np.asarray(z, np.float64).ravel(), y.ravel())
    return y


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _fill(z: NDArray[np.float64], y: NDArray[np.float64]) -> None:
    """tanh |z| = −m / (m + 2), where m = e^(−2|z|) − 1. With no call in it, the loop is SIMD."""
    for i in range(len(z)):
        t = (LEVEL if abs(z[i]) > LEVEL else abs(z[i])) * (-2 / 2**HALVINGS)
        m = 0.0
        for coefficient in SERIES:
            m = m * t + coefficient
        m *= t
        for _ in range(HALVINGS):
            m = m * m + 2 * m  # e²ᵗ − 1, from eᵗ − 1
        y[i] = math.copysign(m / (m + 2), z[i])
