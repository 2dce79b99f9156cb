"""The specs of the warp studio's jobs."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    StrictStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from neuroreel_engine.estimates import mlp as estimates
from neuroreel_engine.estimates.warp import stage_bytes, warp_frames
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import Id, JobSpec, Reference
from neuroreel_engine.specs.mlp.data import (
    BuiltInData,
    Columns,
    Data,
    DataSize,
    TableOptions,
    UnionError,
    data_references,
)
from neuroreel_engine.specs.mlp.model_file import (
    ModelFile,
    ModelSource,
    check_hidden_layers,
    model_references,
)
from neuroreel_engine.specs.mlp.results import LISTED_ROWS
from neuroreel_engine.specs.mlp.settings import Network, Training
from neuroreel_engine.specs.outputs import Outputs
from neuroreel_engine.specs.rows import rectangular
from neuroreel_engine.specs.warp_view import WarpView

MODEL_FIGURES = ("stages", "separation", "boundary", "units")

Cell = Annotated[float | StrictStr, UnionError("A value is a finite number, or a word")]
Point = Annotated[tuple[Cell, ...], Field(min_length=1, fail_fast=True)]
Points = Annotated[
    tuple[Point, ...], Field(min_length=1, fail_fast=True), AfterValidator(rectangular)
]


def _check_size(
    size: DataSize,
    widths: Sequence[int],
    view: WarpView,
    outputs: Sequence[str],
    limits: Limits,
    training_bytes: int = 0,
) -> None:
    """Refuse a network, its data and its outputs if together they are too large."""
    size.check_limits(limits)
    pixels = view.width * view.height
    needed = (
        training_bytes
        + estimates.data_bytes(size.rows, max(size.features, widths[0]))
        + estimates.model_bytes(widths)
        + estimates.drawing_bytes(size.rows, widths[0], pixels)
    )
    if any(name.startswith(("warp.", "stages.", "separation.")) for name in outputs):
        needed += stage_bytes(size.rows, widths)
    for name in outputs:
        if name.startswith("warp."):
            frames = view.hold_frames + warp_frames(
                widths[1:-1],
                view.frames_per_move,
                view.motion,
                view.projection,
                extra=widths[0] > size.features,
            )
            limits.enforce("max_frames", frames, "/view/frames_per_move")
            needed += estimates.animation_bytes(frames, pixels)
        elif name.startswith("training."):
            limits.enforce("max_frames", estimates.MAX_CHECKPOINTS, "/outputs")
            needed += estimates.animation_bytes(estimates.MAX_CHECKPOINTS, pixels)
        elif name == "stages.npz":
            needed += estimates.stages_file_bytes(size.rows, widths)
    limits.enforce("max_job_bytes", needed)


class MlpTrain(JobSpec):
    """Train a network, and show how its layers bend space until a line separates the classes."""

    kind: Literal["mlp.train"]
    """The kind of job."""
    dataset: Data = BuiltInData()
    """The points to classify or fit: a built-in set, your own points, or an uploaded table."""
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
            files=("warp.html", "model.json", "stages.npz", "history.csv"),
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
        size.check_limits(limits)
        widths = self.network.widths(size.features, size.classes)
        limits.enforce("max_features", widths[0], "/network/extra_inputs")
        training_bytes = estimates.batch_bytes(widths, self.training.batch_size)
        if self.needs_history():
            training_bytes += estimates.checkpoint_bytes(widths)
        _check_size(size, widths, self.view, self.outputs, limits, training_bytes)

    def needs_history(self) -> bool:
        """Return whether an output shows the course of training, and so needs checkpoints."""
        return any(name.startswith(("training.", "loss.", "history.")) for name in self.outputs)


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
        Outputs(
            animations=("warp",),
            figures=MODEL_FIGURES,
            files=("warp.html", "model.json", "stages.npz"),
        ),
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
            self.model.check_names(limits)
            widths = self.model.widths()
        self.check_size(size, widths, limits)

    def check_size(self, size: DataSize, widths: Sequence[int], limits: Limits) -> None:
        """Refuse to draw data of this size through layers of these widths if it is too much."""
        _check_size(size, widths, self.view, self.outputs, limits)


class MlpPredict(TableOptions, JobSpec):
    """Predict the classes or values of new points with a trained network."""

    kind: Literal["mlp.predict"]
    """The kind of job."""
    model: ModelSource
    """The id of a succeeded `mlp.train` job, an uploaded `model.json`, or one given inline."""
    points: Points | None = None
    """One row for each point: numbers in the units that the model was trained on, and words."""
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
            self.model.check_names(limits)
        if self.points:
            DataSize(len(self.points), len(self.points[0]), 2).check_limits(limits, "/points")

    def check_size(
        self, rows: int, widths: Sequence[int], label_bytes: int, limits: Limits
    ) -> None:
        """Refuse so many rows if it is too much. Their predicted labels total `label_bytes`."""
        needed = estimates.prediction_bytes(rows, widths[0], widths[-1])
        needed += 4 * label_bytes * min(rows, LISTED_ROWS) // rows
        if self.outputs:
            needed += estimates.predictions_file_bytes(rows, widths[-1], label_bytes)
        limits.enforce("max_job_bytes", needed, "/upload" if self.upload else "/points")
