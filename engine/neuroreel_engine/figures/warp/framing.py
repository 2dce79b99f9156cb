"""Fits each stage of a warp to a plot: its camera, its pixels, its caption and its regions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.figures.warp.camera import LEAST_SPAN, Camera, Zoom, keep_in_view
from neuroreel_engine.figures.warp.captions import Caption, layer_caption, output_caption
from neuroreel_engine.figures.warp.grid import Grid
from neuroreel_engine.figures.warp.moves import rotation_about
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.stages import Stage, Step, project_inputs

TILT = np.radians(-62)  # Of a 3-D view. At 0 it looks straight down on the first two axes.
FARTHEST = 1e6  # Pixels. Positions further out are moved in to here.


@dataclass(frozen=True, eq=False)
class FramedStage:
    step: Step
    positions: Floats  # (n_rows + n_grid_points, dimensions), as a `Plot` takes them
    camera: Camera
    caption: Caption
    regions: Regions | None = None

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

        def in_pixels(stages: Iterable[Floats]) -> Floats:
            pixels = np.array([camera(at) for camera, at in zip(cameras, stages, strict=True)])
            return pixels.clip(-FARTHEST, FARTHEST, out=pixels)

        grid, grid_pixels = warp.grid.refined(
            lambda inputs: in_pixels(project_inputs(warp.activations, warp.stages, inputs)),
            reach=float(np.hypot(*plot.half_size)),
        )
        row_pixels = in_pixels(stage.positions for stage in warp.stages)
        pixels = np.concatenate([row_pixels, grid_pixels], axis=1)
        stages = [_framed(warp, *each) for each in zip(warp.stages, cameras, pixels, strict=True)]
        room = None if warp.view.camera == "fixed" else plot.room
        return cls(stages, grid, warp.activations.n_rows, room)

    def seen(self, positions: Floats, azimuth: float | None) -> tuple[Floats, Zoom]:
        """Rotate 3-D positions to `azimuth`, and keep the rows in view. Return that zoom too."""
        if azimuth is not None:
            x, _, z = np.eye(3)
            positions = positions @ (rotation_about(z, azimuth) @ rotation_about(x, TILT))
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


def _framed(warp: Warp, stage: Stage, camera: Camera, pixels: Floats) -> FramedStage:
    output = warp.activations.output
    if stage.step != "output" or not output or not stage.projection:
        return FramedStage(stage.step, pixels, camera, layer_caption(warp, stage, camera.stretch))
    regions = Regions.of(output, stage.projection, camera, pixels[: len(stage.positions), :2])
    caption = output_caption(warp, (output.predictions == warp.dots.labels).mean(), regions)
    return FramedStage(stage.step, pixels, camera, caption, regions)


def _cameras(warp: Warp, plot: Plot) -> list[Camera]:
    stages, dimensions = warp.stages, warp.stages[0].positions.shape[1]
    if warp.view.camera == "fixed":
        return [Camera.fixed(np.full(dimensions, plot.half_size.min()))] * len(stages)
    grids = project_inputs(warp.activations, stages, warp.grid.points[::3])
    cameras: list[Camera] = []
    for index, stage in enumerate(stages):
        flat = dimensions == 2 or stage.step == "output"
        room = np.resize(plot.room, dimensions) if flat else np.full(3, plot.room.min() * 0.9)
        if stage.step == "shift":
            before = stages[index - 1].positions
            cameras[-1:] = cameras[-1].across_shift(before, stage.positions[0] - before[0], room)
        else:
            cameras.append(Camera.fit(stage.positions, grids[index], room))
    return cameras
