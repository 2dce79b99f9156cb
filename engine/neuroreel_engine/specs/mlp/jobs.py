"""The jobs of the warp studio, and their results."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Id, JobSpec, Reference, Value
from neuroreel_engine.specs.mlp.data import (
    BuiltInData,
    Columns,
    Data,
    DataSize,
    Label,
    Matrix,
    TableOptions,
    data_references,
)
from neuroreel_engine.specs.mlp.model_file import (
    JSON_BYTES,
    ModelFile,
    ModelSource,
    check_hidden_layers,
    model_references,
)
from neuroreel_engine.specs.mlp.settings import CHECKPOINTS, SNAPSHOT_WEIGHTS, Network, Training
from neuroreel_engine.specs.mlp.settings import WarpView as WarpView
from neuroreel_engine.specs.outputs import Outputs

LISTED_ROWS = 1000
DRAWN_ROWS = 10_000
MODEL_FIGURES = ("stages", "boundary", "units")


def _check_work(
    spec: "MlpTrain | MlpRender", size: DataSize, widths: Sequence[int], extra: int, limits: Limits
) -> None:
    """Refuse a net, its data and its outputs if they would not fit beside `extra` bytes."""
    size.check_limits(limits)
    pixels, drawn = spec.view.width * spec.view.height, min(size.rows, DRAWN_ROWS)
    weights = sum(fan_in * fan_out for fan_in, fan_out in pairwise(widths))
    needed = extra + size.working_bytes() + JSON_BYTES * weights + 75 * pixels
    needed += 24 * drawn * size.features  # The rows drawn, as given and standardized, and a copy.
    animations = {
        "warp": (spec.view.warp_frames(widths[1:-1]), "/view/frames_per_move"),
        "training": (CHECKPOINTS, "/outputs"),
    }
    for name in spec.outputs:
        if animation := animations.get(name.partition(".")[0]):
            limits.enforce("max_frames", *animation)
            needed += animation[0] * pixels // 32  # The file itself, of crowded frames.
        elif name == "stages.npz":
            needed += 24 * drawn * sum(widths)  # Two float32 a unit, in up to three copies.
    if isinstance(spec, MlpTrain) and spec.needs_history():
        needed += 16 * min(CHECKPOINTS * weights, SNAPSHOT_WEIGHTS)  # This run's and the best's.
    limits.enforce("max_job_bytes", needed)


class MlpTrain(JobSpec):
    """Train a network, and show how its layers bend space until a line separates the classes."""

    kind: Literal["mlp.train"]
    """The kind of job."""
    dataset: Data = BuiltInData()
    """The points to classify: a built-in set, your own points, or an uploaded table."""
    network: Network = Network()
    """The layers."""
    training: Training = Training()
    """How the weights are learned."""
    view: WarpView = WarpView()
    """How the pictures look."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            animations=("warp", "training"),
            figures=(*MODEL_FIGURES, "loss"),
            files=("model.json", "stages.npz"),
        ),
    ] = ("warp.gif", "stages.png", "model.json")
    """The artifacts to make. `model.json` is always kept."""

    def references(self) -> list[Reference]:
        return data_references(self.dataset)

    def check_limits(self, limits: Limits) -> None:
        check_hidden_layers(self.network.hidden, limits, "/network/hidden")
        limits.enforce("max_steps", self.training.steps, "/training/steps")
        limits.enforce("max_restarts", self.training.restarts, "/training/restarts")
        self.view.check_limits(limits)
        self.check_size(self.dataset.size(), limits)

    def check_size(self, size: DataSize, limits: Limits) -> None:
        """Refuse data of this size if it is too large, alone or together with the net."""
        widths = [size.features, *self.network.hidden, size.classes]
        # For each row of a batch, a unit keeps its value, slope and error, padded to a vector.
        batch_bytes = 12 * self.training.batch_size * sum(width + 32 for width in widths)
        _check_work(self, size, widths, batch_bytes, limits)

    def needs_history(self) -> bool:
        return any(name.startswith(("training.", "loss.")) for name in self.outputs)


class MlpRender(JobSpec):
    """Draw a trained network again, with another view or other data."""

    kind: Literal["mlp.render"]
    """The kind of job."""
    model: ModelSource
    """The id of a succeeded `mlp.train` job, an uploaded `model.json`, or one given inline."""
    dataset: Data | None = None
    """The points to carry through the net. If the model is a job, its own data by default."""
    view: WarpView = WarpView()
    """How the pictures look."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(animations=("warp",), figures=MODEL_FIGURES, files=("model.json", "stages.npz")),
    ] = ("warp.gif", "stages.png")
    """The artifacts to make."""

    @field_validator("dataset")
    @classmethod
    def _given_unless_a_job_has_it(cls, data: Data | None, info: ValidationInfo) -> Data | None:
        if data is None and not isinstance(info.data.get("model", ""), str):
            raise ValueError('a model that is not a job needs data, such as {"name": "spirals"}')
        return data

    def references(self) -> list[Reference]:
        model = model_references(self.model, with_data=self.dataset is None)
        return model + data_references(self.dataset)

    def check_limits(self, limits: Limits) -> None:
        self.view.check_limits(limits)
        size = self.dataset.size() if self.dataset else DataSize(1, 1, 2)
        widths = [size.features, size.classes]
        if isinstance(self.model, ModelFile):
            self.model.check_limits(limits)
            widths = self.model.widths()
        self.check_size(size, widths, limits)

    def check_size(self, size: DataSize, widths: Sequence[int], limits: Limits) -> None:
        """Refuse to draw data of this size through layers of these widths if it is too much."""
        _check_work(self, size, widths, 0, limits)


class MlpPredict(TableOptions, JobSpec):
    """Classify new points with a trained network."""

    kind: Literal["mlp.predict"]
    """The kind of job."""
    model: ModelSource
    """The id of a succeeded `mlp.train` job, an uploaded `model.json`, or one given inline."""
    points: Matrix | None = None
    """One row of numbers for each point, in the units that the model was trained on."""
    upload: Id | None = None
    """The id of an uploaded table, in place of `points`."""
    features: Columns | None = None
    """The table's columns in the order of the model's inputs. By default, the model's names."""
    outputs: Annotated[tuple[str, ...], Outputs(files=("predictions.csv",))] = ("predictions.csv",)
    """The artifacts to make."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.points is None) == (self.upload is None):
            raise ValueError('give either "points" or "upload"')
        if self.points and self.features:
            raise ValueError('"features" picks columns of an "upload"; leave it out with "points"')
        return self

    def references(self) -> list[Reference]:
        table = [Reference(self.upload, "/upload")] if self.upload else []
        return model_references(self.model) + table

    def check_limits(self, limits: Limits) -> None:
        if isinstance(self.model, ModelFile):
            self.model.check_limits(limits)
        if self.points:
            DataSize(len(self.points), len(self.points[0]), 2).check_limits(limits, "/points")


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
