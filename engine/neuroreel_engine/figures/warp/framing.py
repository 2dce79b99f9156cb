"""Fits each stage of a warp to a plot: its camera, its pixels, its caption and its regions."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.figures.warp.camera import (
    FARTHEST,
    LEAST_SPAN,
    Camera,
    Zoom,
    held_at_edge,
    keep_in_view,
    mapped,
)
from neuroreel_engine.figures.warp.captions import Caption, is_strip, layer_caption, output_caption
from neuroreel_engine.figures.warp.grid import Grid
from neuroreel_engine.figures.warp.marks import Marks, place_names
from neuroreel_engine.figures.warp.moves import rotation_about
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.stages import Stage, Step, project_inputs

TILT = np.radians(-62)  # Of a 3-D view. At 0 it looks straight down on the first two axes.


@dataclass(frozen=True, eq=False)
class FramedStage:
    step: Step
    positions: Floats  # (n_rows + n_grid_points, dimensions), as a `Plot` takes them
    camera: Camera
    caption: Caption
    regions: Regions | None = None
    marks: Marks = field(default_factory=Marks)
    is_linear: bool = True  # Whether a linear projection gave the positions.

    @property
    def is_whole_layer(self) -> bool:
        """The move to such a stage shows no single operation, only where each row ends up."""
        return self.step == "layer" or not self.is_linear

    @property
    def rotates(self) -> bool:
        """A stage in 3-D is seen from many sides. The output stage is flat and faces the viewer."""
        return self.positions.shape[1] == 3 and self.step != "output"


@dataclass(frozen=True, eq=False)
class FramedWarp:
    stages: list[FramedStage]
    grid: Grid  # With enough points to look smooth at this size.
    n_rows: int
    room: Floats | None  # The rows are kept within ± this. None for a fixed camera.

    @classmethod
    def of(cls, warp: Warp, plot: Plot) -> Self:
        cameras = _cameras(warp, plot)

        def in_pixels(inputs: Floats) -> Floats:
            stages = project_inputs(warp.activations, warp.stages, inputs)
            return np.array([camera.pixels(at) for camera, at in zip(cameras, stages, strict=True)])

        grid, grid_pixels = warp.grid.refined(in_pixels, plot.reach, in_pixels(warp.grid.points))
        stages = [
            _framed(warp, plot, index, camera, grid_pixels[index])
            for index, camera in enumerate(cameras)
        ]
        room = None if warp.view.camera == "fixed" else plot.room
        return cls(stages, grid, warp.activations.n_rows, room)

    def seen(self, positions: Floats, azimuth: float | None) -> tuple[Floats, Zoom]:
        """Rotate 3-D positions to `azimuth`, and keep the rows in view. Return that zoom too."""
        if azimuth is not None:
            x, _, z = np.eye(3)
            positions = mapped(positions, rotation_about(z, azimuth) @ rotation_about(x, TILT))
        if self.room is None:
            return positions, Zoom()
        least_span = LEAST_SPAN if positions.shape[1] == 3 else 0
        zoom = keep_in_view(positions[: self.n_rows], self.room, least_span)
        return zoom(positions), zoom

    def best_view(self, stage: FramedStage) -> Floats:
        """Return a stage's positions, seen from the side where the rows cover the most area."""
        azimuths = list(np.arange(0.3, np.pi, 0.3)) if stage.rotates else [None]
        return max(
            (self.seen(stage.positions, azimuth)[0] for azimuth in azimuths),
            key=lambda seen: np.linalg.det(np.cov(seen[: self.n_rows, :2].T, bias=True)),
        )


def _framed(warp: Warp, plot: Plot, index: int, camera: Camera, grid: Floats) -> FramedStage:
    stage, output, score = warp.stages[index], warp.activations.output, warp.score
    pixels, is_last = camera(stage.positions), index == len(warp.stages) - 1
    outliers = np.empty(0, np.intp)
    if warp.view.camera == "fit" or stage.method == "neighbors":
        outliers = held_at_edge(pixels, _room(plot, stage))
    pixels.clip(-FARTHEST, FARTHEST, out=pixels)
    if is_strip(warp, stage):
        pixels[:, 1] = np.random.default_rng(0).uniform(-0.5, 0.5, len(pixels)) * plot.room[1]

    caption, regions = layer_caption(warp, stage, camera.stretch, len(outliers)), None
    if is_last and warp.has_regions and output and stage.projection:
        regions = Regions.of(output, stage.projection, camera, pixels[:, :2])
    if score and stage.step == "output" and stage.projection:
        caption = output_caption(warp, score, regions)
    elif score and is_last and (warp.by_neighbors or not output):
        caption = replace(caption, score=score)
    if warp.own_captions is not None:
        caption = Caption(warp.own_captions[index], "", "", "", caption.depth, caption.marks_wires)

    names = place_names(plot.page, plot.box, warp.dots, pixels)
    marks = Marks(names, outliers, warp.crossed) if is_last else Marks(names, outliers)
    positions = np.asfortranarray(np.concatenate([pixels, grid]))
    is_linear = stage.projection is not None
    return FramedStage(stage.step, positions, camera, caption, regions, marks, is_linear)


def _cameras(warp: Warp, plot: Plot) -> list[Camera]:
    stages, cameras = warp.stages, list[Camera]()
    is_fixed = warp.view.camera == "fixed"
    grids = project_inputs(
        warp.activations, stages, warp.grid.points[: 0 if is_fixed else None : 3]
    )
    for index, stage in enumerate(stages):
        room = _room(plot, stage)
        if stage.method == "neighbors":  # Such places have no units, so no window can be fixed.
            cameras.append(Camera.filling(stage.positions, room))
        elif is_fixed:
            cameras.append(Camera.fixed(np.full(len(room), plot.half_size.min())))
        elif stage.step == "shift":
            before = stages[index - 1].positions
            cameras[-1:] = cameras[-1].across_shift(before, stage.positions[0] - before[0], room)
        else:
            # An input that is shown whole is the user's own shape, and keeps its proportions.
            is_own_shape = stage.step == "input" and warp.units(stage) <= 2
            cameras.append(Camera.fit(stage.positions, grids[index], room, not is_own_shape))
    return cameras


def _room(plot: Plot, stage: Stage) -> Floats:
    dimensions = stage.positions.shape[1]
    if dimensions == 2 or stage.step == "output":
        return np.resize(plot.room, dimensions)
    return np.full(3, plot.room.min() * 0.9)
