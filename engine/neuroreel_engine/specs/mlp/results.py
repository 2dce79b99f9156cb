"""The results of the warp studio's jobs."""

from typing import Literal

from neuroreel_engine.specs.base import Value
from neuroreel_engine.specs.mlp.data import Label

LISTED_ROWS = 1000  # The most predictions in a result.


class _RowsResult(Value):
    classes: tuple[Label, ...]
    """The model's classes, in the order of its outputs."""
    features: tuple[str, ...] | None
    """The names of the inputs, if they have any."""
    rows_used: int
    """How many rows were used."""
    rows_dropped: int
    """How many rows of a table were left out for a missing cell."""
    notes: tuple[str, ...]
    """What you may want to know, in words."""


class MlpRenderResult(_RowsResult):
    """How well a network does on the data that was drawn."""

    label: str | None
    """The column that the classes came from, if the data is a table."""
    verdict: Literal["separated", "not_separated"]
    """`separated` if at least 99% of the rows counted in `accuracy` are right."""
    accuracy: float
    """The share of the rows that are classified rightly. Test rows are not counted."""
    loss: float
    """The mean cross-entropy on those rows, without penalties."""
    max_stretch: float
    """The most that the hidden layers magnify a small distance at a data point."""


class MlpTrainResult(MlpRenderResult):
    """How training went."""

    test_accuracy: float | None
    """The share of the test rows that are classified rightly, if there are any."""
    steps: int
    """How many steps the start that was kept took."""
    starts: int
    """How many starts were tried."""


class MlpPredictResult(_RowsResult):
    """The first 1,000 predictions. `predictions.csv` has them all."""

    rows: tuple[int, ...]
    """The number of each row, from 1: in `points`, or in the table as a spreadsheet shows it."""
    labels: tuple[Label, ...]
    """Each row's most probable class."""
    probabilities: tuple[tuple[float, ...], ...]
    """Each row's probability of each class, in the order of `classes`."""
