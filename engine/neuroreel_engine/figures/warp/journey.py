"""The data and the grid on their way through the stages, framed for one plot."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from neuroreel_engine.figures.warp.camera import LEAST_SPAN, Camera, keep_in_view
from neuroreel_engine.figures.warp.grid import Grid
from neuroreel_engine.figures.warp.moves import Move, blend, rotation_about, turn
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.stages import Stage, project
from neuroreel_engine.mlp.evaluation import percent
from neuroreel_engine.mlp.model import Floats

TILT = np.radians(-62)  # from looking straight down on the first two axes
FAR = 1e6  # pixels; what lies further out is as good as there


@dataclass(frozen=True)
class Journey:
    plot: Plot
    stages: list[Stage]
    cameras: list[Camera]
    poses: Floats  # (n_stages, n_points + n_marks, dimensions)
    grid: Grid

    @classmethod
    def through(cls, stages: list[Stage], plot: Plot) -> Self:
        subject, model, grid = plot.subject, plot.subject.model, plot.subject.grid
        shown = project(model, stages, subject.points)
        cameras = _cameras(plot, stages, shown, project(model, stages, grid.points[::3]))

        def framed(shown: Floats) -> Floats:
            poses = np.array([camera(part) for camera, part in zip(cameras, shown, strict=True)])
            return poses.clip(-FAR, FAR, out=poses)

        reach = float(np.hypot(*plot.half))
        grid, marks = grid.refined(lambda points: framed(project(model, stages, points)), reach)
        return cls(plot, stages, cameras, np.concatenate([framed(shown), marks], axis=1), grid)

    @property
    def in_depth(self) -> bool:
        return self.plot.subject.view.projection == "3d"

    @property
    def n_points(self) -> int:
        return len(self.plot.subject.points)

    def move(self, index: int, azimuth: float) -> Move:
        """Return the way to a stage from the one before; `seen` turns it into a picture.

        The output stage is flat and faces the viewer, so the way there starts from the picture
        that is seen at `azimuth`.
        """
        start, end, step = self.poses[index - 1], self.poses[index], self.stages[index].step
        if step == "output":
            start = self.seen(start, azimuth)
        smooth = self.plot.subject.view.motion == "smooth"
        linear = step in ("matrix", "affine", "output")
        return turn(start, end, self.n_points) if smooth and linear else blend(start, end)

    def seen(self, pose: Floats, azimuth: float | None) -> Floats:
        """Return the picture of a pose. A view in depth has turned by `azimuth`, or faces it."""
        if self.in_depth and azimuth is not None:
            x, _, z = np.eye(3)
            pose = pose @ (rotation_about(z, azimuth) @ rotation_about(x, TILT))
        if self.plot.subject.view.camera == "fixed":
            return pose
        return keep_in_view(pose, self.n_points, self.plot.room, LEAST_SPAN * self.in_depth)

    def portrait(self, index: int) -> Floats:
        """Return a stage's picture, from the side that shows the most of it."""
        turning = self.in_depth and self.stages[index].step != "output"
        azimuths = list(np.arange(0.3, np.pi, 0.3)) if turning else [None]
        pictures = (self.seen(self.poses[index], azimuth) for azimuth in azimuths)
        return max(
            pictures, key=lambda seen: np.linalg.det(np.cov(seen[: self.n_points, :2].T, bias=True))
        )

    @cached_property
    def regions(self) -> Regions:
        """The boundaries in the picture of the last stage."""
        subject, pixels = self.plot.subject, self.poses[-1, : self.n_points, :2]
        lens, camera = self.stages[-1].lens, self.cameras[-1]
        return Regions.seen(subject, lens, camera, pixels)

    def caption(self, index: int, brief: bool = False) -> tuple[str, str]:
        """Return a stage's title, and a line on how it is shown."""
        subject, stage, stretch = self.plot.subject, self.stages[index], self.cameras[index].stretch
        title = stage.title(subject.model)
        if stage.step != "output":
            widened = f", {stretch:.2g}× wide" if brief else f", widened {stretch:.2g}×"
            return title, stage.detail(brief) + widened * (stretch >= 1.05)
        share = f"{percent((subject.predictions == subject.labels).mean())} right"
        if not self.regions.exact:
            return title, f"{share}; lines approximate" + " in this flat view" * (not brief)
        cut = "plane" if self.in_depth else "straight line"
        cuts = f"one {cut}" if len(subject.model.classes) == 2 else f"{cut}s"
        return title, share if brief else f"{share}, by {cuts}" + " seen edge-on" * self.in_depth


def _cameras(plot: Plot, stages: list[Stage], shown: Floats, marks: Floats) -> list[Camera]:
    dimensions = shown.shape[2]
    if plot.subject.view.camera == "fixed":
        return [Camera.fixed(np.full(dimensions, plot.half.min()))] * len(stages)
    cameras: list[Camera] = []
    for index, stage in enumerate(stages):
        flat = dimensions == 2 or stage.step == "output"
        room = np.resize(plot.room, dimensions) if flat else np.full(3, plot.room.min() * 0.9)
        if stage.step == "shift":
            shift = shown[index, 0] - shown[index - 1, 0]
            cameras[-1:] = cameras[-1].across_shift(shown[index - 1], shift, room)
        else:
            cameras.append(Camera.fit(shown[index], marks[index], room))
    return cameras
