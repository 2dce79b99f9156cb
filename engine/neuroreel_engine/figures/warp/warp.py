"""What a warp shows, before it is fitted to a plot of any size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Flags, Indices, spread_rows
from neuroreel_engine.drawing.color_scale import ColorScale
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.theme import Color, theme_of
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.figures.warp.dots import MOST_IN_LEGEND, Dots
from neuroreel_engine.figures.warp.grid import NO_GRID, Grid, grid_over
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.choice import choose_stages
from neuroreel_engine.layers.stages import Stage
from neuroreel_engine.progress import Progress, no_progress
from neuroreel_engine.specs.warp_view import WarpView

MOST_CROSSED = 300  # More crosses would hide the dots, and most rows would seem wrong.
# The grid lies in the plane that shows the input. Rows far from that plane do not move with it.
LEAST_VARIANCE_FOR_GRID = 0.5


@dataclass(frozen=True, eq=False)
class Warp:
    activations: Activations
    stages: list[Stage]
    dots: Dots
    view: WarpView
    grid: Grid = NO_GRID
    known_score: SplitScore | None = None  # Of all the rows, drawn or not.
    known_wrong: Flags | None = None  # For each drawn row, where there is no output layer.
    own_captions: Sequence[str] | None = None  # The user's, one for each stage.

    @classmethod
    def of(
        cls,
        activations: Activations,
        dots: Dots,
        view: WarpView,
        score: SplitScore | None = None,
        wrong: Flags | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Choose the stages as the view asks. A grid needs linear ones, and a network that runs."""
        labels, smooth = dots.labels if dots.classes else None, view.motion == "smooth"
        stages = choose_stages(activations, labels, view.projection, smooth, progress)
        warp = cls(activations, stages, dots, view, NO_GRID, score, wrong)
        is_near_grid = stages[0].variance >= LEAST_VARIANCE_FOR_GRID or view.projection != "auto"
        if activations.forward and not warp.by_neighbors and is_near_grid:
            warp = replace(warp, grid=grid_over(activations.inputs, view.grid))
        if isinstance(view.captions, tuple):
            titles = [warp.title(stage) for stage in stages]
            warp = replace(warp, own_captions=view.captions_for(titles))
        return warp

    @property
    def by_neighbors(self) -> bool:
        return any(stage.projection is None for stage in self.stages)

    @property
    def has_scale(self) -> bool:
        """Only a flat view through a fixed camera has a scale to mark."""
        return self.view.camera == "fixed" and self.view.dimensions == 2 and not self.by_neighbors

    @property
    def tells_separation(self) -> bool:
        """In a toy set neighbors are of one class from the start, so the figure says nothing."""
        is_toy = self.activations.has_few_features and not self.by_neighbors
        return not is_toy and self.stages[0].separation is not None

    @property
    def wrong(self) -> Flags | None:
        output = self.activations.output
        if output is None or output.predictions is None or not self.dots.classes:
            return self.known_wrong
        wrong: Flags = output.predictions != self.dots.labels
        return wrong

    @property
    def score(self) -> SplitScore | None:
        if self.known_score or (wrong := self.wrong) is None:
            return self.known_score
        return SplitScore.of(~wrong, self.dots.test)

    @property
    def has_regions(self) -> bool:
        """Tell whether the last stage shows the output layer's straight boundaries."""
        last = self.stages[-1]
        return last.step == "output" and last.projection is not None and self.wrong is not None

    @property
    def crossed(self) -> Indices:
        """The wrong rows to mark at the last stage. A toy set needs none: its regions tell."""
        wrong, activations = self.wrong, self.activations
        is_toy = activations.has_few_features and activations.output and not self.by_neighbors
        rows = np.flatnonzero([] if wrong is None or is_toy else wrong)
        return rows[spread_rows(len(rows), MOST_CROSSED)]

    @property
    def name_of_crosses(self) -> str:
        crossed, total = len(self.crossed), 0 if self.wrong is None else self.wrong.sum()
        return f"wrong ({crossed} of {total:,} crossed)" if 0 < crossed < total else "wrong"

    @property
    def tints(self) -> Sequence[Color]:
        return self.dots.tints if self.has_regions else ()

    @property
    def legend(self) -> Legend:
        """The clusters are named in the plot, so a long legend is left out."""
        dots = self.dots
        legend = dots.test_key if len(dots.classes) > MOST_IN_LEGEND else dots.legend
        wrong: Legend = [(self.name_of_crosses, theme_of(self.view).ink, "cross")]
        return [*legend, *wrong] if len(self.crossed) else legend

    @property
    def scale(self) -> ColorScale | None:
        return self.dots.scale

    def name(self, stage: Stage) -> tuple[str, str]:
        """Return the name of a stage's layer, and the operation that led there."""
        layer = self.activations.layers[stage.layer]
        if stage.step == "output":
            return "Output", ""
        return layer.name, stage.step if stage.step in ("matrix", "shift") else layer.operation

    def title(self, stage: Stage) -> str:
        return ": ".join(filter(None, self.name(stage)))

    def units(self, stage: Stage) -> int:
        return stage.units or self.activations.layers[stage.layer].width
