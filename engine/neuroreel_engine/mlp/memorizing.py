"""Finds when a regression stops learning and starts to memorize the noise in its targets.

Classes can be separated, and then training ends. Noisy targets can always be fitted more closely,
so a trial run is judged by rows that it was not trained on. They are never the user's test rows.
"""

from collections.abc import Iterable

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.mlp.compiled.forward import QuickModel
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import FITTED_R2, squared_errors
from neuroreel_engine.mlp.model import Model

TRIAL_SHARE = 0.2  # Of the training rows, which the trial sets aside.
FEWEST_ROWS = 30  # With fewer, too few are set aside to tell noise from shape.
MOST_JUDGED_ROWS = 4000
PATIENCE = 1000  # In steps. A net may rest this long on a straight fit before it finds the bends.


def step_before_memorizing(trial: Iterable[tuple[int, Model]], aside: Dataset) -> int | None:
    """Return the step that fits the rows set aside best, if later ones fit them clearly worse."""
    aside = aside.sample(MOST_JUDGED_ROWS)
    best_step, best = 0, np.array([np.inf])
    with np.errstate(all="ignore"):
        for step, model in trial:
            errors = squared_errors(QuickModel.of(model), aside)
            if errors.mean() < 1 - FITTED_R2:  # There is almost no noise to memorize.
                return None
            if errors.mean() < best.mean():
                best_step, best = step, errors
            elif step > 2 * best_step + PATIENCE and _is_clearly_larger(errors, best):
                return best_step
        return best_step if _is_clearly_larger(errors, best) else None


def _is_clearly_larger(errors: Floats, best: Floats) -> bool:
    """Compare row by row. One or two rows that got worse do not pass this test."""
    growth = errors - best
    standard_error = growth.std() / len(growth) ** 0.5
    return bool(growth.mean() > max(1.5 * standard_error, 0.005))
