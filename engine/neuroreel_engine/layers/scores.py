"""How well a network's predictions fit their targets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LOWEST_R2 = -1e100  # JSON has no infinity.


def r_squared(targets: NDArray[Any], predictions: NDArray[Any]) -> float | None:
    """Return the share of the targets' variance that is explained, or None if they have none."""
    targets = targets.astype(float)
    if not len(targets) or not (variance := float(targets.var())):
        return None
    return max(1 - float(np.mean((targets - predictions) ** 2)) / variance, LOWEST_R2)
