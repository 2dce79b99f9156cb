"""How well a run did at each of its checkpoints."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.mlp.compiled.forward import QuickModel
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Fit, Score, evaluate
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class History:
    """A run at each checkpoint, from step 0 to its last. Every array is (n_checkpoints,)."""

    steps: Indices
    loss: Floats
    quality: Floats  # The accuracy or, in a regression, R².
    test_loss: Floats | None
    test_quality: Floats | None
    snapshots: tuple[Model, ...]
    rmse: Floats | None = None  # Only in a regression.
    test_rmse: Floats | None = None


def history_of(
    checkpoints: dict[int, Model],
    train: Dataset,
    test: Dataset | None,
    progress: Progress = no_progress,
) -> History:
    """Score each checkpoint on these rows."""
    on_train, on_test = [], []
    for index, model in enumerate(checkpoints.values()):
        progress(index / len(checkpoints))
        if index < len(checkpoints) - 1:  # The last is scored exactly, to agree with the result.
            model = QuickModel.of(model)
        on_train.append(evaluate(model, train))
        if test:
            on_test.append(evaluate(model, test))
    return History(
        steps=np.array(list(checkpoints)),
        loss=np.array([each.loss for each in on_train]),
        quality=np.array([each.quality for each in on_train]),
        test_loss=np.array([each.loss for each in on_test]) if test else None,
        test_quality=np.array([each.quality for each in on_test]) if test else None,
        snapshots=tuple(checkpoints.values()),
        rmse=_errors(on_train),
        test_rmse=_errors(on_test),
    )


def _errors(scores: list[Score]) -> Floats | None:
    errors = [each.rmse for each in scores if isinstance(each, Fit)]
    return np.array(errors) if errors else None
