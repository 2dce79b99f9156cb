"""The results of the warp studio's jobs."""

from typing import Literal

from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.layers import StageResult
from neuroreel_engine.specs.mlp.data import Label

LISTED_ROWS = 1000  # The most predictions in a result.


class _RowsResult(Value):
    classes: tuple[Label, ...]
    """The model's classes, in the order of its outputs. A regression has none."""
    features: tuple[str, ...] | None
    """The names of the inputs, if they have any."""
    rows_used: int
    """How many rows were used."""
    rows_dropped: int
    """How many rows of a table were left out for a missing cell."""
    notes: tuple[str, ...]
    """What you may want to know, in words."""


class MlpRenderResult(_RowsResult):
    """How well a network does on the data that was drawn. Test rows have figures of their own."""

    label: str | None = None
    """The column that the classes came from, if the data is a table."""
    target: str | None = None
    """The column that the targets came from, if the data is a table."""
    verdict: Literal["separated", "not_separated", "fitted", "not_fitted"]
    """`separated` if `accuracy` is at least 0.99; in a regression, `fitted` if `r2` is."""
    accuracy: float | None = None
    """The share of the rows that are classified rightly. Null in a regression."""
    rmse: float | None = None
    """A regression's root mean squared error, in the target's own units."""
    r2: float | None = None
    """The share of the targets' variance that a regression explains, if they have any."""
    loss: float
    """The mean cross-entropy, or half the standardized targets' squared error. No penalties."""
    test_accuracy: float | None = None
    """`accuracy` on the test rows, if there are any."""
    test_rmse: float | None = None
    """`rmse` on the test rows, if there are any."""
    test_r2: float | None = None
    """`r2` on the test rows, if there are any."""
    max_stretch: float
    """The most that the hidden layers magnify a small distance at a data point."""
    stages: tuple[StageResult, ...] = ()
    """Each stage of the warp, if an output is `warp`, `stages` or `separation`."""


class MlpTrainResult(MlpRenderResult):
    """How training went."""

    steps: int
    """How many steps the start that was kept took."""
    starts: int
    """How many starts were tried."""


class MlpPredictResult(_RowsResult):
    """The first 1,000 predictions. `predictions.csv` has them all."""

    rows: tuple[int, ...]
    """The number of each row, from 1: in `points`, or in the table as a spreadsheet shows it."""
    labels: tuple[Label, ...] = ()
    """Each row's most probable class."""
    probabilities: tuple[tuple[float, ...], ...] = ()
    """Each row's probability of each class, in the order of `classes`."""
    values: tuple[float, ...] = ()
    """In a regression, each row's predicted value in the target's own units."""
