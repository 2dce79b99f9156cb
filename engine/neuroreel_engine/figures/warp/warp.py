"""What a warp shows, before it is fitted to a plot of any size."""

from dataclasses import dataclass
from typing import Self

from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.grid import NO_GRID, Grid, grid_over
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.stages import Stage, choose_stages
from neuroreel_engine.specs.warp_view import WarpView


@dataclass(frozen=True, eq=False)
class Warp:
    activations: Activations
    stages: list[Stage]
    dots: Dots
    view: WarpView
    grid: Grid = NO_GRID

    @classmethod
    def of(cls, activations: Activations, dots: Dots, view: WarpView) -> Self:
        """Choose the stages as the view asks. Only a network that can be run gets a grid."""
        stages = choose_stages(
            activations,
            view.dimensions,
            first_units=view.projection == "first_units",
            smooth=view.motion == "smooth",
        )
        grid = grid_over(activations.inputs, view.grid) if activations.forward else NO_GRID
        return cls(activations, stages, dots, view, grid)
