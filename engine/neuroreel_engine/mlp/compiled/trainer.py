"""A network being trained: feeds batches to the compiled step."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuroreel_engine.arrays import Indices, Singles
from neuroreel_engine.mlp.compiled.backprop import DIVERGENCE_LIMIT, take_steps
from neuroreel_engine.mlp.compiled.layout import Workspace
from neuroreel_engine.mlp.model import Layer
from neuroreel_engine.mlp.optimizers import OPTIMIZERS, GradientDescent


class Trainer(Workspace):
    """Holds the weights and the optimizer's state between calls to `advance`."""

    def __init__(self, layers: Sequence[Layer], settings: GradientDescent) -> None:
        super().__init__(layers, settings.batch_size, training=True)
        self.settings = settings
        self.steps = 0

    def advance(self, points: Singles, answers: ArrayLike, batches: Indices) -> bool:
        """Take a step on each row of `batches`, (n_steps, batch_size) indices into `points`.

        `answers` are the points' labels or, for a linear output layer, their targets.
        Return whether the numbers stayed bounded. If not, `steps` counts those that were taken.
        """
        settings = self.settings
        rates = settings.rates(np.arange(len(batches)) + self.steps + 1)
        taken = take_steps(
            self.buffer,
            self.layout,
            self.n_parameters,
            points,
            np.asarray(answers, np.float32),
            batches,
            rates.astype(np.float32),
            list(OPTIMIZERS).index(settings.optimizer),
            np.float32(settings.l1),
            np.float32(settings.l2),
        )
        self.steps += taken
        bounded = abs(self.buffer[: self.n_parameters]).max() < DIVERGENCE_LIMIT
        return taken == len(batches) and bool(bounded)
