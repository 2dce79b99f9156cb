"""What theory expects of Hebb's rule, for random patterns and infinitely many units.

Amit, Gutfreund and Sompolinsky (1985) found that at load α the overlap m of a retrieval state obeys

    m = ⟨tanh((m + σz) / T)⟩    q = ⟨tanh²((m + σz) / T)⟩    σ² = αq / (1 − (1 − q) / T)²

where z is a standard normal variable. The crosstalk σz comes from the other patterns.
"""

from functools import lru_cache

import numpy as np
import scipy  # its submodules are slow to load, and load on first use

from neuroreel_engine.arrays import Floats

HEBB_CAPACITY = 0.138  # patterns per unit, at temperature 0

# tanh(h / T) is the mean of sign(h − Tℓ/2) over a logistic ℓ. Averaging over z first, and then
# over ℓ, gives smooth integrals at any temperature, and even at 0.
_LOGISTIC = np.linspace(-16, 16, 641)
_DENSITY = np.cosh(_LOGISTIC / 2) ** -2 / (np.cosh(_LOGISTIC / 2) ** -2).sum()
_SIGNAL_TO_NOISE = np.geomspace(10, 1.8, 48)  # m / σ


def capacity(temperature: float) -> float:
    """Return the highest load that has a retrieval state."""
    return float(_retrieval_states(temperature)[0][-1])


def retrieval_overlap(load: float, temperature: float) -> float:
    """Return the overlap of the retrieval state, or 0 where there is none."""
    return float(np.interp(load, *_retrieval_states(temperature), right=0))


def glass_temperature(load: Floats) -> Floats:
    """Return the temperature below which the units freeze, though not on a stored pattern."""
    return 1 + np.sqrt(load)


def overlap_after_one_step(load: float, overlap: float) -> float:
    """Return the overlap after one `sync` step at temperature 0, from a cue with this overlap."""
    return float(scipy.special.erf(overlap / np.sqrt(2 * load)))


@lru_cache(maxsize=1024)
def _retrieval_states(temperature: float) -> tuple[Floats, Floats]:
    """Return loads that rise from 0 to the capacity, and the overlap at each.

    For a given m / σ the first equation fixes m, and the others then give the load.
    """
    if temperature >= 1:
        return np.zeros(1), np.zeros(1)
    ratio, thermal = _SIGNAL_TO_NOISE[:, None], temperature / 2 * _LOGISTIC
    m = np.full(len(ratio), min(1, np.sqrt(3 * (1 - temperature))))  # just above the solution
    for _ in range(6):  # Newton's method
        scores = ratio * (1 - thermal / m[:, None])
        density = np.sqrt(2 / np.pi) * np.exp(-(scores**2) / 2) * ratio / m[:, None]
        slope = (density * thermal) @ _DENSITY / m
        m = m - (scipy.special.erf(scores / np.sqrt(2)) @ _DENSITY - m) / (slope - 1)
    response = density @ _DENSITY  # (1 − q) / T
    loads = (m / _SIGNAL_TO_NOISE * (1 - response)) ** 2 / (1 - temperature * response)
    stable = slice(int(loads.argmax()) + 1)
    return np.append(0, loads[stable]), np.append(_overlap_at_no_load(temperature), m[stable])


def _overlap_at_no_load(temperature: float) -> float:
    """Solve m = tanh(m / T) by Newton's method."""
    m = 1.0
    for _ in range(30 if temperature > 1e-3 else 0):
        mean = np.tanh(m / temperature)
        m -= (mean - m) / ((1 - mean**2) / temperature - 1)
    return m
