"""The job that draws any network from recorded values, and what every warp reports."""

from collections.abc import Sequence
from typing import Annotated, Literal

from neuroreel_engine.estimates import mlp as estimates
from neuroreel_engine.estimates.warp import layer_frames, stage_bytes
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.base import JobSpec, Reference, UploadedFile, Value
from neuroreel_engine.specs.outputs import Outputs
from neuroreel_engine.specs.warp_view import WarpView

VERSION = 1  # Of the layers file. Every array in it is a layer, except these and the grid's.
ROW_ARRAYS = ("labels", "targets", "predictions", "test", "names", "pictures", "row_numbers")
RESERVED = (*ROW_ARRAYS, "version", "layer_units", "total_rows", "total_right", "total_r2")
GRID_PREFIX = "grid/"


class StageResult(Value):
    """One resting place of the rows, and how true its picture is."""

    name: str
    """The stage's own caption."""
    units: int
    """How many values each row has here."""
    projection: Literal["aligned", "neighbors", "first_units", "3d"]
    """How they are shown."""
    separation: float | None
    """The share of the drawn rows whose ten nearest rows in the layer vote for their class."""
    separation_shown: float | None
    """The same share in the picture. Both are null if the rows have no classes."""


class LayersRender(JobSpec):
    """Draw any network from the values that some rows take in its layers."""

    kind: Literal["layers.render"]
    """The kind of job."""
    layers: UploadedFile
    """An uploaded `.npz` with an array for each layer, and optionally `labels`."""
    view: WarpView = WarpView()
    """How the pictures look."""
    outputs: Annotated[
        tuple[str, ...],
        Outputs(
            animations=("warp",),
            figures=("stages", "separation"),
            files=("warp.html", "stages.npz"),
        ),
    ] = ("warp.gif", "stages.png")
    """The artifacts to make."""

    def references(self) -> list[Reference]:
        return [Reference(self.layers.upload, "/layers/upload")]

    def check_limits(self, limits: Limits) -> None:
        self.view.check_limits(limits)
        self.check_size(1, [1, 1], 0, limits)

    def check_size(self, rows: int, widths: Sequence[int], file_bytes: int, limits: Limits) -> None:
        """Refuse layers of these widths if it is too much to read and draw them."""
        view, pixels = self.view, self.view.width * self.view.height
        needed = file_bytes + stage_bytes(rows, widths) + estimates.drawing_bytes(0, 0, pixels)
        for name in self.outputs:
            if name.startswith("warp."):
                frames = layer_frames(len(widths), view.frames_per_move) + view.hold_frames
                limits.enforce("max_frames", frames, "/view/frames_per_move")
                needed += estimates.animation_bytes(frames, pixels)
        limits.enforce("max_job_bytes", needed)


class LayersRenderResult(Value):
    """How well each layer parts the classes, and how often the network is right."""

    classes: tuple[bool | int | float | str, ...]
    """The distinct `labels`, in order."""
    rows_used: int
    """How many rows the file has."""
    rows_drawn: int
    """How many of them the pictures show."""
    accuracy: float | None
    """The share of the rows whose prediction is their label. Test rows are not counted."""
    test_accuracy: float | None
    """That share among the test rows, if there are any."""
    r2: float | None = None
    """The share of the variance of `targets` that `predictions` explain, in a regression."""
    test_r2: float | None = None
    """That share among the test rows, if there are any."""
    stages: tuple[StageResult, ...]
    """Each stage that is drawn."""
    notes: tuple[str, ...]
    """What you may want to know, in words."""
