"""Approximations of NumPy's and SciPy's functions that work on a whole `Vector` at once.

The C library's functions take one number at a time, which would cost more than all the rest of
a training step. The activation functions that are built from these are within 1e-6 of the true
ones, apart from float32's own rounding of large values.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

# Exponents are clipped to ±30. e^−30 is almost 0, but even its square is no slow, denormal float.
EXP_RANGE = 30


def _polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    """Return c₀ + c₁x + c₂x² + …, by Horner's rule."""
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _clip(x: Any, bound: float) -> Any:
    return np.minimum(np.maximum(x, -bound), bound)


def _reduce(x: Any, period: float) -> tuple[Any, Any]:
    """Return the nearest whole number n of periods, and the remainder x − n · period."""
    n = (x * (1 / period)).call("rint")
    head = round(period * 64) / 64  # So few bits that n · head is exact.
    return n, x - n * head - n * (period - head)


def _exp(x: Any) -> Any:
    n, remainder = _reduce(_clip(x, EXP_RANGE), math.log(2))
    return n.power_of_two() * _polynomial(remainder, [1 / math.factorial(k) for k in range(7)])


def _tanh(x: Any) -> Any:
    """A ratio of polynomials, fitted to the least worst error. It reaches 1 at the clip."""
    x = _clip(x, 8.1594)
    above = _polynomial(x * x, [1, 0.13380307, 3.4947458e-3, 2.0595875e-5, 1.3337761e-8])
    below = _polynomial(x * x, [1, 0.46713623, 2.5873745e-2, 3.284284e-4, 7.7693386e-7])
    return x * above / below


def _log1p(x: Any) -> Any:
    """Return log(1 + x) = 2 artanh(x / (2 + x)), for x from 0 to 1."""
    s = x / (2 + x)
    return s * _polynomial(s * s, [2 / k for k in range(1, 15, 2)])


def _half_angle(x: Any, first_power: int) -> Any:
    """Sum the Taylor series of cos(x/2) or sin(x/2), whose first powers are 0 and 1."""
    # The clip only matters once x is too large for float32 to tell its phase.
    half = _clip(0.5 * _reduce(x, 2 * math.pi)[1], 1.6)
    series = _polynomial(
        half * half, [(-1) ** k / math.factorial(2 * k + first_power) for k in range(7)]
    )
    return half * series if first_power else series


def _cos(x: Any) -> Any:
    sine = _half_angle(x, 1)
    return 1 - 2 * sine * sine


def _normal_cdf(x: Any) -> Any:
    """Formula 26.2.17 of Abramowitz and Stegun's Handbook of Mathematical Functions."""
    t = 1 / (1 + 0.2316419 * abs(x))
    series = _polynomial(t, [0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429])
    tail = _exp(-0.5 * x * x) * (2 * math.pi) ** -0.5 * t * series
    return x.if_below(0, tail, 1 - tail)


APPROXIMATIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.maximum: lambda x, y: x.if_below(y, y, x),
    np.minimum: lambda x, y: y.if_below(x, y, x),
    np.heaviside: lambda x, at_zero: x.if_below(0, 0, (-x).if_below(0, 1, at_zero)),
    np.sign: lambda x: x.if_below(0, -1, (-x).if_below(0, 1, 0)),
    np.sqrt: lambda x: x.call("sqrt"),
    np.exp: _exp,
    np.log1p: _log1p,
    np.tanh: _tanh,
    np.sin: lambda x: 2 * _half_angle(x, 1) * _half_angle(x, 0),
    np.cos: _cos,
    expit: lambda x: 1 / (1 + _exp(-x)),
    ndtr: _normal_cdf,
}
